// What a graph requires of its inputs, and the values that they give its symbols.
#pragma once

#include <opdock/ir/aliases.hpp>

namespace opdock::ir {

/// The values of a graph's symbols in one run.
class Bindings {
 public:
  Bindings(const ShapeEnv* env, std::vector<SymInt> values)
      : env_(env), values_(std::move(values)) {}

  SymIntList values() const { return values_; }
  SymInt operator()(SymInt size) const;
  TensorMeta operator()(TensorMeta meta) const;

 private:
  const ShapeEnv* env_;
  std::vector<SymInt> values_;
};

class Admission {
 public:
  /// An input, or a constant that has the symbolic sizes of another trace.
  struct Source {
    ValueId id;
    bool written;
    bool layout_matters;
    bool restrided;  ///< a run gives it the recorded strides
  };

  /// The graph must outlive it.
  Admission(const Graph& graph, const Aliases& aliases, std::string_view noun);

  /// The inputs come first.
  std::span<const Source> sources() const { return sources_; }
  /// What the source at `position` is in a run with these inputs.
  ValueRef given(size_t position, TensorList inputs) const;

  /// Throws unless the graph is right for these inputs.
  Bindings admit(TensorList inputs) const;

 private:
  /// Where a symbol gets its value. A source that is a number has no `dim`.
  struct Binder {
    size_t source;
    std::optional<size_t> dim;
  };

  void find_binders();
  std::string source_text(size_t position) const;
  std::string binder_text(size_t symbol) const;
  [[noreturn]] void fail_mismatch(size_t position, const Tensor& tensor) const;
  void check_kind(size_t position, const ValueRef& value) const;
  Bindings bind(TensorList inputs) const;
  void check_sizes(size_t position, const ValueRef& value, const Bindings& bindings) const;
  void check_fakes(TensorList inputs) const;
  void check_strides(size_t position, const Tensor& tensor, const Bindings& bindings) const;
  void check_writes(TensorList inputs) const;

  const Graph& graph_;
  std::string noun_;
  bool with_layout_guards_;
  std::vector<Source> sources_;
  std::vector<Binder> binders_;  ///< one for each symbol
  std::vector<size_t> strict_;   ///< the sources that must have their recorded strides
  std::vector<std::pair<ValueId, bool>> constants_;  ///< the tensors, and whether each is written
  bool writes_ = false;
  std::optional<ValueId> fake_constant_;
};

}  // namespace opdock::ir
