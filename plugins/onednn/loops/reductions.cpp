#include <opdock/plugin/operators.hpp>

#include "loops/by_dtype.hpp"
#include "loops/grain.hpp"
#include "loops/loops.hpp"
#include "loops/sum_tree.hpp"
#include "loops/sums.hpp"

namespace opdock::onednn {
namespace {

using namespace plugin;

[[gnu::noinline]] void reduce_any_layout(const Call& call, In self, Ints dim, bool keepdim, Out out,
                                         bool averages) {
  Reduction reduction;
  reduction.rank = 0;
  reduction.from = self.data();
  reduction.to = out.data();
  reduction.dtype = self.dtype();
  int64_t terms = 1;
  int64_t found = 0;
  for (int64_t d = 0; d < self.dim(); ++d) {
    if (found < dim.size() && dim[found] == d) {
      ++found;
      terms *= self.size(d);
      if (self.numel() > 0) reduction.axes[reduction.rank++] = {self.size(d), self.stride(d), 0};
    } else {
      reduction.axes[reduction.rank++] = {self.size(d), self.numel() > 0 ? self.stride(d) : 0,
                                          out.stride(keepdim ? d : d - found)};
    }
  }
  if (terms == 0) reduction.axes[reduction.rank++] = {0, 0, 0};
  reduction.divisor = averages ? terms : 1;
  run_reduction(call, reduction);
}

struct Sum {
  ByDType<SumLoops> loops;
  bool averages;

  [[gnu::always_inline]] void operator()(Call& call, In self, Ints dim, bool keepdim,
                                         Out out) const {
    if (!reduce_at_once(self, dim, out)) reduce_any_layout(call, self, dim, keepdim, out, averages);
  }

  /// Takes a contiguous tensor's last or first dimensions, if they need no tree and no threads.
  [[gnu::always_inline]] bool reduce_at_once(In self, Ints dim, Out out) const {
    const int64_t size = element_size(self.dtype());
    const int64_t count = dim.size();
    if (!self.is_contiguous() || !out.is_contiguous() || count == 0 || self.dim() == 0 ||
        self.numel() >= 2 * kStreamingGrain / 8) {
      return false;
    }
    int64_t length = 1;
    for (const int64_t d : dim) length *= self.sizes()[d];
    Sums sums{out.data<char>(), self.data<char>(), out.numel(), length, 0, averages ? length : 1};
    if (dim[0] == self.dim() - count && length <= kLongestRow) {
      sums.step = length * size;
      loops[self.dtype()].rows(sums);
      return true;
    }
    if (dim[count - 1] != count - 1 || length > kLongestColumn) return false;
    sums.step = out.numel() * size;
    loops[self.dtype()].columns(sums);
    return true;
  }
};

}  // namespace

void add_reduction_kernels(Plugin& plugin, Isa isa) {
  ByDType<SumLoops> loops;
  for (const DType dtype : kDTypes) loops[dtype] = sum_loops(isa, dtype, dtype);
  const Sum sum{loops, false};
  plugin.impl(aten::sum_dim_IntList, sum);
  plugin.impl(aten::mean_dim, Sum{loops, true});
  plugin.impl(aten::any_dim, [sum](Call& call, In self, int64_t dim, bool keepdim, Out out) {
    sum(call, self, Ints(&dim, 1), keepdim, out);
  });
}

}  // namespace opdock::onednn
