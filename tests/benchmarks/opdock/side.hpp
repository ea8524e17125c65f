#pragma once

#include <opdock/opdock.hpp>

namespace side {

using namespace opdock;
using Sizes = IntList;

/// The default backends. A fallback would time the reference, so it is an error.
struct Session {
  Session() { configure({.fallback = FallbackPolicy::kError}); }
};

struct Training {};
inline Tensor leaf(const Tensor& a) { return set_requires_grad(a); }

/// Calls under modes that only pass them on.
void add_mode_cases();

}  // namespace side
