// The order of queued work, and its errors.
#include <opdock/fail.hpp>
#include <opdock/ops.hpp>

#include <fmt/format.h>

#include "run/busy_work.hpp"
#include "suites/bench.hpp"

namespace opdock::conformance {
namespace {

/// A buffer that holds other bytes until a slow stream gets to its upload.
struct LateWrite {
  explicit LateWrite(Bench& bench)
      : sent(bench.noise(bench.within_limits(4096))),
        handle(bench.buffer(sent.size())),
        stream(bench.stream()) {
    bench.device().upload(stream, handle, 0, bench.noise(sent.size()));
    bench.delay(stream);
    bench.device().upload(stream, handle, 0, sent);
  }

  void require_done(Bench& bench, const Bench::Owned& reader, std::string_view when) const {
    require_bytes(sent, bench.read(reader, handle, 0, sent.size()), when);
  }

  Bytes sent;
  void* handle;
  const Bench::Owned& stream;
};

void wait_event(const DeviceTable& device, const Bench::Owned& stream, const Bench::Owned& event) {
  check_status(device.functions().wait_event(device.state(), stream.get(), event.get()),
               "wait_event");
}

bool is_done(const DeviceTable& device, const Bench::Owned& event) {
  bool done = false;
  check_status(device.functions().query_event(device.state(), event.get(), &done), "query_event");
  return done;
}

bool order(Bench& bench) {
  const LateWrite write(bench);
  Bytes early(write.sent.size());
  const Bytes next = bench.noise(early.size());
  bench.device().download(write.stream, write.handle, 0, early);
  bench.device().upload(write.stream, write.handle, 0, next);
  const Bytes late = bench.read(write.stream, write.handle, 0, next.size());
  require_bytes(write.sent, early, "in a download that was queued between two uploads");
  require_bytes(next, late, "in a download that was queued after two uploads");
  return true;
}

bool synchronizing(Bench& bench) {
  if (!bench.device().has_streams()) return false;
  const auto& other = bench.stream();
  bench.device().synchronize(other);
  const LateWrite write(bench);
  bench.device().synchronize(write.stream);
  write.require_done(bench, other, "on another stream, after `synchronize_stream`");
  return true;
}

bool many(Bench& bench) {
  if (!bench.device().has_streams()) return false;
  constexpr size_t kStreams = 12;
  const Bytes sent = bench.noise(kStreams * 8);
  void* handle = bench.buffer(sent.size());
  std::vector<Bench::Owned> streams;
  for (size_t i = 0; i < kStreams; ++i) {
    streams.push_back(bench.device().make_stream());
    bench.device().upload(streams.back(), handle, i * 8, std::span(sent).subspan(i * 8, 8));
  }
  streams.clear();
  require_bytes(sent, bench.read(bench.stream(), handle, 0, sent.size()),
                "after twelve streams each wrote a part, and ended");
  return true;
}

/// The event ends while the stream still waits for it, as the host's do.
bool waiting(Bench& bench) {
  if (!bench.device().has_events()) return false;
  const auto& reader = bench.stream();
  const LateWrite write(bench);
  wait_event(bench.device(), reader, bench.device().record(write.stream));
  write.require_done(bench, reader, "on a stream that waited for the writer's event");
  return true;
}

bool waiting_across_devices(Bench& bench) {
  const DeviceTable& ours = bench.device();
  const OpdockDevices& table = ours.functions();
  if (!ours.has_events() || table.count < 2) return false;
  const auto& relay = bench.stream(1);
  const auto& reader = bench.stream();
  const LateWrite write(bench);
  wait_event(bench.device(1), relay, ours.record(write.stream));
  wait_event(ours, reader, bench.device(1).record(relay));
  write.require_done(bench, reader, "after events led to another device's stream and back");
  return true;
}

bool synchronizing_events(Bench& bench) {
  const DeviceTable& device = bench.device();
  if (!device.has_events()) return false;
  const auto& reader = bench.stream();
  const LateWrite write(bench);
  const auto event = device.record(write.stream);
  check_status(device.functions().synchronize_event(device.state(), event.get()),
               "synchronize_event");
  if (!is_done(device, event)) fail("`query_event` says \"not done\" after `synchronize_event`");
  write.require_done(bench, reader, "on another stream, after `synchronize_event`");
  return true;
}

/// A device may put work off until something waits for it, so the event need not come by itself.
bool querying(Bench& bench) {
  const DeviceTable& device = bench.device();
  if (!device.has_events()) return false;
  const auto& reader = bench.stream();
  const LateWrite write(bench);
  const auto event = device.record(write.stream);
  if (is_done(device, event)) {
    write.require_done(bench, reader, "on another stream, after `query_event` said \"done\"");
  }
  device.synchronize(write.stream);
  if (!is_done(device, event)) fail("`query_event` says \"not done\" after `synchronize_stream`");
  return true;
}

Tensor filled(float value, Device device) {
  const Tensor tensor = allocate_tensor(64, kFloat32);
  std::fill_n(tensor.mutable_data<float>(), tensor.numel(), value);
  return transfer(tensor, device);
}

void require_filled(const Tensor& tensor, float wanted, std::string_view when) {
  const Tensor got = transfer(tensor, kHost);
  for (const float number : std::span(got.data<float>(), static_cast<size_t>(got.numel()))) {
    if (number != wanted) fail("{}, expected {} but got {}", when, wanted, number);
  }
}

bool has_kernel(const Target& target, const Operator& op) {
  return target.way(op, kFloat32) == Decision::Way::kKernel;
}

bool shared_tensors(const Target& target, Random& /*random*/) {
  if (!has_kernel(target, ops::aten::add_Tensor)) return false;
  const Stream streams[] = {Stream(target.device()), Stream(target.device())};
  Tensor number = filled(1, target.device());
  for (int i = 0; i < 4; ++i) {
    const UseStream use(streams[i % 2]);
    if (i == 0) keep_busy(target);
    number = add(number, number);
  }
  require_filled(number, 16, "after two streams took turns to double a tensor of ones");
  return true;
}

bool freed_under_work(const Target& target, Random& /*random*/) {
  if (!has_kernel(target, ops::aten::add_Tensor)) return false;
  const Stream side(target.device());
  Tensor sum;
  {
    const Tensor input = filled(1, target.device());
    const UseStream use(side);
    keep_busy(target);
    sum = add(input, input);
  }
  const Tensor next = filled(7, target.device());
  require_filled(sum, 2, "after the input of queued work was freed, and another tensor made");
  require_filled(next, 7, "in a tensor that was made while freed memory was in use");
  return true;
}

bool late_errors(const Target& target, Random& /*random*/) {
  if (!has_kernel(target, ops::aten::gather)) return false;
  const Stream side(target.device());
  const UseStream use(side);
  const Tensor input = filled(3, target.device());
  const auto gather_at = [&](int64_t place) {
    const Tensor index = allocate_tensor(1, kInt64);
    *index.mutable_data<int64_t>() = place;
    return gather(input, 0, transfer(index, target.device()));
  };
  bool reported = false;
  try {
    gather_at(input.numel());
    // Work that follows must not hide the error.
    gather_at(0);
    side.synchronize();
  } catch (const Error& error) {
    reported = true;
    if (error.code() != ErrorCode::kOutOfRange ||
        !std::string_view(error.what()).starts_with("aten::gather")) {
      fail("a bad index must give OPDOCK_OUT_OF_RANGE under the name aten::gather, not: {}",
           error.what());
    }
  }
  if (!reported) fail("a bad index in aten::gather gave no error, even at `synchronize_stream`");
  try {
    side.synchronize();
    require_filled(gather_at(0), 3, "in a good call");
  } catch (const Error& error) {
    fail("a stream must work again once it has reported an error: {}", error.what());
  }
  return true;
}

}  // namespace

void add_stream_cases(std::vector<SuiteCase>& cases) {
  cases.insert(
      cases.end(),
      {direct_case("streams/order", order), direct_case("streams/synchronizing", synchronizing),
       direct_case("streams/many", many), core_case("streams/shared-tensors", shared_tensors),
       core_case("streams/freed-under-work", freed_under_work),
       core_case("streams/late-errors", late_errors), direct_case("events/waiting", waiting),
       direct_case("events/across-devices", waiting_across_devices),
       direct_case("events/synchronizing", synchronizing_events),
       direct_case("events/querying", querying)});
}

}  // namespace opdock::conformance
