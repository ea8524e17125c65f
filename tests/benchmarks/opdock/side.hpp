#pragma once

#include <opdock/opdock.hpp>

namespace side {

using namespace opdock;
using Sizes = IntList;

/// The default backends. A fallback would time the reference, so it is an error.
struct Session {
  Session() { configure({.fallback = FallbackPolicy::kError}); }
};

}  // namespace side
