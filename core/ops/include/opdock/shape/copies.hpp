#pragma once

#include <opdock/shape/layout.hpp>

namespace opdock::shape {

template <class T>
Spec<T> copy(const T& self, Operand<T>& src, bool /*non_blocking*/) {
  require_expands_to("src", *src, self.sizes());
  Spec<T> spec(self.sizes(), self.dtype());
  follow_layout<T>(spec, &self);
  // A fill then converts its number once.
  if (always_equal(src->numel(), 1)) {
    src.cast(self.dtype());
  } else {
    spec.computes_in = spec.computes_in | src->dtype();
  }
  src.expand(self.sizes());
  return spec;
}

}  // namespace opdock::shape
