// What a router decides once about an operator on a device.
#pragma once

#include <opdock/router.hpp>

#include "lineup.hpp"

namespace opdock {

struct Plan {
  struct Step {
    const Kernel* kernel;
    DTypeSet dtypes;
    std::atomic<uint64_t>* fallbacks = nullptr;
  };

  /// It leaves the counters and `inside` to the router.
  Plan(const Lineup& lineup, const Operator& of, Device on);

  /// The kernels that come before the decomposition, and those that come after it.
  std::span<const Step> own_steps() const { return std::span(steps).first(own_count); }
  std::span<const Step> later_steps() const { return std::span(steps).subspan(own_count); }

  /// `backend "onednn" has no kernel for it`
  std::string why_not(DTypeSet dtypes, const CallFit& fit) const;

  const Operator& op;
  Device device;
  const Backend* home;       ///< the first that serves the device
  const Backend* preferred;  ///< the same, unless the operator is pinned
  bool pinned = false;
  std::vector<Step> steps;
  size_t own_count = 0;
  DTypeSet decomposed;  ///< the calls that `home` serves by decomposition
  /// If no kernel takes a call, it decomposes all the same, and its pieces fall back.
  bool decomposes_at_last = false;
  const Router* inside = nullptr;
  std::atomic<uint64_t>* expansions = nullptr;
};

}  // namespace opdock
