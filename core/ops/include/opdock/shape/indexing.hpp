#pragma once

#include <opdock/shape/spec.hpp>

namespace opdock::shape {

template <class T>
void adapt_index(const char* name, Operand<T>& index) {
  if (index->dtype() != kInt64 && index->dtype() != kInt32) {
    fail("{} is {}; it must be int64 or int32", name, index->dtype());
  }
  index.cast(kInt64);
}

template <class T>
Spec<T> embedding(const T& weight, Operand<T>& indices, const IntOf<T>& /*padding_idx*/,
                  bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  require_rank("weight", weight, 2, 2);
  adapt_index("indices", indices);
  Spec<T> spec(indices->sizes(), weight.dtype());
  spec.sizes.push_back(weight.sizes()[1]);
  return spec;
}

/// A tensor with no dimensions counts as a vector of one element.
template <class T>
ListOf<T> sizes_or_one(const T& tensor) {
  static const IntOf<T> one = 1;
  return tensor.dim() > 0 ? tensor.sizes() : ListOf<T>(one);
}

/// The index has the tensor's rank, and is no larger except in dimension `free`, if there is one.
template <class T>
void require_index_within(const char* name, const T& tensor, const T& index,
                          std::optional<size_t> free) {
  const ListOf<T> own = sizes_or_one(tensor);
  const ListOf<T> wanted = sizes_or_one(index);
  bool fits = own.size() == wanted.size();
  for (size_t d = 0; fits && d < own.size(); ++d) fits = d == free || wanted[d] <= own[d];
  // No kernel would see these indices if the result is empty too.
  if (fits && free && own[*free] == 0 && index.numel() != 0) {
    fail(ErrorCode::kOutOfRange, "dimension {} is empty, so no index is valid", *free);
  }
  if (fits || index.numel() == 0) return;
  fail("{} is {} and index is {}; index must have the same rank, and be no larger{}", name,
       describe_shape(tensor.sizes()), describe_shape(index.sizes()),
       free ? " except in dimension " + std::to_string(*free) : "");
}

template <class T>
Spec<T> gather(Operand<T>& self, int64_t& dim, Operand<T>& index, bool /*sparse_grad*/) {
  const size_t along = wrap_dim(dim, self->dim());
  dim = static_cast<int64_t>(along);
  adapt_index("index", index);
  require_index_within("self", *self, *index, along);
  self.expand(sizes_or_one(*self));
  return {index->sizes(), self->dtype()};
}

template <class T>
Spec<T> index_select(Operand<T>& self, int64_t& dim, Operand<T>& index) {
  const size_t along = wrap_dim(dim, self->dim());
  dim = static_cast<int64_t>(along);
  adapt_index("index", index);
  require_rank("index", *index, 0, 1);
  const IntOf<T> count = index->numel();
  if (sizes_or_one(*self)[along] == 0 && count != 0) {
    fail(ErrorCode::kOutOfRange, "dimension {} is empty, so no index is valid", dim);
  }
  Spec<T> spec(self->sizes(), self->dtype());
  if (self->dim() > 0) {
    spec.sizes[along] = count;
  } else if (count != 1) {
    fail("index has {} elements; it must have 1, since self has no dimensions", count);
  }
  self.expand(sizes_or_one(*self));
  index.expand(sizes_or_one(*index));
  return spec;
}

/// What the scatters share. `self` and `src` reach the kernel as `computes_in`.
template <class T>
Spec<T> scatter_as(DType computes_in, Operand<T>& self, int64_t& dim, Operand<T>& index,
                   Operand<T>& src) {
  const size_t along = wrap_dim(dim, self->dim());
  dim = static_cast<int64_t>(along);
  adapt_index("index", index);
  require_same_dtype("self", *self, "src", *src);
  require_index_within("self", *self, *index, along);
  require_index_within("src", *src, *index, std::nullopt);
  Spec<T> spec(self->sizes(), self->dtype());
  spec.via_float32 = computes_in != spec.dtype;
  spec.computes_in = computes_in;
  self.cast(computes_in);
  src.cast(computes_in);
  index.expand(sizes_or_one(*index));
  src.expand(sizes_or_one(*src));
  return spec;
}

template <class T>
Spec<T> scatter(Operand<T>& self, int64_t& dim, Operand<T>& index, Operand<T>& src) {
  Spec<T> spec = scatter_as(self->dtype(), self, dim, index, src);
  spec.may_be_self = true;
  return spec;
}

template <class T>
Spec<T> scatter_add(Operand<T>& self, int64_t& dim, Operand<T>& index, Operand<T>& src) {
  return scatter_as(is_half(self->dtype()) ? kFloat32 : self->dtype(), self, dim, index, src);
}

template <class T>
Spec<T> scatter_reduce(Operand<T>& self, int64_t& dim, Operand<T>& index, Operand<T>& src,
                       std::string_view reduce, bool /*include_self*/) {
  if (reduce == "mean" && self->dtype() == kBool) fail("bools have no mean; convert them first");
  return scatter_add(self, dim, index, src);
}

template <class T>
Spec<T> index(const T& self, OperandList<T>& indices) {
  if (indices.size() > self.sizes().size()) {
    fail(ErrorCode::kOutOfRange, "{} indices are too many for self, which is {}", indices.size(),
         describe_shape(self.sizes()));
  }
  DimsOf<T> common;
  uint32_t indexed = 0;
  for (size_t d = 0; d < indices.size(); ++d) {
    Operand<T>& index = indices[d];
    if (!index->defined()) continue;
    if (index->dtype() == kBool || index->dtype() == kUInt8) {
      fail(ErrorCode::kUnsupported,
           "a mask as an index is not supported; use where or masked_fill");
    }
    adapt_index("an index", index);
    if (!broadcast_into(common, index->sizes())) {
      fail("index {} is {}, which does not broadcast with those before it", d,
           describe_shape(index->sizes()));
    }
    indexed |= 1U << d;
  }
  if (indexed == 0) fail("every index is None; give at least one");

  // The indices' dimensions replace those that they index if these are adjacent, or else go first.
  const auto first = static_cast<size_t>(std::countr_zero(indexed));
  const size_t place = std::has_single_bit((indexed >> first) + 1) ? first : 0;
  Spec<T> spec(self.dtype());
  for (size_t d = 0; d < self.sizes().size(); ++d) {
    if (d == place) spec.sizes.append(common);
    if (((indexed >> d) & 1U) != 0) {
      indices[d].expand(common);
    } else {
      spec.sizes.push_back(self.sizes()[d]);
    }
  }
  return spec;
}

}  // namespace opdock::shape
