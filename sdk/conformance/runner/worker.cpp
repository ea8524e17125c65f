// The runner's side of runner/messages.hpp.
#include <opdock/fail.hpp>

#include <algorithm>

#include "runner/process.hpp"

namespace opdock::conformance {
namespace {

/// Seconds for the steps that run no code of the plugin.
constexpr double kOwnTimeout = 120;

class Worker : public Executor {
 public:
  Worker(const Config& config, const Options& options, Output output)
      : setup_{config, options}, output_(std::move(output)) {}

  Plan plan() override {
    start(true);
    process_->send(AskForPlan{});
    return std::get<Plan>(process_->receive(std::max(kOwnTimeout, timeout())));
  }

  void run(const Request& request, const Listener& listener) override {
    Drawing drawing;
    try {
      if (!process_) start_again();
      process_->send(request);
      for (size_t answered = 0; answered < request.ids.size();) {
        Message message = process_->receive(request.timeout);
        if (auto* drawn = std::get_if<Drawing>(&message)) {
          drawing = std::move(*drawn);
          continue;
        }
        auto& result = std::get<Result>(message);
        result.drawing = std::exchange(drawing, {});
        ++answered;
        if (!listener(std::move(result))) return restart();
      }
    } catch (const Death& death) {
      restart();
      const Failure failure{.cause = death.cause,
                            .call = drawing.call,
                            .arguments = drawing.arguments,
                            .output = death.output};
      listener({{Verdict::kFailed, failure}, death.ending, drawing});
    }
  }

  void restart() override { process_.reset(); }

  void finish() override {
    if (process_) process_->finish(timeout());
  }

 private:
  double timeout() const { return setup_.options.timeout; }

  /// What the plugin prints as it loads is worth seeing once.
  void start(bool is_first) {
    process_.emplace(setup_.options.worker);
    try {
      process_->receive(kOwnTimeout);
    } catch (const Death& death) {
      fail(ErrorCode::kUnavailable, "cannot start the worker {}: {}\n{}", setup_.options.worker[0],
           death.cause, death.output);
    }
    if (is_first) process_->set_output(output_);
    process_->send(setup_);
    process_->receive(timeout());
    process_->set_output(output_);
  }

  void start_again() try { start(false); } catch (Death& death) {
    death.cause += " as the plugin loaded";
    throw;
  } catch (const Error& error) {
    fail(error.code(), "{}; the first worker had loaded the plugin, so try --jobs 1", error.what());
  }

  Setup setup_;
  Output output_;
  std::optional<Process> process_;
};

}  // namespace

std::unique_ptr<Executor> make_worker(const Config& config, const Options& options, Output output) {
  return std::make_unique<Worker>(config, options, std::move(output));
}

}  // namespace opdock::conformance
