// What runs cases: this process, or a worker.
#pragma once

#include <memory>

#include "run/outcome.hpp"
#include "runner/plan.hpp"
#include "runner/sizes.hpp"

namespace opdock::conformance {

struct Request {
  std::vector<std::string> ids;
  uint64_t seed = 0;
  std::string sizes = {};  ///< as for `--sizes`
  bool describe = false;   ///< fill in Result::drawing, which takes time
  double timeout = kDefaultTimeout;
};

/// The first call of a case.
struct Drawing {
  CaseSizes sizes = {};
  std::string call = {};
  std::vector<std::string> arguments = {};
};

enum class Ending : uint8_t { kAnswered, kCrashed, kHung };

struct Result {
  Outcome outcome = {Verdict::kNoCase};
  Ending ending = Ending::kAnswered;
  Drawing drawing = {};

  bool failed() const { return outcome.verdict == Verdict::kFailed; }
};

/// Gets the result of each case in turn. If it returns false, the executor stops and restarts.
using Listener = std::function<bool(Result result)>;

/// Thrown where a process dies with no case to blame.
struct Death {
  Ending ending;
  std::string cause;
  std::string output;
};

class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// May throw a Death.
  virtual Plan plan() = 0;
  /// A case that ends its process is the last to run.
  virtual void run(const Request& request, const Listener& listener) = 0;
  /// The next case gets a new process, if there can be one.
  virtual void restart() {}
  /// Closes the plugin. May throw a Death.
  virtual void finish() {}
};

using Output = std::function<void(std::string_view text)>;

/// Its processes are killed when the thread that used it ends. `output` may be empty.
std::unique_ptr<Executor> make_worker(const Config& config, const Options& options, Output output);

}  // namespace opdock::conformance
