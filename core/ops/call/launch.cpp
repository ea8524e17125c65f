#include <opdock/call/launch.hpp>
#include <opdock/device_calls.hpp>
#include <opdock/ops.hpp>
#include <opdock/watcher.hpp>

#include <algorithm>

#include "decomposed.hpp"
#include "device_copy.hpp"
#include "stand_ins.hpp"

namespace opdock::call {
namespace {

class Fit final : public CallFit {
 public:
  Fit(const Operator& op, Device device, std::span<OpdockValue> args)
      : op_(op), device_(device), args_(args) {}

  std::string objection(const Kernel& kernel) const override {
    if (kernel.contiguous_only || !kernel.backend->devices.empty()) {
      std::string reason = Demands(op_, kernel, device_, args_).objection();
      if (!reason.empty()) return reason;
    }
    return kernel.accepts == nullptr || accepts(kernel) ? std::string() : kRefused;
  }

 private:
  bool accepts(const Kernel& kernel) const {
    const Device target = serving_device(*kernel.backend, device_);
    if (!target.is_host()) return device::accepts(kernel, target, args_);
    OpdockCall call = kernel.call;
    const bool accepted = kernel.accepts(&call, args_.data(), args_.size());
    finish_call(call, nullptr);
    return accepted;
  }

  const Operator& op_;
  Device device_;
  std::span<OpdockValue> args_;
};

/// For arguments that suit the kernel and its device.
void run(const Operator& op, const Kernel& kernel, Device target, std::span<OpdockValue> args,
         detail::TypedCaller typed) {
  const auto body = [&](OpdockCall* call) {
    return kernel.typed != nullptr ? typed.call(typed.context, kernel.typed, call)
                                   : kernel.boxed(call, args.data(), args.size());
  };
  const auto start = [&] {
    if (target.is_host()) {
      OpdockCall call = kernel.call;
      finish_call(call, body(&call));
      return;
    }
    const auto erased = [](const void* context, OpdockCall* call) {
      return (*static_cast<decltype(&body)>(context))(call);
    };
    device::launch(op, kernel, target, args, {erased, &body});
  };
  if (thread_state.watchers == nullptr) {
    start();
  } else {
    const auto erased = [](const void* context) { (*static_cast<decltype(&start)>(context))(); };
    Launch{op, *kernel.backend, args, erased, &start}.run();
  }
}

}  // namespace

int64_t choose(const char* argument, std::string_view given,
               std::initializer_list<std::string_view> choices) {
  const auto* found = std::ranges::find(choices, given);
  if (found != choices.end()) return found - choices.begin();
  const std::vector<std::string> names(choices.begin(), choices.end());
  fail("unknown {} \"{}\"; {}", argument, given, suggest(given, names));
}

void require_dtypes(const Operator& op, DTypeSet dtypes) {
  if (op.schema().dtypes.contains(dtypes)) return;
  fail("it is not defined for {}; convert to one of {}", describe(dtypes),
       describe(op.schema().dtypes));
}

bool detail::launch_boxed(const Operator& op, DTypeSet dtypes, std::span<OpdockValue> args,
                          TypedCaller typed) {
  require_dtypes(op, dtypes);
  const bool with_devices = device::any_opened();
  Device device = thread_state.device.is_host() ? kHost : thread_state.device;
  const bool is_copy = &op == &ops::aten::copy;
  if (is_copy && with_devices) {
    if (copy_across(*args.back().as.tensor, *args.front().as.tensor)) return true;
    device = device::device_of(*args.back().as.tensor);
  }
  const Kernel* kernel =
      Router::current().select(op, dtypes, device, Fit(op, device, args), may_decompose(op));
  if (kernel == nullptr) return false;
  if (!with_devices && !kernel->contiguous_only) {
    run(op, *kernel, kHost, args, typed);
    return true;
  }

  const Demands demands(op, *kernel, device, args);
  if (is_copy && demands.needs_local_copies()) {
    copy_by_index(tensor_of(*args.back().as.tensor), tensor_of(*args.front().as.tensor));
    return true;
  }
  const StandIns stand_ins(demands, args);
  run(op, *kernel, demands.target(), args, typed);
  stand_ins.write_back();
  return true;
}

}  // namespace opdock::call
