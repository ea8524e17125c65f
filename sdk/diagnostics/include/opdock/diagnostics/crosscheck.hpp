// Finding the first operator of a run that disagrees with the reference.
#pragma once

#include <opdock/ir/graph.hpp>
#include <opdock/patch.hpp>
#include <opdock/router.hpp>

namespace opdock::diagnostics {

struct Disagreement {
  const Operator* op;  ///< a plain operator
  const Backend* backend;
  std::string cause;
  std::vector<std::string> arguments;  ///< each as "name: value"
  /// The operators that were being decomposed, from the outermost.
  std::vector<const Operator*> within = {};
  /// The other kernels that ran for the call, such as copies for a kernel that takes no strides.
  std::vector<const Operator*> helpers = {};
  const ir::Node* node = nullptr;
};

struct CrosscheckResult {
  int64_t checked = 0;       ///< calls
  int64_t on_reference = 0;  ///< calls that the reference served, which need no check
  std::optional<Disagreement> first = {};
};

/// While it lives, each call of this thread that reaches a backend is repeated on the reference
/// with the same inputs, and judged by the bounds of conformance. So one operator's error never
/// counts against the next. The program gets its backends' own results, by the usual routing.
/// Checks end with the first disagreement.
class Crosscheck {
 public:
  /// With `only`, it checks no other node's calls.
  explicit Crosscheck(CrosscheckResult& result, const ir::Node* only = nullptr);

  /// The calls from now on are this node's.
  void enter(const ir::Node& node) { node_ = &node; }

 private:
  std::vector<Patch::Entry> entries();
  void serve(const Operator& op, ListRef<ValueRef> args, std::span<Value> results);
  void check(const Operator& op, ListRef<ValueRef> args, std::span<Value> results);
  bool find_in_pieces(const Operator& op, ListRef<ValueRef> args);

  CrosscheckResult& result_;
  const ir::Node* only_;
  const ir::Node* node_ = nullptr;
  const Router& reference_;
  bool busy_ = false;
  Patch patch_;
};

}  // namespace opdock::diagnostics
