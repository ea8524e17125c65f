#include "run/settings.hpp"

#include <opdock/ops.hpp>

#include <fmt/format.h>

#include <deque>
#include <future>
#include <latch>

#include "run/busy_work.hpp"

namespace opdock::conformance {
namespace {

constexpr int kRounds = 3;

/// Checks of one call, ready to start.
class Rounds {
 public:
  Rounds(const Target& target, const Case& of, Inputs& inputs, int count, Random& random)
      : expected_(expect(target.reference(), of.subject, inputs.image(), inputs.dtype())) {
    if (!expected_ || expected_->results.empty()) return;
    // A stream reports one error, however many of its calls fail.
    if (must_overflow(target, *expected_)) return;
    for (int i = 0; i < count; ++i) {
      if (!checks_.emplace_back(target, of, inputs, *expected_).aim(random)) checks_.pop_back();
    }
  }

  bool empty() const { return checks_.empty(); }

  void start() {
    for (Check& check : checks_) check.start(Check::Watch::kLaunches);
  }

  Outcome finish() {
    Outcome outcome{Verdict::kNative};
    for (Check& check : checks_) {
      Outcome next = check.finish();
      if (outcome.passed()) outcome = std::move(next);
    }
    return outcome;
  }

 private:
  std::optional<Expected> expected_;
  std::deque<Check> checks_;
};

Outcome worse_of(Outcome first, Outcome second, std::string_view setting) {
  if (first.verdict == Verdict::kNoCase) return first;
  Outcome worse =
      first.passed() || second.verdict == Verdict::kFailed ? std::move(second) : std::move(first);
  worse.failure.cause = fmt::format("{}: {}", setting, worse.failure.cause);
  return worse;
}

}  // namespace

Outcome check_on_threads(const Target& target, const Case& of, std::array<Inputs*, 2> calls,
                         Random& random) {
  Rounds first(target, of, *calls[0], kRounds, random);
  Rounds second(target, of, *calls[1], kRounds, random);
  if (first.empty() || second.empty()) return {Verdict::kNoCase};
  for (Inputs* inputs : calls) {
    for (Buffer& buffer : inputs->buffers()) buffer.send();
  }
  // Made here, since a thread that failed to make one would leave the other waiting.
  std::optional<Stream> side;
  if (!target.device().is_host()) side.emplace(target.device());
  std::latch both(2);
  std::future<Outcome> other = std::async(std::launch::async, [&] {
    const UseBackends use(target.router());
    std::optional<UseStream> there;
    if (side) there.emplace(*side);
    both.arrive_and_wait();
    second.start();
    return second.finish();
  });
  both.arrive_and_wait();
  first.start();
  Outcome own = first.finish();
  return worse_of(std::move(own), other.get(), "with two threads calling at once");
}

Outcome check_on_side_stream(const Target& target, const Case& of, std::array<Inputs*, 2> calls,
                             Random& random) {
  const UseStream side{Stream(target.device())};
  Rounds first(target, of, *calls[0], 1, random);
  Rounds second(target, of, *calls[1], 1, random);
  if (first.empty() || second.empty()) return {Verdict::kNoCase};
  for (Inputs* inputs : calls) {
    for (Buffer& buffer : inputs->buffers()) buffer.send_ahead();
  }
  keep_busy(target, &of.op);
  for (Inputs* inputs : calls) {
    for (const Buffer& buffer : inputs->buffers()) {
      // An upload may wait for the stream, so a kernel is the better way.
      buffer.deliver(&of.op != &ops::aten::copy &&
                     target.way(ops::aten::copy, buffer.tensor().dtype()) ==
                         Decision::Way::kKernel);
    }
  }
  first.start();
  second.start();
  Outcome own = first.finish();
  return worse_of(std::move(own), second.finish(), "behind slow work on a side stream");
}

}  // namespace opdock::conformance
