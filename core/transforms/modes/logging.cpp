#include <opdock/describe.hpp>
#include <opdock/fail.hpp>
#include <opdock/ir/printer.hpp>
#include <opdock/logging.hpp>
#include <opdock/map_tensors.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ostream>

namespace opdock {
namespace {

/// No two storages have one id, and two tensors that agree in all of this are the same view.
std::vector<int64_t> identity_of(const RawTensor& tensor) {
  std::vector<int64_t> identity{static_cast<int64_t>(tensor.abi().storage->id),
                                static_cast<int64_t>(tensor.dtype()), tensor.storage_offset()};
  identity.insert(identity.end(), tensor.sizes().begin(), tensor.sizes().end());
  identity.insert(identity.end(), tensor.strides().begin(), tensor.strides().end());
  return identity;
}

template <class TensorText>
std::string value_text(const ValueRef& value, const TensorText& tensor_text) {
  if (value.type() == Type::kTensor) return tensor_text(value.tensor());
  if (value.type() != Type::kTensorList) return ir::literal_text(value);
  std::vector<std::string> items;
  for (const Tensor& item : value.tensors()) items.push_back(value_text(item, tensor_text));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace

void CallLog::name(const Tensor& tensor, std::string_view name) {
  if (!tensor.defined()) fail("the tensor to name \"{}\" is None", name);
  const std::scoped_lock lock(mutex_);
  names_[tensor.impl()] = {identity_of(tensor), fmt::format("${}", name)};
}

void CallLog::record(const Operator& op, ListRef<ValueRef> args, std::span<const Value> results,
                     const std::function<void()>& call) {
  try {
    call();
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    write(call_text(op, args) + " failed");
    throw;
  }
  const std::scoped_lock lock(mutex_);
  const std::string text = call_text(op, args);
  const auto result_text = [&](const Tensor& result) {
    bool is_argument = false;
    for (const ValueRef& arg : args) {
      for_each_tensor(arg, [&](const Tensor& tensor) { is_argument |= tensor.is_same(result); });
    }
    // A new view may have the address and the identity of one that has ended.
    if (!is_argument) names_.erase(result.impl());
    return define(result);
  };
  std::vector<std::string> given;
  for (const Value& result : results.first(op.schema().results)) {
    given.push_back(value_text(result.ref(), result_text));
  }
  write(given.empty() ? text : fmt::format("{} = {}", fmt::join(given, ", "), text));
}

std::string CallLog::text() const {
  const std::scoped_lock lock(mutex_);
  return text_;
}

const std::string* CallLog::find(const Tensor& tensor) const {
  const auto found = names_.find(tensor.impl());
  const bool known = found != names_.end() && found->second.identity == identity_of(tensor);
  return known ? &found->second.text : nullptr;
}

std::string CallLog::define(const Tensor& tensor) {
  if (find(tensor) == nullptr) {
    names_[tensor.impl()] = {identity_of(tensor), fmt::format("${}", next_++)};
  }
  return fmt::format("{}: {}", names_[tensor.impl()].text, describe(tensor));
}

std::string CallLog::use(const Tensor& tensor) {
  if (tensor.is_wrapped_number()) return ir::literal_text(tensor);
  if (find(tensor) == nullptr) write(define(tensor) + " = input");
  return *find(tensor);
}

std::string CallLog::call_text(const Operator& op, ListRef<ValueRef> args) {
  std::vector<std::string> operands;
  for (const ValueRef& arg : args) {
    operands.push_back(value_text(arg, [&](const Tensor& t) { return use(t); }));
  }
  return ir::call_text(op, operands);
}

void CallLog::write(const std::string& line) {
  if (stream_ != nullptr) {
    *stream_ << line + '\n';
  } else {
    text_ += line + '\n';
  }
}

void LoggingMode::dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) {
  record(op, args, results, [&] { op.call(args, results); });
}

}  // namespace opdock
