// Fitting a program to the kernels that one backend has.
#pragma once

#include <opdock/decomposition_table.hpp>
#include <opdock/mode.hpp>
#include <opdock/supports.hpp>

#include <mutex>
#include <string>

namespace opdock {

struct CapabilityOptions {
  /// True keeps the original call. The default is whether the backend supports it.
  std::function<bool(const Operator& op, ListRef<ValueRef> args)> keep = {};
  DecompositionTable decompositions = DecompositionTable::from_schemas({"*"});
};

/// Rewrites a call into its decomposition only if the backend supports all that this expands to.
class OPDOCK_API CapabilityMode : public Mode {
 public:
  /// The cache of decisions is emptied when it holds this many.
  static constexpr size_t kMostDecisions = 4096;

  explicit CapabilityMode(const Backend& backend, CapabilityOptions options = {});

  void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override;

 private:
  class Inside;

  void serve(const Inside* outer, const Operator& op, ListRef<ValueRef> args,
             std::span<Value> results);
  bool rewrites(const Inside* outer, const Operator& op, ListRef<ValueRef> args);
  bool decide(const Inside* outer, const Operator& op, ListRef<ValueRef> args);

  const Backend& backend_;
  CapabilityOptions options_;
  std::mutex mutex_;
  std::unordered_map<std::string, bool> decisions_;
};

}  // namespace opdock
