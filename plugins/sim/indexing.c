/* Only the device can read an index, so a bad one is a late error. The work then stops, and has
 * touched nothing out of range. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "families.h"

static bool load_indices(Run from, int64_t count, const View* indexed, int64_t dim, Number* indices,
                         Fault* fault) {
  load(from, count, indices);
  const int64_t size = indexed->sizes[dim];
  for (int64_t i = 0; i < count; ++i) {
    if (indices[i].u < (uint64_t)size) continue;
    return fail(fault, OPDOCK_OUT_OF_RANGE,
                "index %" PRId64 " is out of range for dimension %" PRId64 ", of size %" PRId64,
                indices[i].i, dim, size);
  }
  return true;
}

/* The view that stays at position 0 of `dim`. An index leads on from there. */
static View held_at_start(const View* view, int64_t dim) {
  View held = *view;
  held.steps[dim] = 0;
  return held;
}

/* Element `i` of a run of such a view, moved along `dim` by `index`. */
static Run indexed_by(Run run, int64_t i, Number index, int64_t step) {
  run.data += i * run.step + index.i * step;
  return run;
}

static void take(const View* self, int64_t dim, const View* index, const View* out, Fault* fault) {
  const View start = held_at_start(self, dim);
  const int64_t step = self->steps[dim];
  Number indices[kMaxRun];
  for (Walk walk = start_walk(3, (const View*[]){out, index, &start}); next_run(&walk);) {
    /* Where one index serves the whole run, as for a row of a table, that is a single move. */
    const bool shared = walk.runs[1].step == 0;
    const int64_t count = shared ? 1 : walk.length;
    if (!load_indices(walk.runs[1], count, self, dim, indices, fault)) return;
    for (int64_t i = 0; i < count; ++i) {
      move(run_from(walk.runs[0], i), indexed_by(walk.runs[2], i, indices[i], step),
           shared ? walk.length : 1);
    }
  }
}

static void run_gather(const View* views, const Attributes* attributes, Fault* fault) {
  take(&views[0], attributes->dim, &views[1], &views[2], fault);
}

static void run_index_select(const View* views, const Attributes* attributes, Fault* fault) {
  View repeated = {.data = views[1].data, .format = views[1].format};
  repeated.steps[attributes->dim] = views[1].steps[0];
  take(&views[0], attributes->dim, &repeated, &views[2], fault);
}

static void run_scatter(const View* views, const Attributes* attributes, Fault* fault) {
  const View* self = &views[0];
  const View* index = &views[1];
  const View* src = &views[2];
  const View* out = &views[3];
  const int64_t dim = attributes->dim;
  if (out->data != self->data) convert(self, out, fault);

  const View start = held_at_start(out, dim);
  Number indices[kMaxRun];
  for (Walk walk = start_walk(3, (const View*[]){index, src, &start}); next_run(&walk);) {
    if (!load_indices(walk.runs[0], walk.length, out, dim, indices, fault)) return;
    for (int64_t i = 0; i < walk.length; ++i) {
      move(indexed_by(walk.runs[2], i, indices[i], out->steps[dim]), run_from(walk.runs[1], i), 1);
    }
  }
}

/* In the order of the schema's choices. */
enum { kSum, kProduct, kMean, kGreatest, kLeast };

static double combine_floats(int64_t reduce, double x, double y) {
  if (reduce == kGreatest) return y > x || isnan(y) ? y : x;
  if (reduce == kLeast) return y < x || isnan(y) ? y : x;
  return reduce == kProduct ? x * y : x + y;
}

static uint64_t combine_integers(int64_t reduce, Number x, Number y) {
  if (reduce == kGreatest) return y.i > x.i ? y.u : x.u;
  if (reduce == kLeast) return y.i < x.i ? y.u : x.u;
  return reduce == kProduct ? x.u * y.u : x.u + y.u;
}

