// The lifetime of handlers that threads may be calling.
#pragma once

#include <opdock/handler.hpp>

namespace opdock {

/// Cells are reused and never freed, so a call may try to take one that has just been given up.
struct HandlerCell {
  const bool permanent;  ///< its function has no state, and `users` is not kept
  std::atomic<uint32_t> users = 0;
  HandlerBody body = {};

  /// False if its last user has left.
  bool try_enter() {
    uint32_t count = users.load(std::memory_order_relaxed);
    while (count != 0) {
      if (users.compare_exchange_weak(count, count + 1, std::memory_order_acquire)) return true;
    }
    return false;
  }
  /// For one who has it already.
  void enter() {
    if (!permanent) users.fetch_add(1, std::memory_order_relaxed);
  }
  void leave() noexcept {
    if (!permanent && users.fetch_sub(1, std::memory_order_acq_rel) == 1) retire();
  }

 private:
  void retire() noexcept;
};

}  // namespace opdock
