#include <math.h>
#include <stdlib.h>

#include "families.h"

/* Combines each of `count` values with its own total, or, if `step` is 0, all with one. */
typedef void (*Fold)(char* totals, int64_t step, const Number* values, int64_t count);

#define FOLD(name, field, expression)                                                 \
  static void name(char* totals, int64_t step, const Number* values, int64_t count) { \
    for (int64_t i = 0; i < count; ++i) {                                             \
      Number* total = (Number*)(totals + i * step);                                   \
      const Number x = *total;                                                        \
      const Number y = values[i];                                                     \
      total->field = (expression);                                                    \
    }                                                                                 \
  }

/* clang-format off */
FOLD(sum_floats, f, x.f + y.f)
FOLD(sum_integers, u, x.u + y.u)
FOLD(amax_floats, f, y.f > x.f || isnan(y.f) ? y.f : x.f)
FOLD(amax_integers, i, y.i > x.i ? y.i : x.i)
/* clang-format on */

/* The totals are Numbers, so a long sum of floats loses little, and a narrowed sum fails only if
 * its result does not fit. */
static void reduce(const View* views, uint32_t reduced, Fold fold, Number start, Fault* fault) {
  const View* self = &views[0];
  const View* out = &views[1];
  const View totals = new_numbers(out, fault);
  if (totals.data == NULL) return;
  const int64_t count = count_elements(out);
  for (int64_t i = 0; i < count; ++i) ((Number*)totals.data)[i] = start;

  /* The totals again, repeated along the reduced dimensions to the sizes of `self`. */
  View spread = totals;
  int64_t step = sizeof(Number);
  for (int d = self->rank - 1; d >= 0; --d) {
    const bool kept = (reduced >> d & 1U) == 0;
    spread.steps[d] = kept ? step : 0;
    if (kept) step *= self->sizes[d];
  }

  Number values[kMaxRun];
  for (Walk walk = start_walk(2, (const View*[]){self, &spread}); next_run(&walk);) {
    load(walk.runs[0], walk.length, values);
    fold(walk.runs[1].data, walk.runs[1].step, values, walk.length);
  }
  convert(&totals, out, fault);
  free(totals.data);
}

static void run_sum(const View* views, const Attributes* attributes, Fault* fault) {
  const Fold fold = is_floating(views[0].format.dtype) ? sum_floats : sum_integers;
  reduce(views, attributes->reduced, fold, (Number){.u = 0}, fault);
}

static void run_amax(const View* views, const Attributes* attributes, Fault* fault) {
  if (is_floating(views[0].format.dtype)) {
    reduce(views, attributes->reduced, amax_floats, (Number){.f = -INFINITY}, fault);
  } else {
    reduce(views, attributes->reduced, amax_integers, (Number){.i = INT64_MIN}, fault);
  }
}

/* The list is only lent, so the work gets it as bits. */
static uint32_t bits_of(OpdockInts dims) {
  uint32_t bits = 0;
  for (int64_t i = 0; i < dims.size; ++i) bits |= 1U << dims.data[i];
  return bits;
}

static OpdockStatus sum(OpdockCall* call, const OpdockTensor* self, OpdockInts dim, bool keepdim,
                        const OpdockTensor* out) {
  (void)keepdim;
  return launch(call, &(Launch){.work = run_sum,
                                .tensors = {self, out},
                                .attributes.reduced = bits_of(dim),
                                .arithmetic = true});
}

static OpdockStatus amax(OpdockCall* call, const OpdockTensor* self, OpdockInts dim, bool keepdim,
                         const OpdockTensor* out) {
  (void)keepdim;
  return launch(
      call,
      &(Launch){.work = run_amax, .tensors = {self, out}, .attributes.reduced = bits_of(dim)});
}

static void scan(Run from, Run to, int64_t length, Fault* fault) {
  const bool floating = is_floating(from.format.dtype);
  Number total = {.u = 0};
  Number values[kMaxRun];
  for (int64_t start = 0; start < length; start += kMaxRun) {
    const int64_t count = length - start < kMaxRun ? length - start : kMaxRun;
    load(run_from(from, start), count, values);
    for (int64_t i = 0; i < count; ++i) {
      total =
          floating ? (Number){.f = total.f + values[i].f} : (Number){.u = total.u + values[i].u};
      values[i] = total;
    }
    store(run_from(to, start), count, values, fault);
  }
}

static void run_cumsum(const View* views, const Attributes* attributes, Fault* fault) {
  const View* self = &views[0];
  const View* out = &views[1];
  const int64_t dim = attributes->dim;
  for (Walk walk = start_lines(2, (const View*[]){self, out}, dim); next_run(&walk);) {
    for (int64_t i = 0; i < walk.length; ++i) {
      scan(line_at(self, dim, run_from(walk.runs[0], i).data),
           line_at(out, dim, run_from(walk.runs[1], i).data), self->sizes[dim], fault);
    }
  }
}

static OpdockStatus cumsum(OpdockCall* call, const OpdockTensor* self, int64_t dim,
                           const OpdockTensor* out) {
  return launch(
      call,
      &(Launch){
          .work = run_cumsum, .tensors = {self, out}, .attributes.dim = dim, .arithmetic = true});
}

void add_reductions(Registry* registry) {
  add_kernel(registry, kAll, (OpdockKernel){KERNEL(aten_sum_dim_IntList, sum)});
  add_kernel(registry, kAll, (OpdockKernel){KERNEL(aten_amax, amax)});
  add_kernel(registry, kNumbers, (OpdockKernel){KERNEL(aten_cumsum, cumsum)});
}
