#pragma once

#include <opdock/backend.hpp>

namespace opdock {

/// A config with its plugins loaded and its operator names looked up.
struct Lineup {
  std::vector<const Backend*> backends;
  /// By operator index. A variant follows the operator that it is a variant of.
  std::map<uint32_t, const Backend*> pins;
  FallbackPolicy fallback;
  /// Inside a pinned composite: the backend that goes first, whatever the device.
  const Backend* pinned_around = nullptr;

  bool operator==(const Lineup&) const = default;
};

Lineup load_lineup(const Config& config);

}  // namespace opdock
