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
  /// The same, for the nodes that were not called with gradients off.
  bool is_written_with_grad(ValueId id) const { return uses_[index(base(id))].written_with_grad; }

  /// Whether results depend on how this value's base is laid out. They do when a node addresses the
  /// storage, and when a write follows a view that might have been a copy.
  bool layout_matters(ValueId id) const { return uses_[index(base(id))].layout_matters; }

  /// Whether other strides, or a view in place of a copy, could change any result. If not, the
  /// graph's layout-only guards need not hold.
  bool layout_matters() const { return layout_matters_; }

  /// Whether other strides for this input might have made the program copy where the graph views,
  /// or the reverse, so that a write would reach other tensors.
  bool steers_writes(ValueId id) const { return uses_[index(base(id))].steers_writes; }

 private:
  struct Uses {
    bool written = false;
    bool written_with_grad = false;
    bool layout_matters = false;
    bool steers_writes = false;
    // As of the node in hand:
    bool viewed = false;
    bool copied = false;  ///< by or from a node that other strides might have left out
    bool blank = false;   ///< made as the first half of such a copy
  };

  void join(ValueId a, ValueId b);
  void link(const Graph& graph, const Node& node);
  bool forces_format(const Node& node) const;
  void note_uses(const Graph& graph, const Node& node);
  void note_layout_sources(const Node& node);

  std::vector<ValueId> bases_;
  std::vector<Uses> uses_;
  bool layout_matters_ = false;
};

/// Whether the node may write to its operand at `position`, though its signature may not say so.
OPDOCK_API bool writes(const Node& node, size_t position);

}  // namespace opdock::ir
