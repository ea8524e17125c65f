#include "families.h"

void convert(const View* from, const View* to, Fault* fault) {
  const bool same = from->format.dtype == to->format.dtype && !to->format.flushed;
  const bool floating = is_floating(from->format.dtype);
  Number values[kMaxRun];
  for (Walk walk = start_walk(2, (const View*[]){to, from}); next_run(&walk);) {
    if (same) {
      move(walk.runs[0], walk.runs[1], walk.length);
    } else {
      load(walk.runs[1], walk.length, values);
      (floating ? store_floats : store_integers)(walk.runs[0], walk.length, values, fault);
    }
  }
}

static void run_copy(const View* views, const Attributes* attributes, Fault* fault) {
  (void)attributes;
  convert(&views[0], &views[1], fault);
}

static OpdockStatus copy(OpdockCall* call, const OpdockTensor* src, const OpdockTensor* out) {
  return launch(call, &(Launch){.work = run_copy, .tensors = {src, out}});
}

void add_copies(Registry* registry) {
  add_kernel(registry, kAll, (OpdockKernel){KERNEL(aten_copy, copy)});
}
