#include "run/witness.hpp"

#include <opdock/device_calls.hpp>
#include <opdock/ops.hpp>

#include <fmt/format.h>

#include <list>

#include "run/buffer.hpp"
#include "run/float_state.hpp"

namespace opdock::conformance {
namespace {

/// Takes the place of one output among a launch's arguments, for a scope.
class StandIn {
 public:
  explicit StandIn(const OpdockValue& arg)
      // A launch runs on this very array.
      : slot_(const_cast<OpdockValue&>(arg).as.tensor),
        given_(slot_),
        output_(tensor_of(*given_)),
        buffer_(output_.sizes(), output_.dtype(),
                {.strides = Dims(output_.strides()), .offset = front()}, Poison::kOutput,
                output_.device()) {
    buffer_.send();
    slot_ = &buffer_.tensor().abi();
  }
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn() { slot_ = given_; }

  /// Passes the elements on to the output, and says where else the kernel wrote.
  std::string hand_over() const {
    buffer_.fetch();
    device::transfer_into(output_, buffer_.image());
    return buffer_.damage(true);
  }

 private:
  /// The guard band that a buffer on a device lacks. Half the offset stays aligned, for int64.
  int64_t front() const {
    if (output_.is_on_host()) return 0;
    const int64_t alignment = info_of(output_.device()).alignment;
    return std::max(kGuardBytes, 2 * alignment) / element_size(output_.dtype());
  }

  const OpdockTensor*& slot_;
  const OpdockTensor* given_;
  Tensor output_;
  Buffer buffer_;
};

}  // namespace

void Witness::guard_outputs(const Tensor& guarded) {
  guards_ = true;
  guarded_ = guarded.defined() ? guarded.abi().dl.data : nullptr;
}

void Witness::watch(const Launch& launch) {
  if (&launch.backend != &target_.backend()) {
    (&launch.op == &ops::aten::copy && &op_ != &launch.op ? copied_elsewhere_ : fell_back_) = true;
    launch.run();
    return;
  }
  if (std::ranges::count(launched_, &launch.op) == 0) launched_.push_back(&launch.op);
  if (guards_ && &launch.op == &op_) {
    run_guarded(launch);
  } else {
    launch.run();
  }
  const std::string_view change = repair_float_state();
  if (!change.empty() && misdeed_.empty()) {
    misdeed_ = fmt::format("the kernel for {} {} on the calling thread, and left it so",
                           launch.op.name(), change);
  }
}

void Witness::run_guarded(const Launch& launch) {
  const size_t inputs = launch.args.size() - op_.schema().results;
  std::list<StandIn> stand_ins;
  for (const OpdockValue& arg : launch.args.subspan(inputs)) {
    if (arg.kind != OPDOCK_TENSOR) continue;
    const OpdockTensor& out = *arg.as.tensor;
    const auto is_same = [&](const OpdockValue& input) {
      return input.kind == OPDOCK_TENSOR && input.as.tensor->dl.data == out.dl.data;
    };
    if (out.numel == 0 || out.dl.data == guarded_ ||
        std::ranges::any_of(launch.args.first(inputs), is_same)) {
      continue;
    }
    stand_ins.emplace_back(arg);
  }
  launch.run();
  for (const StandIn& stand_in : stand_ins) {
    const std::string place = stand_in.hand_over();
    if (!place.empty() && misdeed_.empty()) {
      misdeed_ = "the kernel wrote outside its output, " + place;
    }
  }
}

Verdict Witness::verdict() const {
  if (fell_back_) return Verdict::kUnsupported;
  // The copies that the core makes around a kernel are not that kernel's work.
  if (std::ranges::count(launched_, &op_) != 0) return Verdict::kNative;
  if (copied_elsewhere_) return Verdict::kUnsupported;
  // On a device, a decomposition may be no more than an upload.
  return launched_.empty() && target_.device().is_host() ? Verdict::kNoCase : Verdict::kDecomposed;
}

}  // namespace opdock::conformance
