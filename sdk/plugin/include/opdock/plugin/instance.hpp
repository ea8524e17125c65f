#pragma once

#include <opdock/abi/device.h>

#include <utility>

namespace opdock::plugin::detail {

/// What the C++ layer keeps for one open backend. Objects end in the reverse order of their making.
class Instance {
 public:
  Instance() = default;
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() {
    while (newest_ != nullptr) delete std::exchange(newest_, newest_->older);
  }

  template <class T, class... Init>
  T& own(Init&&... init) {
    auto* link = new Holder<T>(std::forward<Init>(init)...);
    link->older = std::exchange(newest_, link);
    return link->value;
  }

  void* state = nullptr;
  OpdockDevices* devices = nullptr;  ///< set by device.hpp

 private:
  // A list of our own, because <memory> and <vector> would double a plugin's compile time.
  struct Link {
    Link* older = nullptr;
    virtual ~Link() = default;
  };
  template <class T>
  struct Holder final : Link {
    template <class... Init>
    explicit Holder(Init&&... init) : value(std::forward<Init>(init)...) {}
    T value;
  };

  Link* newest_ = nullptr;
};

}  // namespace opdock::plugin::detail
