#pragma once

#include <unordered_map>

#include "mark.hpp"

namespace opdock::tracing {

/// The storages that are older than a trace, and what the trace's writes do to them.
class OutsideMemory {
 public:
  /// With `undoes`, the storages get their elements and versions back when this ends.
  OutsideMemory(const Marks& marks, bool undoes) : marks_(marks), undoes_(undoes) {}
  OutsideMemory(const OutsideMemory&) = delete;
  OutsideMemory& operator=(const OutsideMemory&) = delete;
  ~OutsideMemory();

  void add_input(const Tensor& tensor) { storages_[&tensor.storage()].holder = tensor; }
  /// Once its storage is written, it is state, and cannot be read until this ends.
  void add_captured(const Tensor& tensor);

  /// For the memory of captured tensors. An input's stand-in has a history of its own.
  bool undoes_writes_to(const Tensor& tensor) const {
    const auto found = storages_.find(&tensor.storage());
    return undoes_ && found != storages_.end() && !found->second.captured.empty();
  }
  void before_write(const Tensor& tensor);

 private:
  struct Entry {
    Tensor holder;
    std::vector<Tensor> captured;
    bool written = false;
    bool saved = false;
  };
  struct Backup {
    Storage* storage;
    uint64_t version;
    /// All of the storage, and a copy on the host. None for a fake write, which changes only the
    /// version.
    Tensor whole = {};
    Tensor elements = {};
  };

  const Marks& marks_;
  bool undoes_;
  std::unordered_map<const Storage*, Entry> storages_;
  std::vector<Backup> backups_;
};

}  // namespace opdock::tracing
