#include "suites/bench.hpp"

#include <opdock/fail.hpp>

#include <fmt/format.h>

namespace opdock::conformance {

Bench::Bench(const Target& target, uint64_t seed)
    : target_(target), random_(seed), backend_(target) {
  // The two backends may share the device's memory.
  release_cached_memory(target.device());
  const auto count = static_cast<int32_t>(target.backend().devices.size());
  for (int32_t i = 0; i < count; ++i) {
    devices_.push_back(backend_.device((target.device().index + i) % count));
  }
}

const DeviceTable& Bench::device(int32_t after) const {
  return devices_[static_cast<size_t>(after)];
}

uint64_t Bench::within_limits(uint64_t bytes) const {
  const DeviceInfo& limits = target_.limits();
  for (const uint64_t limit : {limits.memory_bytes / 16, limits.max_buffer_bytes}) {
    if (limit != 0) bytes = std::min(bytes, limit);
  }
  return bytes;
}

Bytes Bench::noise(uint64_t count) {
  Bytes bytes(count);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random_.bits());
  return bytes;
}

void* Bench::buffer(uint64_t bytes, int32_t after) {
  return buffers_.emplace_back(device(after).allocate(bytes)).get();
}

const Bench::Owned& Bench::stream(int32_t after) {
  return streams_.emplace_back(device(after).make_stream());
}

Bytes Bench::read(const Owned& stream, void* handle, uint64_t offset, uint64_t count,
                  int32_t after) {
  constexpr size_t kGuard = 64;
  constexpr std::byte kMark{0xF5};
  Bytes& sink = sinks_.emplace_back(count + kGuard, kMark);
  device(after).download(stream, handle, offset, std::span(sink).first(count));
  device(after).synchronize(stream);
  if (std::ranges::count(std::span(sink).last(kGuard), kMark) != kGuard) {
    fail("a `download` of {} bytes wrote more than that", count);
  }
  sink.resize(count);
  return sink;
}

void Bench::delay(const Owned& stream) {
  constexpr int kDownloads = 48;
  const uint64_t bytes = within_limits(4 << 20);
  Bytes& sink = sinks_.emplace_back(bytes);
  if (ballast_ == nullptr) {
    ballast_ = buffer(bytes);
    device().upload(stream, ballast_, 0, sink);
    device().synchronize(stream);
  }
  for (int i = 0; i < kDownloads; ++i) device().download(stream, ballast_, 0, sink);
}

void require_bytes(const Bytes& wanted, const Bytes& got, std::string_view doing) {
  const auto [want, have] = std::ranges::mismatch(wanted, got);
  if (want == wanted.end()) return;
  fail("{}, byte {} of {} should be {:#04x} but is {:#04x}", doing, want - wanted.begin(),
       wanted.size(), static_cast<unsigned>(*want), static_cast<unsigned>(*have));
}

SuiteCase direct_case(const std::string& id, bool (*run)(Bench& bench)) {
  return {id, [id, run](const Target& target, uint64_t seed) -> Outcome {
            if (target.device().is_host()) return {Verdict::kNoCase};
            Bench bench(target, Random::hash(seed, id));
            return {run(bench) ? Verdict::kNative : Verdict::kNoCase};
          }};
}

SuiteCase core_case(const std::string& id, bool (*run)(const Target& target, Random& random)) {
  return {id, [id, run](const Target& target, uint64_t seed) -> Outcome {
            if (target.device().is_host()) return {Verdict::kNoCase};
            const UseBackends use(target.router());
            const UseDevice there(target.device());
            Random random(Random::hash(seed, id));
            return {run(target, random) ? Verdict::kNative : Verdict::kNoCase};
          }};
}

}  // namespace opdock::conformance
