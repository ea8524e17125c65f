#pragma once

#include <opdock/conformance.hpp>

namespace opdock::conformance {

enum class Verdict : uint8_t {
  kNoCase,  ///< the operator refuses the call, no kernel would run, or the probe does not suit it
  kNative,  ///< right, from the plugin's own kernel
  kDecomposed,   ///< right, from a decomposition that ran on the plugin alone
  kUnsupported,  ///< another backend would serve some of the call: a fallback is never a pass
  kFailed,
};

struct Outcome {
  Verdict verdict;
  Failure failure = {};  ///< only the cause, the call and its arguments

  bool passed() const { return verdict == Verdict::kNative || verdict == Verdict::kDecomposed; }
};

}  // namespace opdock::conformance
