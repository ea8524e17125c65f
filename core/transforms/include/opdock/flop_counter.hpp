#pragma once

#include <opdock/mode.hpp>

#include <functional>
#include <map>
#include <mutex>

namespace opdock {

/// Counts the floating-point operations of matrix products, convolutions and attention, forward and
/// backward: two for each multiply-add. It reads only sizes, and so works on fake tensors.
class OPDOCK_API FlopCounter : public Mode {
 public:
  /// The operations of a call that succeeded.
  using Formula = std::function<int64_t(ListRef<ValueRef> args, std::span<const Value> results)>;

  FlopCounter();

  /// Adds or replaces an operator's formula, which also serves its in-place and `out=` variants.
  /// Call it before the counter is entered.
  void define(const Operator& op, Formula formula);

  void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override;

  int64_t total() const;
  /// By name. A variant counts under its plain operator.
  std::map<std::string, int64_t> by_operator() const;

 private:
  std::map<const Operator*, Formula> formulas_;
  mutable std::mutex mutex_;
  std::map<std::string, int64_t> counts_;
  int64_t total_ = 0;
};

}  // namespace opdock
