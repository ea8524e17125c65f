#include <algorithm>

#include "elements.hpp"
#include "families.hpp"
#include "softmax.hpp"

namespace opdock::reference {
namespace {

/// A tensor seen as lines that run over some of its dimensions.
struct Lines {
  Lines(In tensor, Ints along) {
    Dims inner;
    for (int64_t d = 0; d < tensor.dim(); ++d) {
      const bool is_inner = std::ranges::find(along, d) != along.end();
      (is_inner ? inner : order).push_back(d);
      (is_inner ? length : count) *= tensor.size(d);
    }
    order.insert(order.end(), inner.begin(), inner.end());
  }

  Dims order;  ///< the order of dimensions in which one line follows another
  int64_t count = 1;
  int64_t length = 1;
};

template <class T>
std::vector<T> line_sums(In self, const Lines& lines) {
  const std::vector<T> values = read<T>(self, lines.order);
  std::vector<T> sums(lines.count);
  for (int64_t i = 0; i < self.numel(); ++i) sums[i / lines.length] += values[i];
  return sums;
}

void sum(Call& /*call*/, In self, Ints dim, bool /*keepdim*/, Out out) {
  with_accumulator(out.dtype(), [&]<class T>() { write(out, line_sums<T>(self, {self, dim})); });
}

void mean(Call& /*call*/, In self, Ints dim, bool /*keepdim*/, Out out) {
  const Lines lines(self, dim);
  std::vector<double> means = line_sums<double>(self, lines);
  for (double& value : means) value /= static_cast<double>(lines.length);
  write(out, means);
}

void any(Call& /*call*/, In self, int64_t dim, bool /*keepdim*/, Out out) {
  std::vector<uint64_t> counts = line_sums<uint64_t>(self, {self, {&dim, 1}});
  for (uint64_t& count : counts) count = count > 0 ? 1 : 0;
  write(out, counts);
}

void softmax(Call& /*call*/, In self, int64_t dim, Out out) {
  const Lines lines(self, {&dim, 1});
  std::vector<double> values = read(self, lines.order);
  for (int64_t i = 0; i < lines.count; ++i) {
    softmax_in_place(std::span(values).subspan(i * lines.length, lines.length));
  }
  write(out, lines.order, values);
}

}  // namespace

void add_reductions(Plugin& plugin) {
  plugin.impl(aten::sum_dim_IntList, sum)
      .impl(aten::mean_dim, mean)
      .impl(aten::any_dim, any)
      .impl(aten::_softmax, softmax);
}

}  // namespace opdock::reference
