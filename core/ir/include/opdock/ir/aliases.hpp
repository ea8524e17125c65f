#pragma once

#include <opdock/ir/graph.hpp>

namespace opdock::ir {

/// Which values of a graph may share memory, and what its nodes do with that memory. It assumes
/// that inputs share none.
class OPDOCK_API Aliases {
 public:
  explicit Aliases(const Graph& graph);

  /// The first value over the memory that this one may be a view of.
  ValueId base(ValueId id) const { return bases_[index(id)]; }

  /// Whether a node may write to this value's memory.
  bool is_written(ValueId id) const { return uses_[index(base(id))].written; }

  /// Whether results depend on how this value's base is laid out. They do when a node addresses the
  /// storage, and when there are writes, which a view passes on and a copy does not.
  bool layout_matters(ValueId id) const {
    const Uses& uses = uses_[index(base(id))];
    return uses.addressed || (uses.written && uses.viewed);
  }

 private:
  struct Uses {
    bool written = false;
    bool viewed = false;
    bool addressed = false;
  };

  std::vector<ValueId> bases_;
  std::vector<Uses> uses_;
};

}  // namespace opdock::ir
