#pragma once

#include <opdock/library.hpp>

#include <optional>

namespace opdock {

/// Replaces entries of the table for this thread, until it ends. Patches nest, and the innermost
/// wins. A key stands for every entry that it covers: kAutograd is that of each backend.
class OPDOCK_API Patch {
 public:
  struct OPDOCK_API Entry {
    Entry(OperatorName of, DispatchKey at, const Handler& with,
          SourceLine written = std::source_location::current());
    /// With what serves the key `with` now. For the alias kAutograd that is the operator's
    /// derivative, even if it is a composite.
    Entry(OperatorName of, DispatchKey at, DispatchKey with,
          SourceLine written = std::source_location::current());

    const Operator* op;
    DispatchKey key;
    bool expands = false;  ///< the handler is a decomposition
    Handler handler;
    std::string origin;
  };

  explicit Patch(const std::vector<Entry>& entries);
  Patch(OperatorName op, DispatchKey key, const Handler& with,
        SourceLine origin = std::source_location::current())
      : Patch(std::vector{Entry(op, key, with, origin)}) {}
  Patch(OperatorName op, DispatchKey key, DispatchKey with,
        SourceLine origin = std::source_location::current())
      : Patch(std::vector{Entry(op, key, with, origin)}) {}
  Patch(const Patch&) = delete;
  Patch& operator=(const Patch&) = delete;
  ~Patch();

  std::span<const Entry> entries() const { return entries_; }
  const Patch* outer() const { return outer_; }

 private:
  std::vector<Entry> entries_;
  mutable const Patch* outer_;
};

}  // namespace opdock
