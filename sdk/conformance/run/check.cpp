#include "run/check.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "elements.hpp"
#include "judge/compare.hpp"

namespace opdock::conformance {
namespace {

/// The in-place or the `out=` variant, or null.
const Operator* variant_of(const Operator& op, bool in_place) {
  static const auto variants = [] {
    std::map<std::pair<const Operator*, bool>, const Operator*> all;
    for (const Operator* variant : all_operators()) {
      const Schema& schema = variant->schema();
      if (schema.variant_of == nullptr) continue;
      all[{schema.variant_of, schema.arguments[0].alias == Alias::kWritten}] = variant;
    }
    return all;
  }();
  const auto found = variants.find({&op, in_place});
  return found == variants.end() ? nullptr : found->second;
}

bool overflows_int32(const Tensor& result) {
  if (result.dtype() != kInt64) return false;
  const std::span numbers(result.data<int64_t>(), static_cast<size_t>(result.numel()));
  return !std::ranges::all_of(numbers,
                              [](int64_t number) { return std::in_range<int32_t>(number); });
}

/// Poison is NaN, so it would pass where NaN is right.
bool is_unwritten(const Tensor& result) {
  if (!is_floating(result.dtype()) || result.numel() == 0) return false;
  const std::span first(static_cast<const uint16_t*>(result.data()),
                        static_cast<size_t>(element_size(result.dtype()) / 2));
  return std::ranges::count(first, static_cast<uint16_t>(Poison::kOutput)) == std::ssize(first);
}

}  // namespace

Outcome failed(const Call& call, std::string cause, std::vector<std::string> arguments) {
  return {Verdict::kFailed,
          {.cause = std::move(cause),
           .call = std::string(call.op->name()),
           .arguments = std::move(arguments)}};
}

bool has_destination(const Case& of) {
  return of.probe.destination <= Destination::kGuarded ||
         variant_of(of.op, of.probe.destination == Destination::kInPlace) != nullptr;
}

bool exceeds_device(const Target& target, const Case& of, const Error& error) {
  // No case but a far one needs more.
  constexpr uint64_t kEnough = uint64_t{256} << 20U;
  if (target.device().is_host()) return false;
  const auto is_short = [](uint64_t bytes) { return bytes != 0 && bytes < kEnough; };
  const DeviceInfo& limits = target.limits();
  if (error.code() == ErrorCode::kUnsupported) {
    return of.probe.is_far() || is_short(limits.max_buffer_bytes);
  }
  return error.code() == ErrorCode::kOutOfMemory &&
         (of.probe.is_far() || is_short(limits.memory_bytes) || is_short(limits.max_buffer_bytes));
}

bool must_overflow(const Target& target, const Expected& expected) {
  return target.limits().int64_as_int32 && std::ranges::any_of(expected.results, overflows_int32);
}

void Answer::collect(Device device) try {
  if (device.is_host()) return;
  Stream::current(device).synchronize();
  for (Tensor& result : results) {
    if (result.defined() && !result.is_on_host()) result = transfer(result, kHost);
  }
} catch (const Error& late) {
  if (!error) error = late;
  results.clear();
}

Check::Check(const Target& target, const Case& of, Inputs& inputs, const Expected& expected)
    : target_(target),
      case_(of),
      inputs_(inputs),
      expected_(expected),
      call_(inputs.call()),
      image_(inputs.image()),
      witness_(target, of.op) {}

bool Check::aim(Random& random) {
  const Probe& probe = case_.probe;
  const Operator* variant = variant_of(case_.op, probe.destination == Destination::kInPlace);
  if (probe.destination == Destination::kFresh || variant == nullptr) return true;
  if (expected_.results.empty()) {
    // With no result to size an output by, the call makes its own.
    return probe.destination == Destination::kGuarded;
  }
  const Tensor& result = expected_.results[0];
  if (probe.destination == Destination::kInPlace || probe.destination == Destination::kAliased) {
    written_ = &inputs_.buffers()[*probe.argument];
    const Tensor& target = written_->tensor();
    if (target.sizes() != result.sizes() || target.dtype() != dtype_of(result)) return false;
  } else {
    if (probe.destination == Destination::kOut && !suits(probe.out_arrangement, result.sizes())) {
      return false;
    }
    written_ = &out_.emplace(
        result.sizes(), dtype_of(result),
        lay_out(probe.out_arrangement, result.sizes(), random, target_.limits().alignment),
        Poison::kOutput, target_.device());
    out_->send();
  }
  call_.op = image_.op = variant;
  if (probe.destination != Destination::kInPlace) {
    call_.args.emplace_back(written_->tensor());
    image_.args.emplace_back(written_->image());
  }
  if (!out_) arguments_ = image_.describe_arguments();
  return true;
}

void Check::start(Watch watch) try {
  watch_ = watch;
  // A fallback would move the gigabytes between a far tensor's elements.
  const bool stays = case_.probe.is_far() && !target_.device().is_host();
  const UseBackends use(stays ? Router::only(target_.backend())
                              : target_.router_for(case_.op, inputs_.dtype()));
  const UseDevice there(target_.device());
  // A call that must fail is left to do so late, since its error must still name the operator.
  if (watch == Watch::kGuards && !expected_.results.empty()) {
    witness_.guard_outputs(written_ != nullptr ? written_->tensor() : Tensor());
  }
  std::optional<UseWatcher> watching;
  if (watch != Watch::kNothing) watching.emplace(witness_);
  answer_.results = call_.run();
} catch (const Error& error) {
  answer_.error = error;
}

Outcome Check::finish() {
  if (written_ != nullptr) answer_.results.clear();
  answer_.collect(target_.device());
  const Verdict verdict = watch_ == Watch::kNothing ? Verdict::kNative : witness_.verdict();
  if (verdict == Verdict::kUnsupported) return {verdict};
  if (answer_.error && exceeds_device(target_, case_, *answer_.error)) {
    return {Verdict::kUnsupported};
  }
  for (const Buffer& buffer : inputs_.buffers()) buffer.fetch();
  if (out_) out_->fetch();
  if (written_ != nullptr) answer_.results = {written_->image()};

  std::string cause = find_damage();
  if (cause.empty() && may_overflow_on_the_way()) return {Verdict::kNoCase};
  if (cause.empty()) cause = judge();
  if (cause.empty()) return {verdict};
  if (verdict == Verdict::kDecomposed && !witness_.launched().empty()) {
    cause += "; it ran as";
    for (const Operator* part : witness_.launched()) cause += fmt::format(" {}", part->name());
  }
  return failed(image_, std::move(cause),
                arguments_.empty() ? image_.describe_arguments() : arguments_);
}

DType Check::dtype_of(const Tensor& result) const {
  return expected_.is_widened && result.dtype() == kFloat64 ? inputs_.dtype() : result.dtype();
}

std::string Check::find_damage() const {
  if (!witness_.misdeed().empty()) return witness_.misdeed();
  if (const std::string place = written_ != nullptr ? written_->damage(true) : ""; !place.empty()) {
    return "the kernel wrote outside its output, " + place;
  }
  for (size_t i = 0; i < inputs_.buffers().size(); ++i) {
    const Buffer& buffer = inputs_.buffers()[i];
    const std::string place = &buffer == written_ ? "" : buffer.damage(false);
    if (place.empty()) continue;
    return fmt::format("the kernel changed its input {}, {}",
                       case_.op.schema().arguments[inputs_.draft().slots()[i].position].name,
                       place);
  }
  return {};
}

/// Where int32 stands for int64, a partial sum, a step of a decomposition or a number may be out of
/// range although the results are not. The error is then no fault, and no pass.
bool Check::may_overflow_on_the_way() const {
  if (!target_.limits().int64_as_int32 || inputs_.dtype() != kInt64 || !answer_.error ||
      answer_.error->code() != ErrorCode::kOutOfRange || expected_.results.empty() ||
      std::ranges::any_of(expected_.results, overflows_int32)) {
    return false;
  }
  const auto is_wide = [](const ValueRef& arg) {
    return arg.type() == Type::kInt && !std::in_range<int32_t>(arg.integer());
  };
  return case_.probe.values == Values::kSpecial ||
         (!case_.subject.pointwise && case_.subject.rounds()) ||
         std::ranges::any_of(image_.refs(), is_wide);
}

std::string Check::judge() const {
  const std::optional<Error>& error = answer_.error;
  const bool overflows = must_overflow(target_, expected_);
  if (!expected_.results.empty() && !overflows) {
    if (error) return fmt::format("the call failed: {}", error->what());
    std::string fault = compare(case_.subject, expected_, answer_.results,
                                Allowance::of(case_.op, witness_.launched(), target_.limits()));
    if (!fault.empty() || std::ranges::none_of(answer_.results, is_unwritten)) return fault;
    return "the kernel left a result unwritten where it should be NaN";
  }
  if (!error || error->code() != ErrorCode::kOutOfRange) {
    return fmt::format(
        "{}, so the call must fail with OPDOCK_OUT_OF_RANGE, {}",
        overflows ? "an int64 result does not fit in int32" : "an index is out of range",
        error ? fmt::format("not with: {}", error->what()) : "but it succeeded");
  }
  if (std::string_view(error->what())
          .starts_with(case_.op.name().substr(0, case_.op.name().find('.')))) {
    return {};
  }
  return fmt::format("the error must name the operator, so make it with `late_error`: {}",
                     error->what());
}

Outcome check_call(const Target& target, const Case& of, Inputs& inputs, Random& random, int times,
                   Check::Watch watch) {
  const std::optional<Expected> expected =
      expect(target.reference(), of.subject, inputs.image(), inputs.dtype());
  if (!expected) return {Verdict::kNoCase};
  Outcome outcome{Verdict::kNative};
  for (int i = 0; i < times && outcome.passed(); ++i) {
    Check check(target, of, inputs, *expected);
    if (!check.aim(random)) return {Verdict::kNoCase};
    for (Buffer& buffer : inputs.buffers()) buffer.send();
    check.start(watch);
    outcome = check.finish();
  }
  return outcome;
}

}  // namespace opdock::conformance
