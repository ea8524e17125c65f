// The kernels that work through each line along one dimension in order: running sums and sorts.
#include <opdock/plugin/operators.hpp>
#include <opdock/plugin/walk.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "loops/grain.hpp"
#include "loops/loops.hpp"

namespace opdock::onednn {
namespace {

using namespace plugin;

int64_t length_along(In tensor, int64_t dim) { return tensor.dim() > 0 ? tensor.size(dim) : 1; }

/// In bytes.
int64_t step_along(In tensor, int64_t dim) {
  return tensor.dim() > 0 ? tensor.stride(dim) * element_size(tensor.dtype()) : 0;
}

/// Walks over the lines' first elements. A thread gets at least `grain` elements of `self`.
template <class Row>
void for_each_line(const Call& call, In self, int64_t dim, int64_t grain,
                   std::initializer_list<Walk::Operand> operands, const Row& row) {
  int64_t sizes[kMaxRank];
  for (int64_t d = 0; d < self.dim(); ++d) sizes[d] = d == dim ? 1 : self.size(d);
  const Walk walk({sizes, self.dim()}, operands);
  parallel_for(call, walk.count(), divide_up(grain, length_along(self, dim)),
               [&](int64_t begin, int64_t end) { walk.run(begin, end, row); });
}

template <class T>
void running_sums(const Call& call, In self, int64_t dim, Out out) {
  using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
  using Narrower = std::conditional_t<std::is_class_v<T>, float, T>;
  const int64_t length = length_along(self, dim);
  const int64_t from_step = step_along(self, dim);
  const int64_t to_step = step_along(out, dim);
  const auto row = [&](char* const* data, const int64_t* steps, int64_t count) {
    // Lines advance together: neighbours then share cache lines, and their sums overlap in time.
    constexpr int64_t kMostLines = 64;
    const int64_t together = steps[0] < from_step ? kMostLines : 4;
    for (int64_t first = 0; first < count; first += together) {
      const int64_t lines = std::min(together, count - first);
      const char* from = data[0] + (first * steps[0]);
      char* to = data[1] + (first * steps[1]);
      Sum sums[kMostLines];
      std::fill_n(sums, lines, 0);
      for (int64_t i = 0; i < length; ++i, from += from_step, to += to_step) {
        for (int64_t j = 0; j < lines; ++j) {
          sums[j] += static_cast<Sum>(*reinterpret_cast<const T*>(from + (j * steps[0])));
          *reinterpret_cast<T*>(to + (j * steps[1])) = T(static_cast<Narrower>(sums[j]));
        }
      }
    }
  };
  for_each_line(call, self, dim, kComputingGrain / 4, {self, out}, row);
}

void cumsum(Call& call, In self, int64_t dim, Out out) {
  with_type(out.dtype(), [&]<class T>() { running_sums<T>(call, self, dim, out); });
}

/// An integer that orders as the element does, and the element's position, which breaks ties.
using Keyed = std::pair<int64_t, int64_t>;

template <class T>
int64_t key_of(T element) {
  if constexpr (std::is_integral_v<T>) {
    return element;
  } else {
    const auto number = static_cast<double>(element);
    const auto magnitude = std::bit_cast<int64_t>(std::fabs(number));
    if (std::isnan(number)) return INT64_MAX;
    return number < 0 ? -magnitude : magnitude;
  }
}

/// Writes the first `k` elements of each line's stable order, and their positions. `values` may be
/// absent.
void sort_lines(const Call& call, In self, int64_t dim, int64_t k, bool descending, Out values,
                Out indices) {
  const int64_t length = length_along(self, dim);
  const int64_t step = step_along(self, dim);
  const int64_t index_step = step_along(indices, dim);
  const int64_t value_step = values ? step_along(values, dim) : 0;
  const auto row = [&](char* const* data, const int64_t* steps, int64_t count) {
    std::vector<Keyed> order(length);
    for (int64_t line = 0; line < count; ++line) {
      const char* from = data[0] + (line * steps[0]);
      with_type(self.dtype(), [&]<class T>() {
        for (int64_t i = 0; i < length; ++i) {
          const int64_t key = key_of(*reinterpret_cast<const T*>(from + (i * step)));
          order[i] = {descending ? ~key : key, i};
        }
      });
      if (k < length / 32) {
        std::ranges::partial_sort(order, order.begin() + k);
      } else {
        std::ranges::nth_element(order, order.begin() + k);
        std::sort(order.begin(), order.begin() + k);
      }
      for (int64_t i = 0; i < k; ++i) {
        const int64_t position = order[i].second;
        *reinterpret_cast<int64_t*>(data[1] + (line * steps[1]) + (i * index_step)) = position;
        if (!values) continue;
        std::memcpy(data[2] + (line * steps[2]) + (i * value_step), from + (position * step),
                    element_size(self.dtype()));
      }
    }
  };
  for_each_line(call, self, dim, kComputingGrain / 32, {self, indices, values ? values : indices},
                row);
}

void argsort(Call& call, In self, int64_t dim, Out out) {
  sort_lines(call, self, dim, length_along(self, dim), false, nullptr, out);
}

void topk(Call& call, In self, int64_t k, int64_t dim, bool largest, Out values, Out indices) {
  sort_lines(call, self, dim, k, largest, values, indices);
}

}  // namespace

void add_line_kernels(Plugin& plugin) {
  plugin.impl(aten::cumsum, cumsum);
  plugin.impl(core::argsort, argsort);
  plugin.impl(aten::topk, topk);
}

}  // namespace opdock::onednn
