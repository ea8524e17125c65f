#include <opdock/call/infer.hpp>
#include <opdock/call/pointwise.hpp>

namespace opdock::call {

shape::Spec<shape::Symbolic> infer_pointwise(shape::Promotion promotion, Category least,
                                             ListRef<shape::Symbolic> inputs, DType& dtype) {
  const shape::Symbolic* tensors[Pointwise::kMostInputs] = {};
  for (size_t i = 0; i < inputs.size(); ++i) tensors[i] = &inputs[i];
  const ListRef<const shape::Symbolic*> given(tensors, inputs.size());
  dtype = shape::compute_type(promotion, least, given);
  return shape::pointwise(promotion, dtype, given);
}

}  // namespace opdock::call
