// The symbols behind symbolic sizes, and what has been assumed of them.
#pragma once

#include <opdock/sym_int.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace opdock {

namespace symbolic {
class Solver;
}

/// Both ends are included. The ends of int64 stand for no bound.
struct SizeRange {
  int64_t least = INT64_MIN;
  int64_t most = INT64_MAX;

  friend bool operator==(SizeRange, SizeRange) = default;
};

struct Symbol {
  std::string name;
  SymInt size;
  SizeRange range;  ///< as declared
};

/// `op` applied to `left` and `right`.
struct SymTerm {
  SymOp op;
  SymInt left;
  SymInt right;
};

/// A comparison that was true in the example, and that some code relied on.
struct Guard : SymTerm {
  /// It decided only strides, or between a view and a copy.
  bool layout_only;
};

struct Violation {
  std::string text;             ///< "s0 == s1, but s0 is 2 and s1 is 3"
  std::vector<size_t> symbols;  ///< the positions of those that it mentions
};

/// Owns symbols, the expressions made of them, and the guards on them. Guards that are not
/// layout-only count as facts from then on: after `a == b`, `a - b` is 0. An expression cannot mix
/// the symbols of two. Any thread may use it.
class OPDOCK_API ShapeEnv : public std::enable_shared_from_this<ShapeEnv> {
 public:
  static std::shared_ptr<ShapeEnv> make();
  /// The owner of a symbolic size. It is an error if that has ended.
  static ShapeEnv& of(SymInt size);

  ShapeEnv(const ShapeEnv&) = delete;
  ShapeEnv& operator=(const ShapeEnv&) = delete;
  ~ShapeEnv();

  /// A new symbol. With no name it is s0, s1 and so on.
  SymInt symbol(int64_t example, SizeRange range = {.least = 1}, std::string name = {});
  bool owns(SymInt size) const;

  /// In the order in which they were made, as are the guards.
  std::vector<Symbol> symbols() const;
  std::vector<Guard> guards() const;

  /// The same value, rewritten with the guards so far. It may be a plain number.
  SymInt simplify(SymInt size) const;
  /// Holds every value that `size` can take within the ranges and the guards.
  SizeRange range(SymInt size) const;

  /// The last step in computing a symbolic `size`, or none if it is a symbol. It is never a
  /// comparison.
  std::optional<SymTerm> last_step(SymInt size) const;
  /// The place in `symbols()` of a `size` that is a symbol, or else none.
  std::optional<size_t> position(SymInt size) const;

  /// `size` with `values` in place of `symbols()`. They may be numbers, or any ShapeEnv's sizes.
  /// The result is right only for values with no `violation`.
  SymInt substitute(SymInt size, SymIntList values) const;
  /// The first range or guard that `values` break. Symbolic values get guards of their own, none
  /// of them layout-only: a caller that checks the layout depends on it.
  std::optional<Violation> violation(SymIntList values, bool with_layout = true) const;

 private:
  friend class symbolic::Solver;
  ShapeEnv();

  std::unique_ptr<symbolic::Solver> solver_;
};

/// Marks the guards that this thread records in a scope as layout-only.
class OPDOCK_API LayoutOnlyGuards {
 public:
  LayoutOnlyGuards();
  LayoutOnlyGuards(const LayoutOnlyGuards&) = delete;
  LayoutOnlyGuards& operator=(const LayoutOnlyGuards&) = delete;
  ~LayoutOnlyGuards();

 private:
  bool outer_;
};

}  // namespace opdock
