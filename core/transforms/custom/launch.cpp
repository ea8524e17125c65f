// From a boxed call of a plugin's operator to its kernel's C arguments.
#include <opdock/call/launch.hpp>
#include <opdock/call/pointwise.hpp>

#include <list>

#include "custom_operator.hpp"

namespace opdock::custom {
namespace {

using call::detail::box;
using Results = std::optional<std::vector<Tensor>>;

OpdockValue c_argument(const Parameter& parameter, const ValueRef& value) {
  if (parameter.type == Type::kString) return box(choice_of(parameter, value));
  if (parameter.type == Type::kIntList) {
    const IntList list = value.is_none() ? IntList() : value.ints();
    return box(OpdockInts{list.data(), std::ssize(list)});
  }
  if (value.is_none()) return {OPDOCK_NONE, {0}};
  if (parameter.type == Type::kTensor) return box(call::to_c(value.tensor()));
  if (parameter.type == Type::kTensorList) return box(call::to_c(value.tensors()));
  return box(value.scalar().abi());
}

class KernelCall {
 public:
  KernelCall(const CustomOperator& op, ListRef<ValueRef> args) : op_(op) {
    for (size_t i = 0; i < args.size(); ++i) {
      const Parameter& parameter = op.source.entry.signature.parameters[i];
      if (!parameter.omitted) values_.push_back(c_argument(parameter, args[i]));
    }
  }

  void set_input(size_t position, const OpdockTensor* input) { values_[position] = box(input); }

  void add_output(const OpdockTensor* output) {
    values_.push_back(box(output));
    has_work_ = has_work_ || output->numel > 0;
  }

  /// False if the call should be decomposed.
  bool run(DType dtype) {
    call::require_dtypes(op_, dtype);
    const auto typed = [](const void* context, OpdockTypedKernel kernel, OpdockCall* call) {
      const auto& self = *static_cast<const KernelCall*>(context);
      return self.op_.caller(kernel, call, self.values_.data());
    };
    return !has_work_ || call::detail::launch_boxed(op_, dtype, values_, {typed, this});
  }

 private:
  const CustomOperator& op_;
  std::vector<OpdockValue> values_;
  bool has_work_ = false;
};

template <size_t... I>
Results launch_pointwise(const CustomOperator& op, ListRef<ValueRef> args, const Tensor* into) {
  const codegen::Entry& entry = op.source.entry;
  KernelCall kernel(op, args);
  call::Pointwise::Input inputs[] = {args[I].tensor()...};
  const shape::Promotion promotion = promotion_of(entry);
  // The schema's reader refuses a mask with nothing to select from.
  if (sizeof...(I) == 1 && promotion == shape::Promotion::kSelect) __builtin_unreachable();
  call::Pointwise output(op, promotion, least_category(entry, args), into, inputs);
  (kernel.set_input(I, inputs[I].abi()), ...);
  kernel.add_output(output.abi());
  if (!kernel.run(output.dtype())) return std::nullopt;
  return std::vector{output.finish()};
}

Results launch_shaped(const CustomOperator& op, ListRef<ValueRef> args, const Tensor* into) {
  const Promise promise = apply_shape_rule(op, args);
  std::vector<Tensor> inputs;
  for (const ValueRef& arg : args) {
    if (arg.type() == Type::kTensor) inputs.push_back(arg.tensor());
    if (arg.type() != Type::kTensorList) continue;
    inputs.insert(inputs.end(), arg.tensors().begin(), arg.tensors().end());
  }
  KernelCall kernel(op, args);
  std::list<call::Output> outputs;
  for (const shape::Spec<shape::Symbolic>& result : promise.results) {
    // No argument is symbolic, so no size is.
    const SymIntList sizes(ListRef<SymInt>(result.sizes));
    const shape::Spec<RawTensor> spec(sizes.bits(), result.dtype);
    kernel.add_output(outputs.emplace_back(into, spec, TensorList(inputs)).abi());
  }
  if (!kernel.run(promise.computes_in)) return std::nullopt;
  std::vector<Tensor> results;
  for (call::Output& output : outputs) results.push_back(output.finish());
  return results;
}

}  // namespace

Results launch_call(const CustomOperator& op, ListRef<ValueRef> args, const Tensor* into) {
  if (!op.source.entry.is_pointwise()) return launch_shaped(op, args, into);
  const auto has_tensor = [&](size_t i) {
    return i < args.size() && args[i].type() == Type::kTensor;
  };
  if (has_tensor(2)) return launch_pointwise<0, 1, 2>(op, args, into);
  return has_tensor(1) ? launch_pointwise<0, 1>(op, args, into)
                       : launch_pointwise<0>(op, args, into);
}

}  // namespace opdock::custom
