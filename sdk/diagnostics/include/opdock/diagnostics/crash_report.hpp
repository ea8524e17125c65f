#pragma once

#include <opdock/ir/graph.hpp>
#include <opdock/watcher.hpp>

namespace opdock::diagnostics {

/// While it lives, a crash or a call of `exit` ends the process with status 1 and a message on
/// stderr. That names the node, and under a UseWatcher the kernel too. One may live at a time.
class CrashReport : public Watcher {
 public:
  CrashReport();
  ~CrashReport() override;

  void enter(const ir::Graph& graph, const ir::Node& node);
  void watch(const Launch& launch) override;
  /// For when launches go unwatched from now on.
  void forget_kernel();
};

/// The name of its first result, as in the exported program. Empty if it has none.
std::string_view node_name(const ir::Graph& graph, const ir::Node& node);

}  // namespace opdock::diagnostics
