#pragma once

#include <opdock/plugin/error.hpp>
#include <opdock/plugin/instance.hpp>

namespace opdock::plugin {

/// The host's services for one call of a kernel.
class Call {
 public:
  explicit Call(OpdockCall* abi) : abi_(abi) {}

  OpdockCall& abi() const { return *abi_; }

  /// What `Plugin::make_state<T>` made.
  template <class T>
  T& state() const {
    return *static_cast<T*>(static_cast<detail::Instance*>(abi_->state)->state);
  }

  /// Room for `count` elements, aligned to 64 bytes, until the kernel returns. Not for use inside
  /// a `parallel_for` body.
  template <class T>
  T* scratch(int64_t count) const {
    size_t bytes = 0;
    void* memory = __builtin_mul_overflow(count, sizeof(T), &bytes)
                       ? nullptr
                       : abi_->host->scratch(abi_, bytes);
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<T*>(memory);
  }

  /// The state cached under these key bytes, or else the result of `make()`, which is then cached.
  /// The key is shared by all of the backend's kernels, and must hold all that the state depends on
  /// but `source`. Other threads may use the state at the same time. It ends no later than
  /// `source`.
  template <class Make>
  const auto& prepared(const void* key, size_t key_bytes, Make&& make,
                       const OpdockStorage* source = nullptr) const {
    using State = decltype(make());
    void* state = abi_->host->find_prepared(abi_, key, key_bytes, source);
    if (state == nullptr) {
      state = new State(make());
      const OpdockPrepared entry{sizeof(OpdockPrepared), state,
                                 [](void* old) { delete static_cast<State*>(old); }, source};
      if (!abi_->host->keep_prepared(abi_, key, key_bytes, &entry)) throw std::bad_alloc();
    }
    return *static_cast<const State*>(state);
  }

  /// Calls `body(begin, end)` on ranges that cover [0, count), with no more threads than
  /// count / grain. If bodies throw, the first error ends the kernel once all have returned.
  template <class Body>
  void parallel_for(int64_t count, int64_t grain, const Body& body, int32_t max_threads = 0) const {
    if (count / 2 < grain) {
      body(int64_t{0}, count);
      return;
    }
    struct Context {
      const Body& body;
      bool failed;
      std::exception_ptr error;
    } context{body, false, nullptr};
    const auto run = [](void* erased, int64_t begin, int64_t end) {
      auto& shared = *static_cast<Context*>(erased);
      try {
        shared.body(begin, end);
      } catch (...) {
        if (!__atomic_test_and_set(&shared.failed, __ATOMIC_RELAXED)) {
          shared.error = std::current_exception();
        }
      }
    };
    abi_->host->parallel_for(count, grain, max_threads, run, &context);
    if (context.error) std::rethrow_exception(context.error);
  }

 private:
  OpdockCall* abi_;
};

}  // namespace opdock::plugin
