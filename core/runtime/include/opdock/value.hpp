// The arguments and results of boxed calls.
#pragma once

#include <opdock/tensor.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace opdock {

/// The types of the schema language. A value never has kScalar: it has kBool, kInt, kFloat
/// or kSymInt. Only values have the last two, and only if they hold an expression.
enum class Type : uint8_t {
  kNone,
  kTensor,
  kTensorList,
  kBool,
  kInt,
  kFloat,
  kIntList,
  kString,
  kDType,
  kLayout,
  kDevice,
  kMemoryFormat,
  kScalar,
  kSymInt,
  kSymIntList,
};

/// The schema language's name for it.
constexpr std::string_view name(Type type) {
  constexpr std::string_view kNames[] = {
      "None",       "Tensor", "Tensor[]", "bool",         "int",    "float",  "int[]",   "str",
      "ScalarType", "Layout", "Device",   "MemoryFormat", "Scalar", "SymInt", "SymInt[]"};
  return kNames[static_cast<size_t>(type)];
}

/// A borrowed argument of any type. Making and copying one touches no reference count, so what it
/// refers to must outlive it. Each accessor requires its type.
class ValueRef {
 public:
  constexpr ValueRef() = default;
  constexpr ValueRef(std::nullopt_t /*none*/) {}
  ValueRef(const Tensor& tensor)
      : type_(tensor.defined() ? Type::kTensor : Type::kNone), as_{.tensors = &tensor} {}
  constexpr ValueRef(TensorList list)
      : type_(Type::kTensorList), size_(list.size()), as_{.tensors = list.data()} {}
  constexpr ValueRef(IntList list)
      : type_(Type::kIntList), size_(list.size()), as_{.ints = list.data()} {}
  constexpr ValueRef(std::string_view text)
      : type_(Type::kString), size_(text.size()), as_{.text = std::to_address(text.begin())} {}
  constexpr ValueRef(const char* text) : ValueRef(std::string_view(text)) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  constexpr ValueRef(T number) : ValueRef(Scalar(number)) {}
  constexpr ValueRef(const Scalar& number) {
    if (number.is_floating()) {
      type_ = Type::kFloat;
      as_ = {.f = number.to_double()};
      return;
    }
    type_ = number.is_bool() ? Type::kBool : Type::kInt;
    if (number.is_symbolic()) type_ = Type::kSymInt;
    as_.i = number.sym_int().bits();
  }
  constexpr ValueRef(SymInt size) : ValueRef(Scalar(size)) {}
  template <std::derived_from<ListRef<SymInt>> List>
  ValueRef(const List& list) : ValueRef(SymIntList(list).bits()) {
    if (SymIntList(list).is_symbolic()) type_ = Type::kSymIntList;
  }
  constexpr ValueRef(DType dtype) : type_(Type::kDType), as_{.i = static_cast<int64_t>(dtype)} {}
  constexpr ValueRef(Layout layout)
      : type_(Type::kLayout), as_{.i = static_cast<int64_t>(layout)} {}
  constexpr ValueRef(MemoryFormat format)
      : type_(Type::kMemoryFormat), as_{.i = static_cast<int64_t>(format)} {}
  constexpr ValueRef(Device device)
      : type_(Type::kDevice), as_{.i = std::bit_cast<uint32_t>(device)} {}
  template <class T>
  constexpr ValueRef(const std::optional<T>& value)
      : ValueRef(value ? ValueRef(*value) : ValueRef()) {}

  constexpr Type type() const { return type_; }
  constexpr bool is_none() const { return type_ == Type::kNone; }
  constexpr bool is_number() const {
    return (type_ >= Type::kBool && type_ <= Type::kFloat) || type_ == Type::kSymInt;
  }
  constexpr bool is_symbolic() const { return type_ >= Type::kSymInt; }

  const Tensor& tensor() const { return *as_.tensors; }
  constexpr TensorList tensors() const { return {as_.tensors, size_}; }
  constexpr IntList ints() const { return {as_.ints, size_}; }
  constexpr std::string_view text() const { return {as_.text, size_}; }
  constexpr int64_t integer() const { return as_.i; }
  constexpr bool flag() const { return as_.i != 0; }
  constexpr double real() const { return as_.f; }
  /// kInt or kSymInt.
  constexpr SymInt sym_int() const { return as_.i; }
  /// kIntList or kSymIntList.
  SymIntList sym_ints() const { return ints(); }
  /// Any number.
  constexpr Scalar scalar() const {
    if (type_ == Type::kSymInt) return sym_int();
    if (type_ == Type::kFloat) return as_.f;
    return type_ == Type::kBool ? Scalar(as_.i != 0) : Scalar(as_.i);
  }
  constexpr DType dtype() const { return static_cast<DType>(as_.i); }
  constexpr Layout layout() const { return static_cast<Layout>(as_.i); }
  constexpr MemoryFormat memory_format() const { return static_cast<MemoryFormat>(as_.i); }
  constexpr Device device() const { return std::bit_cast<Device>(static_cast<uint32_t>(as_.i)); }

 private:
  Type type_ = Type::kNone;
  size_t size_ = 0;
  union {
    int64_t i;
    double f;
    const Tensor* tensors;
    const int64_t* ints;
    const char* text;
  } as_{};
};

/// A value of any type that owns what it holds.
class Value {
 public:
  Value() = default;
  Value(Tensor tensor) : held_(std::move(tensor)) {}
  Value(std::vector<Tensor> tensors) : held_(std::move(tensors)) {}
  /// Copies a list or a string.
  OPDOCK_API explicit Value(const ValueRef& value);

  /// Valid until this value changes, moves or ends.
  ValueRef ref() const {
    const auto* held = std::get_if<Tensor>(&held_);
    return held != nullptr ? *held : other_ref();
  }

  /// Throws unless it holds a tensor.
  const Tensor& tensor() const {
    const auto* held = std::get_if<Tensor>(&held_);
    if (held == nullptr) fail_type(Type::kTensor);
    return *held;
  }
  /// The same, but it moves the tensor out.
  Tensor take_tensor() { return std::move(const_cast<Tensor&>(tensor())); }

  [[noreturn, gnu::cold]] OPDOCK_API void fail_type(Type wanted) const;

 private:
  OPDOCK_API ValueRef other_ref() const;

  /// The ValueRef is for the types that it holds whole.
  std::variant<ValueRef, Tensor, std::vector<Tensor>, std::vector<int64_t>, std::vector<SymInt>,
               std::string>
      held_;
};

}  // namespace opdock
