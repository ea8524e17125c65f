// A kernel's arguments as its device wants them, and its place in the order of the work.
#include "launch.hpp"

#include <opdock/device_calls.hpp>
#include <opdock/dispatch.hpp>

#include <algorithm>
#include <list>

#include "residence.hpp"

namespace opdock::device {
namespace {

struct Running {
  Work& work;
  const Operator& op;
  Driver& driver;
};

constinit thread_local const Running* running = nullptr;

/// Puts the device's descriptions in place of the host's, for a scope.
class Described {
 public:
  /// With no work, it is for a predicate, and the tensors may still lie elsewhere.
  Described(std::span<OpdockValue> args, size_t outputs, const Unit& unit, Work* work)
      : args_(args), given_(args.begin(), args.end()), unit_(unit), work_(work) {
    std::vector<OpdockValue> described = given_;
    for (size_t i = 0; i < args.size(); ++i) {
      OpdockValue& arg = described[i];
      const Access access = i + outputs >= args.size() ? Access::kWrite : Access::kRead;
      if (arg.kind == OPDOCK_TENSOR) arg.as.tensor = describe(*arg.as.tensor, access);
      if (arg.kind != OPDOCK_TENSORS) continue;
      auto& list =
          lists_.emplace_back(arg.as.tensors.data, arg.as.tensors.data + arg.as.tensors.size);
      for (const OpdockTensor*& item : list) {
        if (item != nullptr) item = describe(*item, access);
      }
      arg.as.tensors.data = list.data();
    }
    std::ranges::copy(described, args.begin());
  }
  Described(const Described&) = delete;
  Described& operator=(const Described&) = delete;
  ~Described() { std::ranges::copy(given_, args_.begin()); }

 private:
  struct Description {
    OpdockTensor tensor;
    OpdockStorage storage;
    int32_t number;
  };

  const OpdockTensor* describe(const OpdockTensor& given, Access access) {
    auto& [tensor, storage, number] = made_.emplace_back(given, *given.storage, 0);
    tensor.storage = &storage;
    storage.flags &= ~Storage::kOnDevice;
    const Residence* home = Residence::of(given);
    if (home != nullptr) {
      tensor.dl.device = {static_cast<DLDeviceType>(home->unit.device.type),
                          home->unit.device.index};
      if (work_ != nullptr) work_->use(*home->block, access);
    }
    if (!unit_.info.int64_as_int32 || from_dlpack(given.dl.dtype) != kInt64) return &tensor;
    tensor.flags |= OPDOCK_TENSOR_NARROWED;
    tensor.dl.dtype = to_dlpack(kInt32);
    tensor.dl.byte_offset /= 2;
    storage.bytes /= 2;
    if (home == nullptr && work_ != nullptr) {  // OPDOCK_KERNEL_HOST_NUMBERS
      number = to_int32(*static_cast<const int64_t*>(opdock_host_data(&given)), unit_.device);
      tensor.dl.data = &number;
      tensor.dl.byte_offset = 0;
      storage = {sizeof storage, 0, 0, 0, sizeof number};
    }
    return &tensor;
  }

  std::span<OpdockValue> args_;
  std::vector<OpdockValue> given_;
  const Unit& unit_;
  Work* work_;
  std::list<Description> made_;
  std::list<std::vector<const OpdockTensor*>> lists_;
};

}  // namespace

bool accepts(const Kernel& kernel, Device device, std::span<OpdockValue> args) {
  Unit& unit = Unit::of(device);
  const Described described(args, 0, unit, nullptr);
  OpdockCall call = kernel.call;
  call.device = device.index;
  call.stream = unit.current_queue().stream();
  const bool accepted = kernel.accepts(&call, args.data(), args.size());
  finish_call(call, nullptr);
  return accepted;
}

void launch(const Operator& op, const Kernel& kernel, Device device, std::span<OpdockValue> args,
            KernelBody body) {
  Unit& unit = Unit::of(device);
  Work work(unit.current_queue());
  const Described described(args, op.schema().results, unit, &work);
  OpdockCall call = kernel.call;
  call.device = device.index;
  call.stream = work.stream();
  const Running now{work, op, unit.driver};
  const Running* outer = std::exchange(running, &now);
  OpdockStatus status = body.run(body.context, &call);
  running = outer;
  finish_call(call, status);
}

Driver* running_driver() noexcept { return running != nullptr ? &running->driver : nullptr; }

void drain(Driver& driver) noexcept {
  for (Unit& unit : driver.units) {
    for (Queue* queue : unit.queues()) queue->drain();
  }
}

void* scratch_for_kernel(OpdockCall* /*call*/, uint64_t bytes) noexcept try {
  return running != nullptr ? running->work.scratch(bytes) : nullptr;
} catch (const std::exception&) {
  return nullptr;
}

const char* called_operator(OpdockCall* /*call*/) noexcept {
  const Operator* op = thread_state.called;
  if (op == nullptr && running != nullptr) op = &running->op;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): each name ends in a zero
  return op != nullptr ? op->name().data() : "";
}

}  // namespace opdock::device
