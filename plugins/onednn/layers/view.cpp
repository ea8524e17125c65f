#include "view.hpp"

#include <utility>

#include "loops/copy.hpp"

namespace opdock::onednn {
namespace {

/// The dimension that lies `depth` places from the innermost.
int dimension_at(int depth, int rank, Order order) {
  if (order == Order::kRowMajor || depth == rank - 1) return rank - 1 - depth;
  return depth == 0 ? 1 : rank - depth;
}

}  // namespace

View::View(In tensor)
    : data(const_cast<void*>(tensor.data())),
      dtype(tensor.dtype()),
      rank(static_cast<int>(tensor.dim())) {
  for (int d = 0; d < rank; ++d) {
    sizes[d] = tensor.sizes()[d];
    strides[d] = tensor.strides()[d];
  }
}

View::View(const void* first, DType type, std::initializer_list<Dimension> dimensions)
    : data(const_cast<void*>(first)), dtype(type) {
  for (const Dimension dimension : dimensions) insert(rank, dimension);
}

int64_t View::numel() const {
  int64_t count = 1;
  for (int d = 0; d < rank; ++d) count *= sizes[d];
  return count;
}

bool View::is_dense(Order order) const {
  int64_t next = 1;
  for (int depth = 0; depth < rank; ++depth) {
    const int d = dimension_at(depth, rank, order);
    if (sizes[d] != 1 && strides[d] != next) return false;
    next *= sizes[d];
  }
  return true;
}

View View::dense(DType type, Order order) const {
  View layout = *this;
  layout.data = nullptr;
  layout.dtype = type;
  int64_t next = 1;
  for (int depth = 0; depth < rank; ++depth) {
    const int d = dimension_at(depth, rank, order);
    layout.strides[d] = next;
    next *= sizes[d];
  }
  return layout;
}

View View::without_repeats() const {
  View distinct = *this;
  for (int d = 0; d < rank; ++d) {
    if (strides[d] == 0 && sizes[d] > 1) distinct.sizes[d] = 1;
  }
  return distinct;
}

void View::insert(int at, Dimension dimension) {
  sizes[rank] = dimension.size;
  strides[rank] = dimension.stride;
  for (int d = rank++; d > at; --d) swap(d, d - 1);
}

void View::swap(int first, int second) {
  std::swap(sizes[first], sizes[second]);
  std::swap(strides[first], strides[second]);
}

View in_scratch(const Call& call, View layout) {
  int64_t bytes = 0;
  if (__builtin_mul_overflow(layout.numel(), plugin::element_size(layout.dtype), &bytes)) {
    throw std::bad_alloc();
  }
  layout.data = call.scratch<char>(bytes);
  return layout;
}

void copy(const Call& call, const View& from, const View& to) {
  if (from.data == to.data || to.numel() == 0) return;
  copy_elements(call, {to.sizes, to.rank}, {from.data, from.strides, from.dtype},
                {to.data, to.strides, to.dtype});
}

void fill(const Call& call, const View& to, double number) {
  static constexpr int64_t kRepeat[plugin::kMaxRank] = {};
  if (to.numel() == 0) return;
  copy_elements(call, {to.sizes, to.rank}, {&number, kRepeat, plugin::f64},
                {to.data, to.strides, to.dtype});
}

View as_input(const Call& call, const View& view, DType dtype, Order order) {
  const View input = as_output(call, view, dtype, order);
  copy(call, view, input);
  return input;
}

View as_output(const Call& call, const View& view, DType dtype, Order order) {
  View layout = view.dense(dtype, order);
  if (view.dtype != dtype || !view.is_dense(order)) return in_scratch(call, layout);
  layout.data = view.data;
  return layout;
}

View compact_copy(const Call& call, const View& view, DType dtype, Order order) {
  View compact = as_input(call, view.without_repeats(), dtype, order);
  for (int d = 0; d < view.rank; ++d) {
    if (view.strides[d] == 0) compact.strides[d] = 0;
    compact.sizes[d] = view.sizes[d];
  }
  return compact;
}

}  // namespace opdock::onednn
