#pragma once

#include <opdock/operator.hpp>

#include <functional>
#include <unordered_map>

namespace opdock {

/// Which operators to replace by calls of others, and how.
class OPDOCK_API DecompositionTable {
 public:
  /// Fills `results` through other operators. Returning false keeps the original for this call.
  using Function =
      std::function<bool(const Operator& op, ListRef<ValueRef> args, std::span<Value> results)>;

  /// The schemas' own decompositions of the operators that these names or globs match.
  static DecompositionTable from_schemas(ListRef<std::string_view> patterns);

  /// Replaces any earlier entry. It serves the operator's in-place and `out=` variants too.
  DecompositionTable& add(const Operator& op, Function function);
  /// The same, for a function that returns the only result, or None to keep the original.
  DecompositionTable& add(const Operator& op, std::function<Tensor(ListRef<ValueRef>)> function);
  /// Adds the schemas' decompositions. It is an error if no operator that matches has one. Random
  /// operators have none, because theirs would fix the numbers.
  DecompositionTable& add_from_schemas(std::string_view pattern);
  DecompositionTable& remove(std::string_view pattern);

  bool empty() const { return entries_.empty(); }
  bool contains(const Operator& op) const { return find(op) != nullptr; }

  /// Runs the operator's entry. False if it has none, or if the entry keeps the original. New
  /// results must have the dtypes and sizes that the shape rule gives, and get its strides.
  bool apply(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) const;

 private:
  const Function* find(const Operator& op) const;

  std::unordered_map<const Operator*, Function> entries_;
};

}  // namespace opdock
