// What shape rules take and give.
//
// A rule checks a call's arguments, puts them in the form that kernels may assume, and describes
// the outputs. It is a template over the tensor type T, and reads sizes only as T::Int, so that one
// rule serves concrete and symbolic tensors. It never reads an element.
#pragma once

#include <opdock/describe.hpp>
#include <opdock/describe_symbolic.hpp>
#include <opdock/shape/sizes.hpp>
#include <opdock/tensor.hpp>

namespace opdock::shape {

template <class T>
using IntOf = typename T::Int;
template <class T>
using ListOf = ListRef<IntOf<T>>;
template <class T>
using DimsOf = BasicDims<IntOf<T>>;

/// A new tensor.
template <class T>
struct Spec {
  explicit Spec(DType of) : dtype(of), computes_in(of) {}
  Spec(ListOf<T> shape, DType of) : sizes(shape), dtype(of), computes_in(of) {}

  DimsOf<T> sizes;
  DimsOf<T> strides;  ///< empty for contiguous
  DType dtype;
  bool via_float32 = false;  ///< the kernel fills a float32 tensor, which is then converted
  bool may_be_self = false;  ///< the kernel can write over its first tensor, if that is the output
  DTypeSet computes_in;      ///< what the kernel must accept
};

/// A tensor over the storage of the first argument.
template <class T>
struct ViewSpec {
  explicit ViewSpec(IntOf<T> at) : offset(std::move(at)) {}
  explicit ViewSpec(const T& same)
      : sizes(same.sizes()), strides(same.strides()), offset(same.storage_offset()) {}

  DimsOf<T> sizes;
  DimsOf<T> strides;  ///< empty for contiguous
  IntOf<T> offset;
};

/// A view that starts a family of its own.
template <class T>
struct DetachedSpec {
  ViewSpec<T> view;
  DType dtype;  ///< as wide as the first argument's
};

/// An argument that the schema lists under `adapts`. `->` reaches the tensor as it was given, and
/// `cast(dtype)` and then `expand(sizes)` change what the kernel gets.
template <class T>
class Operand;

/// The same for a list, with `size()` and `[]`.
template <class T>
class OperandList;

/// A dimension counted from the front. A tensor with no dimensions counts as having one.
inline size_t wrap_dim(int64_t dim, int64_t rank) {
  const int64_t count = rank > 0 ? rank : 1;
  if (dim < -count || dim >= count) {
    fail(ErrorCode::kOutOfRange, "dimension {} is out of range; it must be from {} to {}", dim,
         -count, count - 1);
  }
  return static_cast<size_t>(dim < 0 ? dim + count : dim);
}

/// One bit for each of `dims`, none of which may come twice.
inline uint32_t dim_mask(IntList dims, int64_t rank) {
  uint32_t mask = 0;
  for (const int64_t dim : dims) {
    const uint32_t bit = 1U << wrap_dim(dim, rank);
    if ((mask & bit) != 0) fail("dimension {} comes twice in {}", dim, describe_list(dims));
    mask |= bit;
  }
  return mask;
}

/// An absent `other` passes.
template <class T>
void require_same_dtype(const char* name, const T& tensor, const char* other_name, const T& other) {
  if (!other.defined() || other.dtype() == tensor.dtype()) return;
  fail("{} is {} and {} is {}; convert one so that they match", name, tensor.dtype(), other_name,
       other.dtype());
}

template <class T>
void require_rank(const char* name, const T& tensor, int64_t least, int64_t most) {
  if (tensor.dim() >= least && tensor.dim() <= most) return;
  const std::string shape = describe_shape(tensor.sizes());
  if (least == most) fail("{} is {}; it must have {} dimensions", name, shape, least);
  fail("{} is {}; it must have from {} to {} dimensions", name, shape, least, most);
}

/// Widens `sizes` to cover `other`. False if they do not broadcast.
template <class Int>
bool broadcast_into(BasicDims<Int>& sizes, ListRef<Int> other) {
  while (sizes.size() < other.size()) sizes.insert(0, 1);
  Int* aligned = sizes.end() - other.size();
  for (size_t d = 0; d < other.size(); ++d) {
    if (always_equal(other[d], aligned[d])) continue;
    if (!always_equal(aligned[d], 1)) {
      if (stretches_to(other[d], aligned[d])) continue;
      if (aligned[d] != 1) return false;
    }
    aligned[d] = other[d];
  }
  return true;
}

template <class T>
void require_expands_to(const char* name, const T& tensor, ListOf<T> sizes) {
  const ListOf<T> own = tensor.sizes();
  bool fits = own.size() <= sizes.size();
  for (size_t d = 0; fits && d < own.size(); ++d) {
    fits = stretches_to(own[d], sizes.last(own.size())[d]);
  }
  if (fits) return;
  fail("{} is {}, which does not broadcast to {}", name, describe_shape(own),
       describe_shape(sizes));
}

}  // namespace opdock::shape
