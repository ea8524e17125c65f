#include "call.hpp"

#include <opdock/describe.hpp>
#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

namespace opdock::conformance {
namespace {

std::string describe_tensor(const Tensor& tensor) {
  std::ostringstream text;
  text << tensor;
  if (!tensor.defined()) return text.str();
  if (!tensor.is_contiguous()) text << ", strides " << describe_list(tensor.strides());
  if (tensor.storage_offset() != 0) text << ", offset " << tensor.storage_offset();
  if (tensor.is_constant()) text << ", constant";
  return text.str();
}

std::string describe_value(const ValueRef& value) {
  if (value.is_number()) return describe(value.scalar());
  switch (value.type()) {
    case Type::kTensor:
      return describe_tensor(value.tensor());
    case Type::kTensorList: {
      std::vector<std::string> items;
      for (const Tensor& item : value.tensors()) items.push_back(describe_tensor(item));
      return fmt::format("[{}]", fmt::join(items, "; "));
    }
    case Type::kIntList:
      return describe_list(value.ints());
    case Type::kString:
      return std::string(value.text());
    case Type::kDType:
      return std::string(name(value.dtype()));
    default:
      return std::string(name(value.type()));
  }
}

}  // namespace

std::vector<ValueRef> Call::refs() const {
  std::vector<ValueRef> result;
  result.reserve(args.size());
  for (const Value& arg : args) result.push_back(arg.ref());
  return result;
}

std::vector<Tensor> Call::run() const {
  std::vector<Tensor> results;
  for (const Value& result : op->call(refs())) results.push_back(result.tensor());
  return results;
}

size_t Call::position(std::string_view name) const {
  const ListRef<Argument> arguments = op->schema().arguments;
  const auto* found = std::ranges::find(arguments, name, &Argument::name);
  if (found == arguments.end()) {
    fail(ErrorCode::kInternal, "the tolerance's rule needs an argument \"{}\", and {} has none",
         name, op->name());
  }
  return static_cast<size_t>(found - arguments.begin());
}

Call Call::with_tensors(const std::function<Tensor(const Tensor&)>& change) const {
  Call changed = *this;
  for (Value& arg : changed.args) {
    const ValueRef value = arg.ref();
    if (value.type() == Type::kTensor) arg = change(value.tensor());
    if (value.type() != Type::kTensorList) continue;
    std::vector<Tensor> list;
    for (const Tensor& item : value.tensors()) list.push_back(item.defined() ? change(item) : item);
    arg = Value(TensorList(list));
  }
  return changed;
}

std::vector<std::string> Call::describe_arguments() const {
  std::vector<std::string> lines;
  lines.reserve(args.size());
  for (size_t i = 0; i < args.size(); ++i) {
    lines.push_back(
        fmt::format("{}: {}", op->schema().arguments[i].name, describe_value(args[i].ref())));
  }
  return lines;
}

}  // namespace opdock::conformance
