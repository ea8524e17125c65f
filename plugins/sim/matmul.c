#include <stdlib.h>

#include "families.h"

/* The sums of this many columns stay in registers. */
enum { kWidth = 16 };

/* A row times a panel of `depth` by kWidth. */
static void multiply_floats(const Number* row, const Number* panel, int64_t depth, Number* out) {
  double sums[kWidth] = {0};
  for (int64_t k = 0; k < depth; ++k) {
    for (int n = 0; n < kWidth; ++n) sums[n] += row[k].f * panel[k * kWidth + n].f;
  }
  for (int n = 0; n < kWidth; ++n) out[n].f = sums[n];
}

static void multiply_integers(const Number* row, const Number* panel, int64_t depth, Number* out) {
  for (int n = 0; n < kWidth; ++n) out[n].u = 0;
  for (int64_t k = 0; k < depth; ++k) {
    for (int n = 0; n < kWidth; ++n) out[n].u += row[k].u * panel[k * kWidth + n].u;
  }
}

static Run row_of(const View* stack, int64_t batch, int64_t row) {
  return line_at(stack, 2, stack->data + batch * stack->steps[0] + row * stack->steps[1]);
}

/* One product of the stack. Each element is widened once: the left matrix whole, into `left`, and
 * the right one a panel at a time. */
static void multiply(const View* views, int64_t batch, Number* left, Number* panel, Fault* fault) {
  const View* self = &views[0];
  const View* mat2 = &views[1];
  const View* out = &views[2];
  const int64_t rows = out->sizes[1];
  const int64_t columns = out->sizes[2];
  const int64_t depth = self->sizes[2];
  const bool floating = is_floating(out->format.dtype);

  for (int64_t m = 0; m < rows; ++m) load(row_of(self, batch, m), depth, left + m * depth);
  for (int64_t n = 0; n < columns; n += kWidth) {
    const int64_t width = columns - n < kWidth ? columns - n : kWidth;
    for (int64_t k = 0; k < depth; ++k) {
      load(run_from(row_of(mat2, batch, k), n), width, panel + k * kWidth);
    }
    for (int64_t m = 0; m < rows; ++m) {
      Number sums[kWidth];
      (floating ? multiply_floats : multiply_integers)(left + m * depth, panel, depth, sums);
      store(run_from(row_of(out, batch, m), n), width, sums, fault);
    }
  }
}

static void run_bmm(const View* views, const Attributes* attributes, Fault* fault) {
  (void)attributes;
  const int64_t* sizes = views[0].sizes;
  Number* left =
      (Number*)new_numbers(&(View){.rank = 2, .sizes = {sizes[1], sizes[2]}}, fault).data;
  Number* panel = (Number*)new_numbers(&(View){.rank = 2, .sizes = {sizes[2], kWidth}}, fault).data;
  for (int64_t batch = 0; batch < sizes[0] && fault->code == 0; ++batch) {
    multiply(views, batch, left, panel, fault);
  }
  free(left);
  free(panel);
}

static OpdockStatus bmm(OpdockCall* call, const OpdockTensor* self, const OpdockTensor* mat2,
                        const OpdockTensor* out) {
  return launch(call, &(Launch){.work = run_bmm, .tensors = {self, mat2, out}, .arithmetic = true});
}

void add_matmul(Registry* registry) {
  add_kernel(registry, kNumbers, (OpdockKernel){KERNEL(aten_bmm, bmm)});
}
