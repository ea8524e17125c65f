#include "call_device.hpp"

#include <opdock/device.hpp>
#include <opdock/fail.hpp>

#include <algorithm>

namespace opdock {
namespace {

struct Placed {
  const Tensor* tensor = nullptr;
  std::string_view name = {};
};

[[noreturn, gnu::cold]] void fail_mixed(Placed a, Placed b) {
  const std::string first = describe(a.tensor->device());
  const std::string second = describe(b.tensor->device());
  fail("{} is on {} and {} is on {}{}; move one with `to`", a.name, first, b.name, second,
       first == second ? " of a backend that was opened with other options" : "");
}

/// The operators that copy are those that can be told not to block.
bool copies_across(const Schema& schema) {
  return std::ranges::find(schema.arguments, "non_blocking", &Argument::name) !=
         schema.arguments.end();
}

}  // namespace

Device device_of_call(const Operator& op, ListRef<ValueRef> args) {
  const Schema& schema = op.schema();
  Placed first;      // that is no plain number
  Placed on_device;  // the first that is
  Placed other;      // one that may not be mixed with that
  bool other_comes_first = false;
  for (size_t i = 0; i < args.size(); ++i) {
    const ValueRef& arg = args[i];
    if (arg.type() == Type::kDevice) return arg.device();
    if (arg.type() != Type::kTensor && arg.type() != Type::kTensorList) continue;
    const std::string_view name = schema.arguments[i].name;
    const TensorList tensors =
        arg.type() == Type::kTensor ? TensorList(&arg.tensor(), 1) : arg.tensors();
    for (const Tensor& tensor : tensors) {
      if (!tensor.defined() || tensor.is_wrapped_number()) continue;
      if (first.tensor == nullptr) first = {&tensor, name};
      bool clashes = false;
      if (tensor.is_on_host()) {
        const bool travels = tensor.dim() == 0 || name == "index" || name == "indices";
        clashes = !thread_state.in_decomposition && (!travels || writes(op, args, i));
      } else if (on_device.tensor == nullptr) {
        on_device = {&tensor, name};
        other_comes_first = other.tensor != nullptr;
      } else {
        clashes = tensor.device() != on_device.tensor->device();
      }
      if (clashes && other.tensor == nullptr) other = {&tensor, name};
    }
  }
  if (first.tensor == nullptr) return default_device();
  if (on_device.tensor == nullptr) return kHost;
  const bool uniform = other.tensor == nullptr && first.tensor == on_device.tensor;
  if (!uniform && (schema.kind == OpKind::kView || copies_across(schema))) {
    return first.tensor->device();
  }
  if (other.tensor == nullptr) return on_device.tensor->device();
  if (other_comes_first) fail_mixed(other, on_device);
  fail_mixed(on_device, other);
}

}  // namespace opdock
