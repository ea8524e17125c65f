#include "run/witness.hpp"

#include <opdock/ops.hpp>

#include <fmt/format.h>

#include <list>

#include "run/buffer.hpp"
#include "run/float_state.hpp"

namespace opdock::conformance {
namespace {

IntList list_of(const OpdockTensor& tensor, const int64_t* numbers) {
  return {numbers, static_cast<size_t>(tensor.dl.ndim)};
}

bool has_gaps(const OpdockTensor& tensor) {
  int64_t span = 1;
  for (int d = 0; d < tensor.dl.ndim; ++d) span += (tensor.dl.shape[d] - 1) * tensor.dl.strides[d];
  return span != tensor.numel;
}

/// Takes the place of one output among a launch's arguments, for a scope.
class StandIn {
 public:
  StandIn(const Target& target, const OpdockValue& arg)
      : target_(target),
        // A launch runs on this very array.
        slot_(const_cast<OpdockValue&>(arg).as.tensor),
        original_(*slot_),
        buffer_(list_of(original_, original_.dl.shape), *from_dlpack(original_.dl.dtype),
                {.strides = Dims(list_of(original_, original_.dl.strides)), .offset = front()},
                Poison::kOutput, target.device()),
        described_(original_) {
    buffer_.send();
    const OpdockTensor& own = buffer_.tensor().abi();
    described_.dl.data = own.dl.data;
    described_.dl.byte_offset = own.dl.byte_offset;
    described_.storage = own.storage;
    slot_ = &described_;
  }
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn() { slot_ = &original_; }

  /// Passes the elements on to the output, and says where else the kernel wrote.
  std::string hand_over() const {
    buffer_.fetch();
    const Tensor& image = buffer_.image();
    target_.write(original_, {static_cast<const std::byte*>(image.data()),
                              static_cast<size_t>(image.numel() * element_size(image.dtype()))});
    return buffer_.damage(true);
  }

 private:
  int64_t front() const {
    if (target_.device().is_host()) return 0;
    return std::max<int64_t>(kGuardBytes, target_.limits().alignment) /
           (original_.dl.dtype.bits / 8);
  }

  const Target& target_;
  const OpdockTensor*& slot_;
  const OpdockTensor& original_;
  Buffer buffer_;
  OpdockTensor described_;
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
    if (out.numel == 0 || out.dl.data == guarded_ || has_gaps(out) ||
        std::ranges::any_of(launch.args.first(inputs), is_same)) {
      continue;
    }
    stand_ins.emplace_back(target_, arg);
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
