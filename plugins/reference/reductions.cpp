#include <algorithm>
#include <numeric>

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

void amax(Call& /*call*/, In self, Ints dim, bool /*keepdim*/, Out out) {
  with_comparable(out.dtype(), [&]<class T>() {
    const Lines lines(self, dim);
    const std::vector<T> values = read<T>(self, lines.order);
    std::vector<T> greatest;
    for (auto line = values.begin(); line != values.end(); line += lines.length) {
      greatest.push_back(*std::max_element(line, line + lines.length, sorts_before<T>));
    }
    write(out, greatest);
  });
}

void cumsum(Call& /*call*/, In self, int64_t dim, Out out) {
  with_accumulator(out.dtype(), [&]<class T>() {
    const Lines lines(self, {&dim, 1});
    std::vector<T> values = read<T>(self, lines.order);
    for (auto line = values.begin(); line != values.end(); line += lines.length) {
      std::partial_sum(line, line + lines.length, line);
    }
    write(out, lines.order, values);
  });
}

/// Writes the first `count` elements of each line's stable order, and their positions. `values` may
/// be absent.
void sort_lines(In self, int64_t dim, int64_t count, bool descending, Out values, Out indices) {
  with_comparable(self.dtype(), [&]<class T>() {
    const Lines lines(self, {&dim, 1});
    const std::vector<T> all = read<T>(self, lines.order);
    std::vector<T> kept;
    std::vector<int64_t> positions;
    for (auto line = all.begin(); line != all.end(); line += lines.length) {
      Dims order = dim_range(0, lines.length);
      std::ranges::stable_sort(order, [&](int64_t a, int64_t b) {
        return descending ? sorts_before(line[b], line[a]) : sorts_before(line[a], line[b]);
      });
      for (int64_t i = 0; i < count; ++i) {
        kept.push_back(line[order[i]]);
        positions.push_back(order[i]);
      }
    }
    if (values) write(values, lines.order, kept);
    write(indices, lines.order, positions);
  });
}

void argsort(Call& /*call*/, In self, int64_t dim, Out out) {
  sort_lines(self, dim, self.dim() > 0 ? self.size(dim) : 1, false, nullptr, out);
}

void topk(Call& /*call*/, In self, int64_t k, int64_t dim, bool largest, Out values, Out indices) {
  sort_lines(self, dim, k, largest, values, indices);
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
      .impl(aten::amax, amax)
      .impl(aten::cumsum, cumsum)
      .impl(core::argsort, argsort)
      .impl(aten::topk, topk)
      .impl(aten::any_dim, any)
      .impl(aten::_softmax, softmax);
}

}  // namespace opdock::reference
