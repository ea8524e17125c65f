#pragma once

#include <opdock/plugin/call.hpp>

#include <cstdint>

namespace opdock::onednn {

/// The instruction sets that our own loops are compiled for, in rising order.
enum class Isa { kBaseline, kAvx2, kAvx512 };

/// The state of one open backend, which a kernel reaches through `backend(call)`.
struct Backend {
  int threads;  ///< 0 leaves the count to OpenMP
  Isa isa;
};

inline const Backend& backend(const plugin::Call& call) { return call.state<Backend>(); }

/// Calls `body(begin, end)` on ranges that cover [0, count), on no more threads than count / grain
/// or than the option `threads` allows.
template <class Body>
void parallel_for(const plugin::Call& call, int64_t count, int64_t grain, const Body& body) {
  call.parallel_for(count, grain, body, backend(call).threads);
}

}  // namespace opdock::onednn

/// The address of a function in `opdock::onednn::HWY_NAMESPACE`, as compiled for an Isa. It stands
/// in for HWY_DYNAMIC_DISPATCH, whose choice is the whole process's and not one backend's.
#if defined(__x86_64__)
#define OPDOCK_FOR_ISA(isa, ...)                                  \
  ((isa) == ::opdock::onednn::Isa::kAvx512 ? &N_AVX3::__VA_ARGS__ \
   : (isa) == ::opdock::onednn::Isa::kAvx2 ? &N_AVX2::__VA_ARGS__ \
                                           : &HWY_STATIC_NAMESPACE::__VA_ARGS__)
#else
#define OPDOCK_FOR_ISA(isa, ...) (static_cast<void>(isa), &HWY_STATIC_NAMESPACE::__VA_ARGS__)
#endif
