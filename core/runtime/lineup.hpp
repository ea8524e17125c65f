#pragma once

#include <opdock/backend.hpp>

namespace opdock {

/// A config with its plugins loaded and its operator names looked up.
struct Lineup {
  std::vector<const Backend*> backends;
  /// By operator index. A variant follows the operator that it is a variant of.
  std::map<uint32_t, const Backend*> pins;
  FallbackPolicy fallback;

  bool operator==(const Lineup&) const = default;
};

Lineup load_lineup(const Config& config);

}  // namespace opdock
