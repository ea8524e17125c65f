#pragma once

#include <opdock/value.hpp>

#include <span>

namespace opdock {

class Operator;

enum class OpKind : uint8_t {
  kView,       ///< a metadata rule in the core, with no kernel
  kPrimitive,  ///< a kernel that a backend needs in order to run with no fallback
  kKernel,     ///< a kernel that a backend may have
  kComposite,  ///< a decomposition into other operators
};

constexpr std::string_view name(OpKind kind) {
  constexpr std::string_view kNames[] = {"view", "primitive", "kernel", "composite"};
  return kNames[static_cast<size_t>(kind)];
}

enum class Alias : uint8_t {
  kNone,
  kShared,   ///< the result may share this argument's storage
  kWritten,  ///< the operator writes to this argument, and returns it
};

struct Argument {
  std::string_view name;
  Type type;
  bool optional;
  Alias alias;
  bool has_default;
  ValueRef default_value;
};

/// `given` with exactly the argument's type, or an error. `owner` keeps what that needs made.
OPDOCK_API ValueRef convert_argument(const Argument& argument, const ValueRef& given, Value& owner);

/// What the generator knows of an operator.
struct Schema {
  std::string_view name;       ///< "aten::add.Tensor"
  std::string_view signature;  ///< in ATen's notation, with the name
  OpKind kind;
  ListRef<Argument> arguments;
  size_t results;
  /// For an in-place or `out=` variant, the operator whose kernel or decomposition it runs.
  const Operator* variant_of;
  /// The dtypes that its kernel may compute in, and the kernel's C parameters. Both are empty if a
  /// plugin can have no kernel for it.
  DTypeSet dtypes;
  std::string_view kernel_signature;
  uint64_t kernel_hash;
};

/// An operator lives as long as the process. The generator defines each in `opdock::ops`.
class Operator {
 public:
  /// The operator's typed function, and the adapter that every operator of that type shares.
  using Typed = void (*)();
  using Boxed = void (*)(const Operator& op, ListRef<ValueRef> args, Value* results);

  constexpr explicit Operator(const Schema& schema) : schema_(&schema) {}
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;

  const Schema& schema() const { return *schema_; }
  std::string_view name() const { return schema_->name; }
  /// A small number that no other operator has.
  uint32_t index() const { return index_; }
  Typed typed() const { return typed_; }

  /// The boxed call. Arguments come in the schema's order, and missing ones at the end take their
  /// defaults. A number serves for a tensor, and an int for a float or a list. `results` must have
  /// room for `schema().results` values.
  void call(ListRef<ValueRef> args, std::span<Value> results) const {
    if (results.size() < schema_->results) fail_results(results.size());
    boxed_(*this, args, results.data());
  }
  OPDOCK_API std::vector<Value> call(ListRef<ValueRef> args) const;

  /// The adapter's way out when the arguments are not exactly the schema's: it completes and
  /// converts them and calls again, or throws.
  OPDOCK_API void convert_and_call(ListRef<ValueRef> args, Value* results) const;

  /// Makes the operator callable and known by name. A backend has kernels only for the operators
  /// that were defined before it opened.
  OPDOCK_API void define(Typed function, Boxed adapter);

 private:
  [[noreturn, gnu::cold]] OPDOCK_API void fail_results(size_t room) const;

  const Schema* schema_;
  Typed typed_ = nullptr;
  Boxed boxed_ = nullptr;
  uint32_t index_ = 0;
};

inline constexpr uint32_t kMaxOperators = 4096;
inline constexpr size_t kMaxArguments = 16;

/// By full name, such as "aten::add.Tensor" or "aten::relu". Null if there is none.
OPDOCK_API const Operator* find_operator(std::string_view name);

/// Sorted by name.
OPDOCK_API std::vector<const Operator*> all_operators();

/// The operators that a user means by `pattern`: a name or a glob, in any letter case, with or
/// without its namespace and its overload.
OPDOCK_API std::vector<const Operator*> match_operators(std::string_view pattern);

/// The same, but no match is an error that suggests a name.
OPDOCK_API std::vector<const Operator*> require_operators(std::string_view pattern);

}  // namespace opdock