/* `counts` gets how many elements of `src` have gone into each total. */
static void accumulate(const View* views, const Attributes* attributes, const View* totals,
                       Number* counts, Fault* fault) {
  const int64_t dim = attributes->dim;
  const bool floating = is_floating(totals->format.dtype);
  const View start = held_at_start(totals, dim);
  Number indices[kMaxRun];
  Number values[kMaxRun];
  for (Walk walk = start_walk(3, (const View*[]){&views[1], &views[2], &start}); next_run(&walk);) {
    if (!load_indices(walk.runs[0], walk.length, totals, dim, indices, fault)) return;
    load(walk.runs[1], walk.length, values);
    for (int64_t i = 0; i < walk.length; ++i) {
      Number* total = (Number*)indexed_by(walk.runs[2], i, indices[i], totals->steps[dim]).data;
      if (counts[total - (Number*)totals->data].i++ == 0 && !attributes->include_self) {
        *total = values[i];
      } else if (floating) {
        total->f = combine_floats(attributes->reduce, total->f, values[i].f);
      } else {
        total->u = combine_integers(attributes->reduce, *total, values[i]);
      }
    }
  }
}

static void divide_by_counts(const View* totals, const Number* counts, bool include_self) {
  const int64_t size = count_elements(totals);
  for (int64_t i = 0; i < size; ++i) {
    Number* total = (Number*)totals->data + i;
    const int64_t count = counts[i].i + include_self;
    if (count < 2) continue;
    if (is_floating(totals->format.dtype)) {
      total->f /= (double)count;
    } else {
      total->i = total->i / count - (total->i % count < 0);
    }
  }
}

static void run_scatter_reduce(const View* views, const Attributes* attributes, Fault* fault) {
  const View* out = &views[3];
  const View totals = new_numbers(out, fault);
  Number* counts = (Number*)new_numbers(out, fault).data;
  if (fault->code == 0) {
    convert(&views[0], &totals, fault);
    accumulate(views, attributes, &totals, counts, fault);
    if (attributes->reduce == kMean && !is_floating(out->format.dtype) && !out->format.narrowed) {
      /* The sum wraps in its dtype before it is divided. The totals are int64 already. */
      convert(&totals, out, fault);
      convert(out, &totals, fault);
    }
    if (attributes->reduce == kMean) divide_by_counts(&totals, counts, attributes->include_self);
    convert(&totals, out, fault);
  }
  free(totals.data);
  free(counts);
}

static OpdockStatus gather(OpdockCall* call, const OpdockTensor* self, int64_t dim,
                           const OpdockTensor* index, const OpdockTensor* out) {
  return launch(
      call, &(Launch){.work = run_gather, .tensors = {self, index, out}, .attributes.dim = dim});
}

static OpdockStatus index_select(OpdockCall* call, const OpdockTensor* self, int64_t dim,
                                 const OpdockTensor* index, const OpdockTensor* out) {
  return launch(
      call,
      &(Launch){.work = run_index_select, .tensors = {self, index, out}, .attributes.dim = dim});
}

static OpdockStatus scatter(OpdockCall* call, const OpdockTensor* self, int64_t dim,
                            const OpdockTensor* index, const OpdockTensor* src,
                            const OpdockTensor* out) {
  return launch(
      call,
      &(Launch){.work = run_scatter, .tensors = {self, index, src, out}, .attributes.dim = dim});
}

static OpdockStatus scatter_reduce(OpdockCall* call, const OpdockTensor* self, int64_t dim,
                                   const OpdockTensor* index, const OpdockTensor* src,
                                   int64_t reduce, bool include_self, const OpdockTensor* out) {
  return launch(
      call, &(Launch){.work = run_scatter_reduce,
                      .tensors = {self, index, src, out},
                      .attributes = {.dim = dim, .reduce = reduce, .include_self = include_self}});
}

void add_indexing(Registry* registry) {
  add_kernel(registry, kAll, (OpdockKernel){KERNEL(aten_gather, gather)});
  add_kernel(registry, kAll, (OpdockKernel){KERNEL(aten_index_select, index_select)});
  add_kernel(registry, kAll, (OpdockKernel){KERNEL(aten_scatter_src, scatter)});
  add_kernel(registry, kBools | kIntegers | 1 << kFloat32 | 1 << kFloat64,
             (OpdockKernel){KERNEL(aten_scatter_reduce_two, scatter_reduce)});
}
