#include <opdock/device.hpp>
#include <opdock/diagnostics/bench.hpp>
#include <opdock/diagnostics/crash_report.hpp>
#include <opdock/fail.hpp>

#include <chrono>
#include <cmath>
#include <set>

#include "bench_calls.hpp"
#include "launch_log.hpp"
#include "run/target.hpp"

namespace opdock::diagnostics {
namespace {

using conformance::Call;
using conformance::Subject;
using Way = Timing::Way;

constexpr int kBatches = 7;
constexpr double kBatchSeconds = 2e-3;
constexpr double kMostCalls = 2000;  ///< in a batch, since a device may queue them all
/// Once a call has had this much, further batches would cost more than they tell.
constexpr double kEnoughSeconds = 0.2;

/// One plugin's side of one row. Its router has no other backend, so nothing can fall back.
class Contender {
 public:
  Contender(const Backend& backend, const Call& call, CrashReport& crashes, Timing& timing)
      : router_(Router::only(backend)),
        device_(backend.device),
        call_(call),
        results_(call.op->schema().results),
        timing_(timing) {
    attempt([&] {
      call_ = call.with_tensors([&](const Tensor& tensor) { return transfer(tensor, device_); });
      args_ = call_.refs();
      freeze_weights();
      LaunchLog log;
      const UseWatcher name_crashes(crashes);
      const UseWatcher watch(log);
      time(1);
      timing_.way = log.server_of(*call.op) != nullptr ? Way::kNative : Way::kDecomposed;
    });
    crashes.forget_kernel();
  }

  void run_batch() {
    if (!is_served() || spent_ > kEnoughSeconds) return;
    attempt([&] {
      if (count_ == 0) count_ = std::lround(std::clamp(kBatchSeconds / time(1), 1.0, kMostCalls));
      const double seconds = time(count_);
      spent_ += seconds;
      times_.push_back(seconds / static_cast<double>(count_));
      std::ranges::sort(times_);
      timing_.seconds = times_[(times_.size() - 1) / 2];
    });
  }

  bool is_served() const { return timing_.way == Way::kNative || timing_.way == Way::kDecomposed; }

 private:
  /// As in a loaded model, so that a backend may keep them packed.
  void freeze_weights() const {
    for (size_t i = 0; i < args_.size(); ++i) {
      const bool is_weight = call_.op->schema().arguments[i].name == "weight";
      if (is_weight && args_[i].type() == Type::kTensor) args_[i].tensor().freeze();
    }
  }

  double time(int64_t count) {
    synchronize(device_);
    const auto start = std::chrono::steady_clock::now();
    for (int64_t i = 0; i < count; ++i) call_.op->call(args_, results_);
    synchronize(device_);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  void attempt(const std::function<void()>& work) {
    const UseBackends use(router_);
    try {
      work();
    } catch (const Error& error) {
      timing_ = {.way = error.code() == ErrorCode::kUnsupported ? Way::kUnsupported : Way::kFailed,
                 .error = error.what()};
    }
  }

  const Router& router_;
  Device device_;
  Call call_;
  std::vector<ValueRef> args_;
  std::vector<Value> results_;
  Timing& timing_;
  int64_t count_ = 0;
  double spent_ = 0;
  std::vector<double> times_;
};

std::vector<const Subject*> choose_subjects(const std::vector<std::string>& patterns) {
  std::set<std::string_view> wanted;
  for (const std::string& pattern : patterns) {
    bool has_kernel = false;
    for (const Operator* op : require_operators(pattern)) {
      wanted.insert(plain_operator(*op).name());
      has_kernel = has_kernel || !plain_operator(*op).schema().dtypes.empty();
    }
    if (!has_kernel) {
      fail("{} has no kernel to time; `opdock explain {}` shows what it runs as", pattern, pattern);
    }
  }
  std::vector<const Subject*> chosen;
  for (const Subject& subject : conformance::subjects()) {
    if (patterns.empty() || wanted.contains(subject.name)) chosen.push_back(&subject);
  }
  std::ranges::sort(chosen, {}, &Subject::name);
  return chosen;
}

/// The first of the usual dtypes that the plugin has a kernel for, or else that the operator has.
DType choose_dtype(const Backend& backend, const Operator& op) {
  constexpr DType kUsual[] = {kFloat32, kBFloat16, kFloat16, kFloat64, kInt32,
                              kInt64,   kInt8,     kUInt8,   kInt16,   kBool};
  const Kernel* kernel = backend.kernel(op);
  const DTypeSet served = kernel != nullptr ? kernel->dtypes : op.schema().dtypes;
  const auto* found =
      std::ranges::find_if(kUsual, [&](DType dtype) { return served.contains(dtype); });
  return found != std::end(kUsual) ? *found : kFloat32;
}

}  // namespace

std::string_view name(Way way) {
  constexpr std::string_view kNames[] = {"native", "decomposed", "unsupported", "failed"};
  return kNames[static_cast<size_t>(way)];
}

std::optional<double> BenchRow::speedup() const {
  if (!plugin.seconds || !against.seconds) return std::nullopt;
  return *against.seconds / *plugin.seconds;
}

std::optional<double> BenchReport::speedup() const {
  double sum = 0;
  int count = 0;
  for (const BenchRow& row : rows) {
    if (const std::optional<double> ratio = row.speedup()) {
      sum += std::log(*ratio);
      ++count;
    }
  }
  return count > 0 ? std::optional(std::exp(sum / count)) : std::nullopt;
}

bool BenchReport::ok() const {
  return !rows.empty() && std::ranges::none_of(rows, [](const BenchRow& row) {
    return row.plugin.way == Way::kFailed || row.against.way == Way::kFailed;
  });
}

BenchReport bench(const Config& config, const BenchOptions& options) {
  const conformance::Target first(config, {.plugin = options.plugin});
  const conformance::Target second(config, {.plugin = options.against});
  const Backend& plugin = first.backend();
  const Backend& against = second.backend();
  BenchReport report{plugin.name, against.name};
  CrashReport crashes;
  const UseBackends housekeeping(Config{.backends = {{.plugin = "reference"}}});
  for (const Subject* subject : choose_subjects(options.ops)) {
    const Operator& op = *find_operator(subject->name);
    const DType dtype = choose_dtype(plugin, op);
    const size_t rows_before = report.rows.size();
    for (const auto& [call, shapes] : bench_calls(*subject, dtype)) {
      BenchRow row{&op, dtype, shapes};
      Contender ours(plugin, call, crashes, row.plugin);
      if (row.plugin.way == Way::kUnsupported) continue;
      Contender theirs(against, call, crashes, row.against);
      // In turns, so that a busy machine slows both alike.
      for (int batch = 0; batch < kBatches; ++batch) {
        ours.run_batch();
        theirs.run_batch();
      }
      report.rows.push_back(row);
    }
    if (report.rows.size() == rows_before) report.unsupported.push_back(&op);
  }
  return report;
}

}  // namespace opdock::diagnostics
