#include <cinttypes>
#include <cstring>

#include "elements.hpp"
#include "families.hpp"

namespace opdock::reference {
namespace {

enum class Negative { kRefused, kFromEnd };

/// The position that an index selects along `dim`. A tensor with no dimensions counts as one of
/// size 1.
int64_t position(In self, int64_t dim, int64_t index, Negative negative) {
  const int64_t size = self.dim() == 0 ? 1 : self.size(dim);
  const int64_t least = negative == Negative::kFromEnd ? -size : 0;
  if (size == 0) {
    fail(OPDOCK_OUT_OF_RANGE,
         "index %" PRId64 " is out of range: dimension %" PRId64 " is empty, so no index is valid",
         index, dim);
  }
  if (index < least || index >= size) {
    fail(OPDOCK_OUT_OF_RANGE,
         "index %" PRId64 " is out of range for dimension %" PRId64 "; give one from %" PRId64
         " to %" PRId64,
         index, dim, least, size - 1);
  }
  return index < 0 ? index + size : index;
}

/// Fills `out` in row-major order with the elements of `self` at these offsets, bit for bit.
void take(In self, const std::vector<int64_t>& sources, Out out) {
  const int64_t bytes = element_size(out.dtype());
  const std::vector<int64_t> targets = offsets(out);
  for (size_t i = 0; i < targets.size(); ++i) {
    std::memcpy(out.data<char>() + (targets[i] * bytes), self.data<char>() + (sources[i] * bytes),
                bytes);
  }
}

/// Every sum of one offset from each list, in row-major order.
std::vector<int64_t> outer_sum(const std::vector<int64_t>& outer,
                               const std::vector<int64_t>& inner) {
  std::vector<int64_t> sums;
  sums.reserve(outer.size() * inner.size());
  for (const int64_t start : outer) {
    for (const int64_t step : inner) sums.push_back(start + step);
  }
  return sums;
}

/// For each element of `index`, the offset by `strides` of its own place, but with `along(i)` as
/// the position in `dim`.
template <class Along>
std::vector<int64_t> places(In index, Ints strides, int64_t dim, const Along& along) {
  std::vector<int64_t> found(index.numel());
  for (int64_t i = 0; i < index.numel(); ++i) {
    const int64_t chosen = along(i);
    int64_t rest = i;
    for (int64_t d = strides.size() - 1; d >= 0; --d) {
      const int64_t size = index.dim() == 0 ? 1 : index.size(d);
      found[i] += (d == dim ? chosen : rest % size) * strides[d];
      rest /= size;
    }
  }
  return found;
}

/// The offsets, by `strides`, of the elements of `self` that `index` selects along `dim`.
std::vector<int64_t> selected(In self, Ints strides, int64_t dim, In index) {
  const std::vector<int64_t> indices = read<int64_t>(index);
  return places(index, strides, dim,
                [&](int64_t i) { return position(self, dim, indices[i], Negative::kRefused); });
}

void gather(Call& /*call*/, In self, int64_t dim, In index, Out out) {
  take(self, selected(self, self.strides(), dim, index), out);
}

void scatter_add(Call& /*call*/, In self, int64_t dim, In index, In src, Out out) {
  Dims row_major;
  for (int64_t d = 0; d < self.dim(); ++d) row_major.push_back(extent(self, d + 1, self.dim()));
  const std::vector<int64_t> targets = selected(self, {row_major.data(), self.dim()}, dim, index);
  const std::vector<int64_t> sources = places(index, src.strides(), -1, [](int64_t) { return 0; });
  with_accumulator(out.dtype(), [&]<class T>() {
    std::vector<T> sums = read<T>(self);
    for (size_t i = 0; i < targets.size(); ++i) sums[targets[i]] += load<T>(src, sources[i]);
    write(out, sums);
  });
}

void embedding(Call& /*call*/, In weight, In indices, Out out) {
  std::vector<int64_t> rows = read<int64_t>(indices);
  for (int64_t& row : rows) row = position(weight, 0, row, Negative::kRefused) * weight.stride(0);
  take(weight, outer_sum(rows, offsets(weight, {1})), out);
}

void index(Call& /*call*/, In self, InList indices, Out out) {
  Dims indexed;
  std::vector<int64_t> chosen;
  for (int64_t d = 0; d < indices.size(); ++d) {
    if (!indices[d]) continue;
    indexed.push_back(d);
    const std::vector<int64_t> values = read<int64_t>(indices[d]);
    chosen.resize(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      chosen[i] += position(self, d, values[i], Negative::kFromEnd) * self.stride(d);
    }
  }

  const bool adjacent = indexed == dim_range(indexed.front(), indexed.back() + 1);
  Dims before;
  Dims after;
  for (int64_t d = 0; d < self.dim(); ++d) {
    if (d < indices.size() && indices[d]) continue;
    (adjacent && d < indexed.front() ? before : after).push_back(d);
  }
  take(self, outer_sum(outer_sum(offsets(self, before), chosen), offsets(self, after)), out);
}

}  // namespace

void add_indexing(Plugin& plugin) {
  plugin.impl(aten::gather, gather)
      .impl(aten::scatter_add, scatter_add)
      .impl(aten::embedding, embedding)
      .impl(aten::index_Tensor, index);
}

}  // namespace opdock::reference
