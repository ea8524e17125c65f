#include <math.h>
#include <stdlib.h>

#include "families.h"

typedef struct Entry {
  int64_t key;
  int64_t position;
} Entry;

/* An integer that orders as the float does, with the zeros equal and every NaN last. */
static int64_t key_of_float(Number value) {
  if (isnan(value.f)) return INT64_MAX;
  return value.i < 0 ? -(value.i & INT64_MAX) : value.i;
}

/* The positions make the order total, and so the sort stable. */
static int compare(const void* first, const void* second) {
  const Entry* a = first;
  const Entry* b = second;
  if (a->key != b->key) return a->key < b->key ? -1 : 1;
  return (a->position > b->position) - (a->position < b->position);
}

static void sort_line(Run line, int64_t length, bool descending, Entry* entries) {
  for (int64_t i = 0; i < length; ++i) {
    Number value;
    load(run_from(line, i), 1, &value);
    const int64_t key = is_floating(line.format.dtype) ? key_of_float(value) : value.i;
    entries[i] = (Entry){descending ? ~key : key, i};
  }
  qsort(entries, length, sizeof *entries, compare);
}

/* Keeps as many of each sorted line as `indices` has room for. `values` may be null. */
static void sort(const View* self, const View* indices, const View* values,
                 const Attributes* attributes, Fault* fault) {
  const int64_t dim = attributes->dim;
  Entry* entries = calloc(self->sizes[dim], sizeof *entries);
  if (entries == NULL) {
    fail(fault, OPDOCK_OUT_OF_MEMORY, "there is no room to run the kernel");
    return;
  }
  for (Walk walk = start_lines(values == NULL ? 2 : 3, (const View*[]){self, indices, values}, dim);
       next_run(&walk);) {
    for (int64_t i = 0; i < walk.length; ++i) {
      const Run line = line_at(self, dim, run_from(walk.runs[0], i).data);
      const Run positions = line_at(indices, dim, run_from(walk.runs[1], i).data);
      sort_line(line, self->sizes[dim], attributes->largest, entries);
      for (int64_t k = 0; k < indices->sizes[dim]; ++k) {
        store_integers(run_from(positions, k), 1, &(Number){.i = entries[k].position}, fault);
        if (values == NULL) continue;
        const Run kept = line_at(values, dim, run_from(walk.runs[2], i).data);
        move(run_from(kept, k), run_from(line, entries[k].position), 1);
      }
    }
  }
  free(entries);
}

static void run_argsort(const View* views, const Attributes* attributes, Fault* fault) {
  sort(&views[0], &views[1], NULL, attributes, fault);
}

static void run_topk(const View* views, const Attributes* attributes, Fault* fault) {
  sort(&views[0], &views[1], &views[2], attributes, fault);
}

static OpdockStatus argsort(OpdockCall* call, const OpdockTensor* self, int64_t dim,
                            const OpdockTensor* out) {
  return launch(call,
                &(Launch){.work = run_argsort, .tensors = {self, out}, .attributes.dim = dim});
}

static OpdockStatus topk(OpdockCall* call, const OpdockTensor* self, int64_t k, int64_t dim,
                         bool largest, const OpdockTensor* values, const OpdockTensor* indices) {
  (void)k;
  return launch(call, &(Launch){.work = run_topk,
                                .tensors = {self, indices, values},
                                .attributes = {.dim = dim, .largest = largest}});
}

void add_sorting(Registry* registry) {
  add_kernel(registry, kAll, (OpdockKernel){KERNEL(core_argsort, argsort)});
  add_kernel(registry, kNumbers, (OpdockKernel){KERNEL(aten_topk, topk)});
}
