// Allocating a device's memory, and copying to and from it.
#include <opdock/fail.hpp>

#include <fmt/format.h>

#include <future>

#include "cases/values.hpp"
#include "suites/bench.hpp"

namespace opdock::conformance {
namespace {

bool round_trips(Bench& bench) {
  const auto& stream = bench.stream();
  for (const uint64_t size : {1, 2, 3, 7, 64, 255, 4097, 65537, (1 << 20) + 3}) {
    const Bytes sent = bench.noise(bench.within_limits(size));
    void* handle = bench.buffer(sent.size());
    bench.device().upload(stream, handle, 0, sent);
    require_bytes(sent, bench.read(stream, handle, 0, sent.size()),
                  "after an upload and a download");
  }
  return true;
}

bool offsets(Bench& bench) {
  const auto& stream = bench.stream();
  Bytes whole = bench.noise(bench.within_limits(70001));
  void* handle = bench.buffer(whole.size());
  bench.device().upload(stream, handle, 0, whole);
  const int64_t size = std::ssize(whole);
  for (const int64_t wish : {1, 3, 16, 257, 65537, 70000}) {
    const int64_t offset = std::min(wish, size - 1);
    const Bytes part = bench.noise(bench.random().in({1, std::min<int64_t>(size - offset, 99)}));
    bench.device().upload(stream, handle, offset, part);
    std::ranges::copy(part, whole.begin() + offset);
    require_bytes(whole, bench.read(stream, handle, 0, whole.size()),
                  fmt::format("after an upload of {} bytes at offset {}", part.size(), offset));
    require_bytes(part, bench.read(stream, handle, offset, part.size()),
                  fmt::format("in a download from offset {}", offset));
  }
  return true;
}

bool separate_buffers(Bench& bench) {
  const auto& stream = bench.stream();
  std::vector<std::pair<DeviceTable::Owned, Bytes>> live;
  for (int i = 0; i < 96; ++i) {
    if (live.size() == 12) live.erase(live.begin() + bench.random().below(12));
    const Bytes sent = bench.noise(bench.within_limits(bench.random().in({1, 1500})));
    live.emplace_back(bench.device().allocate(sent.size()), sent);
    bench.device().upload(stream, live.back().first.get(), 0, sent);
    for (const auto& [handle, held] : live) {
      require_bytes(held, bench.read(stream, handle.get(), 0, held.size()),
                    "after other buffers were allocated, written and freed");
    }
  }
  return true;
}

bool upload_reads_at_once(Bench& bench) {
  const Bytes sent = bench.noise(bench.within_limits(4096));
  void* handle = bench.buffer(sent.size());
  const auto& stream = bench.stream();
  bench.delay(stream);
  Bytes source = sent;
  bench.device().upload(stream, handle, 0, source);
  std::ranges::fill(source, std::byte{0});
  require_bytes(sent, bench.read(stream, handle, 0, sent.size()),
                "with the source of an upload changed once `upload` had returned");
  return true;
}

bool out_of_memory(Bench& bench) {
  // The host never asks for more than a declared limit.
  if (bench.target().limits().max_buffer_bytes != 0) return false;
  constexpr uint64_t kTooMuch = uint64_t{1} << 60U;
  try {
    bench.device().allocate(kTooMuch);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kOutOfMemory) return round_trips(bench);
    fail(
        "for 2^60 bytes, `allocate` must give OPDOCK_OUT_OF_MEMORY, so that the host tries again: "
        "{}",
        error.what());
  }
  fail("`allocate` gave a handle for 2^60 bytes; check the size before it is narrowed");
}

bool freed_memory_returns(Bench& bench) {
  const uint64_t total = bench.target().limits().memory_bytes;
  const uint64_t size = bench.within_limits(total);
  if (size == 0 || total / size > 1024) return false;
  for (uint64_t asked = 0; asked <= total + size; asked += size) {
    try {
      bench.device().allocate(size);
    } catch (const Error& error) {
      fail("after {} bytes were allocated and all freed, {}", asked, error.what());
    }
  }
  return true;
}

bool peer_copies(Bench& bench) {
  const OpdockDevices& table = bench.device().functions();
  if (table.count < 2 || table.copy_from_peer == nullptr) return false;
  const Bytes sent = bench.noise(bench.within_limits(1000));
  Bytes wanted = bench.noise(sent.size());
  void* from = bench.buffer(sent.size(), 1);
  void* to = bench.buffer(sent.size());
  const auto& theirs = bench.stream(1);
  const auto& ours = bench.stream();
  bench.device(1).upload(theirs, from, 0, sent);
  bench.device(1).synchronize(theirs);
  bench.device().upload(ours, to, 0, wanted);
  const size_t count = sent.size() / 2;
  check_status(table.copy_from_peer(bench.device().state(), bench.device().index(), ours.get(), to,
                                    3, bench.device(1).index(), from, 5, count),
               "copy_from_peer");
  std::copy_n(sent.begin() + 5, count, wanted.begin() + 3);
  require_bytes(wanted, bench.read(ours, to, 0, wanted.size()),
                "after `copy_from_peer` from offset 5 to offset 3");
  require_bytes(sent, bench.read(theirs, from, 0, sent.size(), 1),
                "in the source of `copy_from_peer`");
  return true;
}

/// The threads share one stream, as the threads of a program may.
bool threads(Bench& bench) {
  const DeviceTable& device = bench.device();
  const auto& stream = bench.stream();
  std::vector<std::future<void>> all;
  all.reserve(4);
  for (int i = 0; i < 4; ++i) {
    all.push_back(
        std::async(std::launch::async, [&, sent = bench.noise(bench.within_limits(2000))] {
          for (int round = 0; round < 25; ++round) {
            Bytes got(sent.size());
            const auto handle = device.allocate(sent.size());
            device.upload(stream, handle.get(), 0, sent);
            device.download(stream, handle.get(), 0, got);
            device.synchronize(stream);
            require_bytes(sent, got, "with four threads on one stream");
          }
        }));
  }
  for (std::future<void>& thread : all) thread.get();
  return true;
}

Bytes bytes_of(const Tensor& tensor) {
  const auto* first = static_cast<const std::byte*>(tensor.data());
  return {first, first + (tensor.numel() * element_size(tensor.dtype()))};
}

bool tensors(const Target& target, Random& random) {
  for (const DType dtype : kDTypes) {
    const Tensor sent =
        draw_values(Values::kOrdinary, {{3, 7}, dtype, Role::kAny, 0}, dtype, 0, random);
    Tensor moved = sent;
    for (const Device device : target.backend().devices) moved = transfer(moved, device);
    require_bytes(bytes_of(sent), bytes_of(transfer(moved, kHost)),
                  fmt::format("after a tensor of {} visited each device", dtype));
  }
  return true;
}

/// Each tensor is larger than any before it, so the cache cannot serve it and fills the device.
bool cache_gives_way(const Target& target, Random& /*random*/) {
  const DeviceInfo& limits = target.limits();
  const auto total = static_cast<int64_t>(limits.memory_bytes);
  if (total == 0 ||
      (limits.max_buffer_bytes != 0 && limits.max_buffer_bytes < limits.memory_bytes / 2)) {
    return false;
  }
  for (int64_t part = 4; part <= 12; ++part) {
    allocate_tensor(total / 32 * part, IntList(), kUInt8, target.device());
  }
  release_cached_memory(target.device());
  return true;
}

}  // namespace

void add_memory_cases(std::vector<SuiteCase>& cases) {
  cases.insert(
      cases.end(),
      {direct_case("memory/round-trips", round_trips), direct_case("memory/offsets", offsets),
       direct_case("memory/separate-buffers", separate_buffers),
       direct_case("memory/upload-reads-at-once", upload_reads_at_once),
       direct_case("memory/out-of-memory", out_of_memory),
       direct_case("memory/freed-memory-returns", freed_memory_returns),
       direct_case("memory/peer-copies", peer_copies), direct_case("memory/threads", threads),
       core_case("memory/tensors", tensors), core_case("memory/cache-gives-way", cache_gives_way)});
}

}  // namespace opdock::conformance
