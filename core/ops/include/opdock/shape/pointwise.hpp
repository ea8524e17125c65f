#pragma once

#include <opdock/numbers.hpp>
#include <opdock/shape/layout.hpp>

#include <algorithm>

namespace opdock::shape {

enum class Promotion : uint8_t {
  kCommon,   ///< `pointwise`: the inputs' common dtype
  kFloat,    ///< `pointwise_float`: the same, but float32 for integers and bools
  kCompare,  ///< `pointwise_compare`: computes in the common dtype, and gives bool
  kSelect,   ///< `pointwise_select`: the first input is a bool mask, and takes no part
};

/// ATen's rule. Tensors with dimensions decide. Those with none, and after them plain numbers,
/// count only if their category is greater.
template <class T>
DType result_type(ListRef<const T*> inputs) {
  DType result = kBool;
  DType scalars = kBool;
  Category numbers = Category::kBool;
  for (const T* input : inputs) {
    if (input->dim() > 0) {
      result = promote_types(result, input->dtype());
    } else if (input->is_wrapped_number()) {
      numbers = std::max(numbers, category(input->dtype()));
    } else {
      scalars = promote_types(scalars, input->dtype());
    }
  }
  if (category(scalars) > category(result)) result = scalars;
  return numbers > category(result) ? default_dtype(numbers) : result;
}

/// The dtype that a pointwise call computes in. `least` comes from its Scalar arguments.
template <class T>
DType compute_type(Promotion promotion, Category least, ListRef<const T*> inputs) {
  if (promotion == Promotion::kSelect) {
    if (inputs[0]->dtype() != kBool) {
      fail("the condition is {}; it must be bool", inputs[0]->dtype());
    }
    inputs = inputs.last(inputs.size() - 1);
  }
  if (promotion == Promotion::kFloat) least = Category::kFloating;
  const DType common = result_type(inputs);
  const DType dtype = category(common) < least ? default_dtype(least) : common;
  if (promotion == Promotion::kSelect && !is_floating(dtype)) {
    for (const T* input : inputs) {
      if (input->is_wrapped_number()) representable(wrapped_value(*input), dtype);
    }
  }
  return dtype;
}

template <class T>
Spec<T> pointwise(Promotion promotion, DType computes_in, ListRef<const T*> inputs) {
  Spec<T> spec(inputs[0]->sizes(), promotion == Promotion::kCompare ? kBool : computes_in);
  spec.computes_in = computes_in;
  for (size_t i = 1; i < inputs.size(); ++i) {
    if (broadcast_into(spec.sizes, inputs[i]->sizes())) continue;
    size_t clash = 0;
    for (DimsOf<T> own(inputs[i]->sizes()); broadcast_into(own, inputs[clash]->sizes());) ++clash;
    fail("{} and {} do not broadcast; from the last dimension, sizes must match or be 1",
         describe_shape(inputs[clash]->sizes()), describe_shape(inputs[i]->sizes()));
  }
  follow_layout(spec, inputs);
  return spec;
}

// What a schema's `check` can name. Each gets the dtype that the call computes in, and then the
// arguments that are not tensors.

inline void check_alpha(DType dtype, const Scalar& alpha) {
  if (alpha.is_floating() && !is_floating(dtype)) {
    fail("alpha is {}, and {} tensors need a whole number", describe(alpha), dtype);
  }
  if (alpha.is_bool() && dtype != kBool) fail("a bool alpha is only for bool tensors");
  if (!is_floating(dtype) && alpha.sym_int().bits() != 1) representable(alpha, dtype);
}

/// As in ATen, half types compare in float32.
inline void check_threshold(DType dtype, Scalar& threshold) {
  if (!threshold.is_symbolic()) threshold = threshold.rounded_to(promote_types(dtype, kFloat32));
}

/// Fills in a missing bound with one that no element passes.
OPDOCK_API void check_bounds(DType dtype, std::optional<Scalar>& min, std::optional<Scalar>& max);

}  // namespace opdock::shape
