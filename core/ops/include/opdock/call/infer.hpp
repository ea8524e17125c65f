// From a shape rule's answer to fake results.
#pragma once

#include <opdock/call/output.hpp>
#include <opdock/operator.hpp>
#include <opdock/shape/pointwise.hpp>
#include <opdock/shape/symbolic.hpp>

namespace opdock::call {

inline Tensor make(const shape::Spec<shape::Symbolic>& spec) {
  return make_fake(spec.sizes, spec.strides, spec.dtype);
}

inline Tensor make(const Tensor& base, const shape::ViewSpec<shape::Symbolic>& spec) {
  return make_fake_view(base, spec.sizes, spec.strides, spec.offset);
}

inline Tensor make(const Tensor& base, const shape::DetachedSpec<shape::Symbolic>& spec) {
  return detach_as(make(base, spec.view), spec.dtype);
}

/// It sets `dtype` to the one that the kernel would compute in.
OPDOCK_API shape::Spec<shape::Symbolic> infer_pointwise(shape::Promotion promotion, Category least,
                                                        ListRef<shape::Symbolic> inputs,
                                                        DType& dtype);

}  // namespace opdock::call
