// Running a plugin's decomposition in place of its operator.
#include <opdock/call/infer.hpp>
#include <opdock/ir/layout.hpp>
#include <opdock/map_tensors.hpp>
#include <opdock/ops.hpp>

#include "custom_operator.hpp"
#include "evaluate.hpp"

namespace opdock::custom {
namespace {

Tensor converted(const Tensor& tensor, DType dtype) {
  return tensor.dtype() == dtype ? tensor : _to_copy(tensor, dtype);
}

/// The caller may write to a result.
Tensor apart_from(ListRef<ValueRef> others, const Tensor& result) {
  bool shares = false;
  for (const ValueRef& other : others) {
    for_each_tensor(other, [&](const Tensor& tensor) { shares |= tensor.shares_storage(result); });
  }
  return shares ? clone(result) : result;
}

/// Evaluates the term with `change(position, tensor)` in place of each tensor argument.
template <class Change>
std::vector<Tensor> evaluate_with(const codegen::Term& term, ListRef<ValueRef> args,
                                  const Change& change) {
  std::vector<Value> owners;
  std::vector<ValueRef> changed;
  owners.reserve(args.size());  // so that none moves
  for (size_t i = 0; i < args.size(); ++i) {
    owners.push_back(map_tensors(args[i], [&](const Tensor& tensor) { return change(i, tensor); }));
    changed.push_back(owners.back().ref());
  }
  std::vector<Tensor> results = evaluate_tensors(term, changed);
  for (const Tensor& result : results) {
    if (!result.defined()) fail("its decomposition gives None for a result");
  }
  return results;
}

/// The inputs are promoted first, as a kernel's are.
Tensor expand_pointwise(const codegen::PluginEntry& source, ListRef<ValueRef> args,
                        const Promise& promise) {
  const bool by_definition = !source.entry.decompose;
  const bool on_integers = by_definition && !is_floating(promise.computes_in);
  DType working = is_half(promise.computes_in) ? kFloat32 : promise.computes_in;
  if (on_integers) working = kInt64;
  const bool keeps_mask = !by_definition && promotion_of(source.entry) == shape::Promotion::kSelect;
  const Tensor result = evaluate_with(on_integers ? *source.on_integers : *source.decomposition,
                                      args, [&](size_t position, const Tensor& tensor) {
                                        const bool kept = keeps_mask && position == 0;
                                        return kept ? tensor : converted(tensor, working);
                                      })[0];
  // It may not have used every input.
  const SymIntList sizes(ListRef<SymInt>(promise.results[0].sizes));
  return converted(result.sym_sizes() == sizes ? result : clone(expand(result, sizes)),
                   promise.results[0].dtype);
}

/// An operator that rounds computes half types in float32, and so rounds to them once.
std::vector<Tensor> expand_shaped(const codegen::PluginEntry& source, ListRef<ValueRef> args,
                                  const Promise& promise) {
  const std::optional<codegen::Tolerance>& tolerance = source.entry.tolerance;
  const bool widens = is_half(promise.computes_in) && tolerance && tolerance->ulp > 0;
  std::vector<Tensor> results =
      evaluate_with(*source.decomposition, args, [&](size_t /*position*/, const Tensor& tensor) {
        return widens && is_half(tensor.dtype()) ? converted(tensor, kFloat32) : tensor;
      });
  for (size_t i = 0; i < results.size(); ++i) {
    const DType dtype = promise.results[i].dtype;
    if (is_floating(dtype) && is_floating(results[i].dtype())) {
      results[i] = converted(results[i], dtype);
    }
  }
  return results;
}

Tensor as_promised(const Tensor& result, const shape::Spec<shape::Symbolic>& spec) {
  const Tensor promised = call::make(spec);
  if (result.dtype() != promised.dtype() || result.sym_sizes() != promised.sym_sizes()) {
    fail("its decomposition gives {} and its shape rule {}; correct the schema", describe(result),
         describe(promised));
  }
  return ir::with_layout(result, ir::meta_of(promised), false);
}

}  // namespace

std::vector<Tensor> expand_call(const CustomOperator& op, ListRef<ValueRef> args) {
  const codegen::PluginEntry& source = op.source;
  std::vector<Tensor> results;
  if (source.entry.shape) {
    const Promise promise = apply_shape_rule(op, args);
    results = source.entry.is_pointwise() ? std::vector{expand_pointwise(source, args, promise)}
                                          : expand_shaped(source, args, promise);
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = as_promised(results[i], promise.results[i]);
    }
  } else {
    results = evaluate_with(*source.decomposition, args,
                            [](size_t /*position*/, const Tensor& tensor) { return tensor; });
  }
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = apart_from({TensorList(results.data(), i)}, apart_from(args, results[i]));
  }
  return results;
}

}  // namespace opdock::custom
