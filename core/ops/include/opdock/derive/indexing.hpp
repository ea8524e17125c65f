// Each gives zeros of the indexed tensor's sizes, plus `grad` wherever an element was read.
#pragma once

#include <opdock/ops.hpp>

namespace opdock::derive {

/// It is dense, even where ATen's would be sparse.
Tensor embedding(const Tensor& grad, const Tensor& indices, SymIntList sizes, SymInt padding_idx,
                 bool scale_grad_by_freq);
Tensor index(const Tensor& grad, SymIntList sizes, TensorList indices);
Tensor index_select(const Tensor& grad, SymIntList sizes, int64_t dim, const Tensor& index);

/// `grad` gathered, with zeros for the elements of `src` that `index` does not cover.
Tensor scatter_add_src(const Tensor& grad, int64_t dim, const Tensor& index, SymIntList sizes);

/// For `self` and `src`. Elements that tie for the greatest or the least share the gradient evenly.
std::tuple<Tensor, Tensor> scatter_reduce(const Tensor& grad, const Tensor& self, int64_t dim,
                                          const Tensor& index, const Tensor& src,
                                          std::string_view reduce, bool include_self,
                                          IntList wanted);

}  // namespace opdock::derive
