#include "run/check.hpp"

#include <fmt/format.h>

#include <map>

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

class Check {
 public:
  Check(const Case& of, Inputs& inputs, const Expected& expected)
      : case_(of), inputs_(inputs), expected_(expected), call_(inputs.call()) {}

  /// Turns the call into the variant that the probe wants. False if the result does not suit it.
  bool aim(Random& random) {
    const Probe& probe = case_.probe;
    const Operator* variant = variant_of(case_.op, probe.destination == Destination::kInPlace);
    if (probe.destination == Destination::kFresh || variant == nullptr) return true;
    if (expected_.results.empty()) return probe.destination == Destination::kGuarded;
    const Tensor& result = expected_.results[0];
    if (probe.destination == Destination::kInPlace || probe.destination == Destination::kAliased) {
      written_ = &inputs_.buffers()[*probe.argument];
      const Tensor& target = written_->tensor();
      if (target.sizes() != result.sizes() || target.dtype() != dtype_of(result)) return false;
    } else {
      if (probe.destination == Destination::kOut && !suits(probe.out_arrangement, result.sizes())) {
        return false;
      }
      written_ =
          &out_.emplace(result.sizes(), dtype_of(result),
                        lay_out(probe.out_arrangement, result.sizes(), random), Poison::kOutput);
    }
    call_.op = variant;
    if (probe.destination != Destination::kInPlace) call_.args.emplace_back(written_->tensor());
    return true;
  }

  Outcome run(const Target& target) {
    // A call that writes to its input must be described first.
    std::vector<std::string> arguments;
    if (written_ != nullptr && !out_) arguments = call_.describe_arguments();
    for (Buffer& buffer : inputs_.buffers()) buffer.remember();
    if (out_) out_->remember();
    if (written_ == nullptr) poison_pool();

    const Answer answer = target.answer(case_.op, call_);
    if (!answer.served) return {Verdict::kUnsupported};
    std::string cause = find_damage();
    if (cause.empty()) cause = judge(answer);
    if (cause.empty()) return {Verdict::kNative};
    return failed(call_, std::move(cause),
                  arguments.empty() ? call_.describe_arguments() : arguments);
  }

 private:
  DType dtype_of(const Tensor& result) const {
    return expected_.is_widened && result.dtype() == kFloat64 ? inputs_.dtype() : result.dtype();
  }

  /// The pool hands out the blocks that it got last, so these become the call's outputs.
  void poison_pool() const {
    std::vector<Tensor> blocks;
    for (const Tensor& result : expected_.results) {
      poison(blocks.emplace_back(allocate_tensor(result.sizes(), dtype_of(result))),
             Poison::kOutput);
    }
  }

  std::string find_damage() const {
    if (const std::string place = written_ != nullptr ? written_->damage(true) : "";
        !place.empty()) {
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

  std::string judge(const Answer& answer) const {
    if (!expected_.results.empty()) {
      return answer.error ? fmt::format("the call failed: {}", answer.error->what())
                          : compare(case_.subject, expected_, answer.results);
    }
    if (answer.error && answer.error->code() == ErrorCode::kOutOfRange) return {};
    return fmt::format(
        "an index is out of range, so the call must fail with OPDOCK_OUT_OF_RANGE, {}",
        answer.error ? fmt::format("not with: {}", answer.error->what()) : "but it succeeded");
  }

  const Case& case_;
  Inputs& inputs_;
  const Expected& expected_;
  Call call_;
  std::optional<Buffer> out_;
  const Buffer* written_ = nullptr;
};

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

Outcome check_call(const Target& target, const Case& of, Inputs& inputs, Random& random,
                   int times) {
  const std::optional<Expected> expected =
      expect(target.reference(), of.subject, inputs.call(), inputs.dtype());
  if (!expected) return {Verdict::kNoCase};
  Outcome outcome{Verdict::kNative};
  for (int i = 0; i < times && outcome.passed(); ++i) {
    Check check(of, inputs, *expected);
    if (!check.aim(random)) return {Verdict::kNoCase};
    outcome = check.run(target);
  }
  return outcome;
}

}  // namespace opdock::conformance
