#pragma once

#include <opdock/watcher.hpp>

#include <algorithm>

namespace opdock::diagnostics {

/// Which kernels have run, each once, in the order of their first launches.
class LaunchLog : public Watcher {
 public:
  struct Entry {
    const Operator* op;
    const Backend* backend;

    bool operator==(const Entry&) const = default;
  };

  void watch(const Launch& launch) override {
    const Entry entry{&launch.op, &launch.backend};
    if (std::ranges::count(entries_, entry) == 0) entries_.push_back(entry);
    launch.run();
  }

  const std::vector<Entry>& entries() const { return entries_; }

  /// The backend whose kernel for `op` ran, or null.
  const Backend* server_of(const Operator& op) const {
    const auto found = std::ranges::find(entries_, &op, &Entry::op);
    return found == entries_.end() ? nullptr : found->backend;
  }

 private:
  std::vector<Entry> entries_;
};

}  // namespace opdock::diagnostics
