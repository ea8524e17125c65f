// Modes for tests.
#pragma once

#include <opdock/mode.hpp>

#include <functional>
#include <mutex>

namespace opdock::test {

/// A mode whose handler is a function.
class FunctionMode : public Mode {
 public:
  using Function = std::function<void(const Operator&, ListRef<ValueRef>, std::span<Value>)>;

  explicit FunctionMode(Function function) : function_(std::move(function)) {}

  void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override {
    function_(op, args, results);
  }

 private:
  Function function_;
};

/// Lists the operators that pass through it.
class Names : public Mode {
 public:
  void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override {
    {
      const std::scoped_lock lock(mutex_);
      seen.emplace_back(op.name());
    }
    op.call(args, results);
  }

  std::vector<std::string> seen;

 private:
  std::mutex mutex_;
};

}  // namespace opdock::test
