#include "run/busy_work.hpp"

#include <opdock/ops.hpp>

#include <algorithm>
#include <chrono>
#include <mutex>

namespace opdock::conformance {
namespace {

constexpr std::chrono::milliseconds kLongEnough{2};
constexpr int kLaunches = 4;

/// The longest side of a square of float32 that leaves the device room for a case.
int64_t longest_side(const DeviceInfo& limits) {
  int64_t side = 4096;
  const auto exceeds = [&](uint64_t limit) {
    return limit != 0 && static_cast<uint64_t>(side * side) * sizeof(float) > limit;
  };
  while (side > 1 && (exceeds(limits.memory_bytes / 16) || exceeds(limits.max_buffer_bytes))) {
    side /= 2;
  }
  return side;
}

Tensor square(int64_t side, Device device) {
  const Tensor zeros = allocate_tensor({1, side, side}, kFloat32);
  std::fill_n(zeros.mutable_data<float>(), zeros.numel(), 0.0F);
  return transfer(zeros, device);
}

/// Devices differ in speed by a factor of a million, so the size of the work is measured.
int64_t slow_side(const Target& target, const Operator& op) {
  static std::mutex mutex;
  static std::map<std::pair<const Backend*, const Operator*>, int64_t> sides;
  const std::scoped_lock lock(mutex);
  int64_t& side = sides[{&target.backend(), &op}];
  if (side != 0) return side;
  const Stream stream = Stream::current(target.device());
  const int64_t longest = longest_side(target.limits());
  for (side = std::min<int64_t>(64, longest); side < longest; side *= 2) {
    const Tensor input = square(side, target.device());
    const auto time = [&] {
      stream.synchronize();
      const auto start = std::chrono::steady_clock::now();
      op.call({input, input});
      stream.synchronize();
      return std::chrono::steady_clock::now() - start;
    };
    if (std::min({time(), time(), time()}) >= kLongEnough) break;
  }
  return side;
}

}  // namespace

void keep_busy(const Target& target, const Operator* avoided) {
  for (const Operator* op : {&ops::aten::bmm, &ops::aten::add_Tensor, &ops::aten::mul_Tensor}) {
    if (op == avoided || target.way(*op, kFloat32) != Decision::Way::kKernel) continue;
    const Tensor input = square(slow_side(target, *op), target.device());
    for (int i = 0; i < kLaunches; ++i) op->call({input, input});
    return;
  }
}

}  // namespace opdock::conformance
