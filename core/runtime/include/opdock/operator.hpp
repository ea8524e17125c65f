#pragma once

#include <opdock/value.hpp>

#include <span>

namespace opdock {

class Operator;
struct OperatorTable;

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
  kWritten,  ///< the operator writes to this argument
};

struct Argument {
  std::string_view name;
  Type type;
  bool optional;
  Alias alias;
  bool has_default;
  ValueRef default_value;
  bool symbolic = false;  ///< a SymInt or a list of them
  /// The position of a bool argument that makes it written, whatever `alias` says, or -1.
  int8_t written_if = -1;
};

/// `given` with exactly the argument's type, or an error. `owner` keeps what that needs made.
OPDOCK_API ValueRef convert_argument(const Argument& argument, const ValueRef& given, Value& owner);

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
  /// The position of the argument that the result may share or, if that is written, is. Else -1.
  int8_t aliased = -1;
  bool whole = false;   ///< a composite that every key sees before it expands
  bool random = false;  ///< it draws from the generator, so a trace must not hold its pieces
  /// Empty if every result is a tensor.
  ListRef<Argument> other_results = {};
  std::string_view origin = {};  ///< "schemas/views.yaml:12"
  /// The plain operators that its decomposition may call itself, and the one of them, if any, that
  /// does most of the work. A variant has its operator's.
  ListRef<const Operator*> uses = {};
  const Operator* costliest = nullptr;
  bool pointwise = false;  ///< its kernel gets tensors of one shape, and no position matters
  bool host_only = false;  ///< it has no decomposition, so on a device it falls back
};

inline constexpr uint32_t kMaxOperators = 4096;
inline constexpr size_t kMaxArguments = 16;

/// An operator lives as long as the process. The generator defines each of its own in
/// `opdock::ops`, and `Library::def` makes others.
class Operator {
 public:
  /// A typed function, and the adapter that every operator of that type shares.
  using Typed = void (*)();
  using Boxed = void (*)(const Operator& op, ListRef<ValueRef> args, Value* results, Typed typed);

  /// The generated functions, all of one type. The last two may be null.
  struct Functions {
    Boxed adapter = nullptr;
    Typed call = nullptr;
    Typed decompose = nullptr;
    Typed infer = nullptr;
  };

  constexpr explicit Operator(const Schema& schema) : schema_(&schema) {}
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;

  const Schema& schema() const { return *schema_; }
  std::string_view name() const { return schema_->name; }
  /// A small number that no other operator has.
  uint32_t index() const { return index_; }
  bool is_generated() const { return functions_.call != nullptr; }
  /// kBackend, if any thread may need the table to reach the kernel or the decomposition.
  KeySet keys() const { return keys_.load(std::memory_order_relaxed); }

  /// The boxed call. Arguments come in the schema's order, and missing ones at the end take their
  /// defaults. A number serves for a tensor, and an int for a float or a list. `results` must have
  /// room for `schema().results` values.
  void call(ListRef<ValueRef> args, std::span<Value> results) const {
    require_room(results);
    functions_.adapter(*this, args, results.data(), functions_.call);
  }
  OPDOCK_API std::vector<Value> call(ListRef<ValueRef> args) const;

  /// The schema's decomposition, or a kernel at kComposite.
  OPDOCK_API bool has_decomposition() const;
  /// Runs it in place of the operator. It changes no key.
  OPDOCK_API void decompose(ListRef<ValueRef> args, std::span<Value> results) const;

  /// True for a generated view or kernel, but not for its variants.
  bool has_shape_rule() const { return functions_.infer != nullptr; }
  /// Checks the call as the real one does, and gives fake results.
  OPDOCK_API void infer(ListRef<ValueRef> args, std::span<Value> results) const;

  /// The adapter's way out when the arguments are not exactly the schema's: it completes and
  /// converts them and calls again, or throws.
  OPDOCK_API void convert_and_call(ListRef<ValueRef> args, Value* results, Typed typed) const;

  /// Makes the operator callable and known by name. A backend has kernels only for the operators
  /// that were defined before it opened.
  OPDOCK_API void define(const Functions& functions);

  void require_room(std::span<Value> results) const {
    if (results.size() < schema_->results) fail_results(results.size());
  }

 private:
  friend struct OperatorTable;

  [[noreturn, gnu::cold]] OPDOCK_API void fail_results(size_t room) const;

  const Schema* schema_;
  uint32_t index_ = 0;
  mutable std::atomic<KeySet> keys_{};
  Functions functions_ = {nullptr, nullptr, nullptr, nullptr};
  OperatorTable* table_ = nullptr;
};

/// The operator itself, unless it is an in-place or `out=` variant.
inline const Operator& plain_operator(const Operator& op) {
  return *(op.schema().variant_of != nullptr ? op.schema().variant_of : &op);
}

/// Whether a call, with all of its arguments, writes to the one at `position`.
inline bool writes(const Operator& op, ListRef<ValueRef> args, size_t position) {
  const Argument& argument = op.schema().arguments[position];
  return argument.alias == Alias::kWritten ||
         (argument.written_if >= 0 && args[static_cast<size_t>(argument.written_if)].flag());
}

/// A call's arguments, with the missing ones filled in and exactly the schema's types. It borrows
/// those that it is given, and throws if they do not fit.
class CompleteArguments {
 public:
  OPDOCK_API CompleteArguments(const Operator& op, ListRef<ValueRef> given);
  CompleteArguments(const CompleteArguments&) = delete;
  CompleteArguments& operator=(const CompleteArguments&) = delete;

  const ValueRef* data() const { return list_.data(); }
  size_t size() const { return list_.size(); }

 private:
  ListRef<ValueRef> list_;
  std::vector<ValueRef> converted_;
  std::vector<Value> owners_;
};

/// The call of the plain operator that an in-place or `out=` call computes.
struct PlainCall {
  const Operator* op;
  const Tensor* destination;
  ValueRef values[kMaxArguments];

  ListRef<ValueRef> args() const { return {values, op->schema().arguments.size()}; }
};

/// For an operator that has `variant_of`, with all of its arguments.
OPDOCK_API PlainCall plain_call(const Operator& op, ListRef<ValueRef> args);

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
