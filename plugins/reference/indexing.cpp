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

/// Copies elements from some offsets to others, bit for bit.
void transfer(In self, const std::vector<int64_t>& sources, Out out,
              const std::vector<int64_t>& targets) {
  const int64_t bytes = element_size(out.dtype());
  for (size_t i = 0; i < targets.size(); ++i) {
    std::memcpy(out.data<char>() + (targets[i] * bytes), self.data<char>() + (sources[i] * bytes),
                bytes);
  }
}

/// Fills `out` in row-major order with the elements of `self` at these offsets.
void take(In self, const std::vector<int64_t>& sources, Out out) {
  transfer(self, sources, out, offsets(out));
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

void index_select(Call& /*call*/, In self, int64_t dim, In index, Out out) {
  std::vector<int64_t> slices = read<int64_t>(index);
  for (int64_t& slice : slices)
    slice = position(self, dim, slice, Negative::kRefused) * self.stride(dim);
  const std::vector<int64_t> starts = outer_sum(offsets(self, dim_range(0, dim)), slices);
  take(self, outer_sum(starts, offsets(self, dim_range(dim + 1, self.dim()))), out);
}

/// The offsets of the elements of `src` that `index` covers.
std::vector<int64_t> covered(In index, In src) {
  return places(index, src.strides(), -1, [](int64_t) { return 0; });
}

void scatter(Call& /*call*/, In self, int64_t dim, In index, In src, Out out) {
  const std::vector<int64_t> targets = selected(out, out.strides(), dim, index);
  if (out.data() != self.data()) take(self, offsets(self), out);
  transfer(src, covered(index, src), out, targets);
}

/// The choices of `scatter_reduce`.
enum class Reduce : int64_t { kSum, kProd, kMean, kAmax, kAmin };

template <class T>
T combine(Reduce reduce, T a, T b) {
  if (reduce == Reduce::kAmax) return std::isnan(b) || a < b ? b : a;
  if (reduce == Reduce::kAmin) return std::isnan(b) || b < a ? b : a;
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  const auto x = static_cast<Wrapping>(a);
  const auto y = static_cast<Wrapping>(b);
  return static_cast<T>(reduce == Reduce::kProd ? x * y : x + y);
}

double average(double sum, int64_t count, DType /*dtype*/) {
  return sum / static_cast<double>(count);
}

/// The sum wraps in the dtype, and the quotient rounds down.
int64_t average(int64_t sum, int64_t count, DType dtype) {
  const int64_t own =
      with_type(dtype, [&]<class T>() { return static_cast<int64_t>(static_cast<T>(sum)); });
  return (own / count) - (own % count < 0 ? 1 : 0);
}

void scatter_reduce(Call& /*call*/, In self, int64_t dim, In index, In src, int64_t choice,
                    bool include_self, Out out) {
  const auto reduce = static_cast<Reduce>(choice);
  Dims row_major;
  for (int64_t d = 0; d < self.dim(); ++d) row_major.push_back(extent(self, d + 1, self.dim()));
  const std::vector<int64_t> targets = selected(self, {row_major.data(), self.dim()}, dim, index);
  const std::vector<int64_t> sources = covered(index, src);
  with_comparable(out.dtype(), [&]<class T>() {
    std::vector<T> results = read<T>(self);
    std::vector<int64_t> counts(results.size(), include_self ? 1 : 0);
    for (size_t i = 0; i < targets.size(); ++i) {
      const T term = load<T>(src, sources[i]);
      T& result = results[targets[i]];
      result = counts[targets[i]]++ == 0 ? term : combine(reduce, result, term);
    }
    for (size_t i = 0; reduce == Reduce::kMean && i < results.size(); ++i) {
      if (counts[i] > 1) results[i] = average(results[i], counts[i], out.dtype());
    }
    write(out, results);
  });
}

void scatter_add(Call& call, In self, int64_t dim, In index, In src, Out out) {
  scatter_reduce(call, self, dim, index, src, static_cast<int64_t>(Reduce::kSum), true, out);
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
      .impl(aten::index_select, index_select)
      .impl(aten::scatter_src, scatter)
      .impl(aten::scatter_reduce_two, scatter_reduce)
      .impl(aten::scatter_add, scatter_add)
      .impl(aten::embedding, embedding)
      .impl(aten::index_Tensor, index);
}

}  // namespace opdock::reference
