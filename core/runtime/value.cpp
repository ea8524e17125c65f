#include <opdock/fail.hpp>
#include <opdock/value.hpp>

namespace opdock {

Value::Value(const ValueRef& value) {
  switch (value.type()) {
    case Type::kTensor:
      held_ = value.tensor();
      break;
    case Type::kTensorList:
      held_ = std::vector(value.tensors().begin(), value.tensors().end());
      break;
    case Type::kIntList:
      held_ = std::vector(value.ints().begin(), value.ints().end());
      break;
    case Type::kSymIntList:
      held_ = std::vector(value.sym_ints().begin(), value.sym_ints().end());
      break;
    case Type::kString:
      held_ = std::string(value.text());
      break;
    default:
      held_ = value;
  }
}

ValueRef Value::other_ref() const {
  if (const auto* list = std::get_if<std::vector<Tensor>>(&held_)) return TensorList(*list);
  if (const auto* list = std::get_if<std::vector<int64_t>>(&held_)) return IntList(*list);
  if (const auto* list = std::get_if<std::vector<SymInt>>(&held_)) return SymIntList(*list);
  if (const auto* text = std::get_if<std::string>(&held_)) return std::string_view(*text);
  return std::get<ValueRef>(held_);
}

void Value::fail_type(Type wanted) const {
  fail("the value is {}, not {}", name(ref().type()), name(wanted));
}

}  // namespace opdock
