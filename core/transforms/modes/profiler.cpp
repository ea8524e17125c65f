#include <opdock/profiler.hpp>

#include <opdock/device_calls.hpp>

#include <unistd.h>
#include <nlohmann/json.hpp>

namespace opdock {
namespace {

using Json = nlohmann::ordered_json;

int64_t thread_number() {
  static constinit std::atomic<int64_t> threads = 0;
  static thread_local const int64_t number = ++threads;
  return number;
}

std::vector<Profiler::Shape> shapes_of(std::span<const OpdockValue> args) {
  std::vector<Profiler::Shape> shapes;
  const auto add = [&](const OpdockTensor* tensor) {
    if (tensor == nullptr) return;
    const DLTensor& dl = tensor->dl;
    shapes.push_back({from_dlpack(dl.dtype).value(), {dl.shape, dl.shape + dl.ndim}});
  };
  for (const OpdockValue& arg : args) {
    if (arg.kind == OPDOCK_TENSOR) add(arg.as.tensor);
    if (arg.kind != OPDOCK_TENSORS) continue;
    for (int64_t i = 0; i < arg.as.tensors.size; ++i) add(arg.as.tensors.data[i]);
  }
  return shapes;
}

/// A kernel on a device returns before its work has run.
void finish_queued_work(const Launch& launch) {
  if (launch.backend.devices.empty()) return;
  const OpdockValue& last = launch.args.back();
  const Device device =
      last.kind == OPDOCK_TENSOR ? device::device_of(*last.as.tensor) : thread_state.device;
  Stream::current(serving_device(launch.backend, device)).synchronize();
}

void add_shapes(Json& args, const std::string& role, const std::vector<Profiler::Shape>& shapes) {
  Json sizes = Json::array();
  Json dtypes = Json::array();
  for (const Profiler::Shape& shape : shapes) {
    sizes.push_back(shape.sizes);
    dtypes.push_back(name(shape.dtype));
  }
  args[role + "_shapes"] = std::move(sizes);
  args[role + "_dtypes"] = std::move(dtypes);
}

std::string to_json(const Profiler::Event& event) {
  using Microseconds = std::chrono::duration<double, std::micro>;
  Json args{{"backend", event.backend->name}};
  add_shapes(args, "input", event.inputs);
  add_shapes(args, "output", event.outputs);
  const Json json{{"name", event.op->name()},
                  {"cat", "kernel"},
                  {"ph", "X"},
                  {"ts", Microseconds(event.start).count()},
                  {"dur", Microseconds(event.duration).count()},
                  {"pid", getpid()},
                  {"tid", event.thread},
                  {"args", std::move(args)}};
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace

void Profiler::watch(const Launch& launch) {
  finish_queued_work(launch);
  const Clock::time_point start = Clock::now();
  launch.run();
  finish_queued_work(launch);
  const Clock::time_point end = Clock::now();
  const size_t outputs = launch.op.schema().results;
  Event event{.op = &launch.op,
              .backend = &launch.backend,
              .thread = thread_number(),
              .start = start - origin_,
              .duration = end - start,
              .inputs = shapes_of(launch.args.first(launch.args.size() - outputs)),
              .outputs = shapes_of(launch.args.last(outputs))};
  const std::scoped_lock lock(mutex_);
  events_.push_back(std::move(event));
}

std::vector<Profiler::Event> Profiler::events() const {
  const std::scoped_lock lock(mutex_);
  return {events_.begin(), events_.end()};
}

// One event at a time: a tree of them all would take many times the memory of the text.
std::string Profiler::chrome_trace() const {
  const std::scoped_lock lock(mutex_);
  std::string text = R"({"displayTimeUnit":"ns","traceEvents":[)";
  const char* separator = "\n";
  for (const Event& event : events_) text += std::exchange(separator, ",\n") + to_json(event);
  return text + "\n]}\n";
}

}  // namespace opdock
