#include "run_command.hpp"

#include <opdock/device.hpp>
#include <opdock/diagnostics/crash_report.hpp>
#include <opdock/fail.hpp>
#include <opdock/opdock.hpp>
#include <opdock/profiler.hpp>
#include <opdock/whole_file.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "run_report.hpp"
#include "terminal.hpp"

namespace opdock::cli {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

double ms_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

/// By any path or link. Neither need exist yet.
bool same_file(const fs::path& a, const fs::path& b) {
  if (a.empty() || b.empty()) return false;
  std::error_code error;
  if (fs::equivalent(a, b, error)) return true;
  const fs::path place = fs::weakly_canonical(fs::absolute(a), error);
  return !error && !fs::is_other(a, error) && place == fs::weakly_canonical(fs::absolute(b), error);
}

void protect_sources(const char* flag, const std::string& target, const RunOptions& options,
                     const Router& router) {
  const auto protect = [&](const fs::path& source, std::string_view role) {
    if (!same_file(target, source)) return;
    fail("{} {} would overwrite {}; give another file", flag, target, role);
  };
  if (&target != &options.output) protect(options.output, "the --output file");
  protect(options.model, "the model");
  protect(options.inputs, "the --inputs file");
  protect(options.expect, "the --expect file");
  protect(options.config, "the --config file");
  if (const char* file = std::getenv("OPDOCK_CONFIG")) protect(file, "the OPDOCK_CONFIG file");
  for (const Backend* backend : router.backends()) protect(backend->library, "a backend's library");
}

/// The file's tensors, under the names of the model's outputs.
NamedTensors read_expected(const std::string& file, const Model& model) {
  NamedTensors expected = read_safetensors(file);
  std::vector<std::string> outputs;
  std::vector<std::string> unchecked;
  for (const Port& port : model.outputs()) {
    outputs.push_back(port.name);
    if (!expected.contains(port.name)) unchecked.push_back(port.name);
  }
  std::vector<std::string> held;
  for (const auto& [name, tensor] : expected) held.push_back(name);

  if (!held.empty() && held.size() + unchecked.size() == outputs.size()) {
    if (!unchecked.empty()) {
      tell(fmt::format("{} has nothing for the outputs {}, so they go unchecked", file, unchecked));
    }
    return expected;
  }
  if (held.size() != 1 || outputs.size() != 1) {
    fail("{} has the tensors {}, and the model's outputs are {}; save them under those names", file,
         held, outputs);
  }
  tell(fmt::format("comparing the only output, {:?}, with {:?} in {}", outputs[0], held[0], file));
  return {{outputs[0], expected.begin()->second}};
}

std::vector<Tensor> make_inputs(const Model& model, const RunOptions& options, RunReport& report) {
  if (!options.inputs.empty()) return model.arrange(read_safetensors(options.inputs));
  if (model.inputs().empty()) return {};
  tell(fmt::format("no --inputs, so using random ones with seed {}", options.seed));
  report.seed = options.seed;
  return random_inputs(model);
}

const ir::Node* find_node(const ir::Graph& graph, const std::string& name) {
  if (name.empty()) return nullptr;
  std::vector<std::string> names;
  for (const ir::Node& node : graph.nodes()) {
    if (names.emplace_back(diagnostics::node_name(graph, node)) == name) return &node;
  }
  fail("the model has no node \"{}\"; {}", name, suggest(name, names));
}

Model load_model(const RunOptions& options, const Router& router) {
  const UseBackends chosen(router);
  Model model = Model::load(options.model, options.program);
  synchronize(router.backends().front()->device);
  return model;
}

/// Every run sees the same inputs, and the report keeps the first one's outputs.
class Runner {
 public:
  Runner(const Model& model, const Router& router, RunReport& report)
      : model_(model), router_(router), report_(report) {}

  void run(const std::vector<Tensor>& inputs, const ir::Node* only, Profiler* profiler) {
    std::vector<Tensor> fresh = inputs;
    for (size_t i = 0; i < fresh.size(); ++i) {
      if (model_.inputs()[i].written) fresh[i] = clone(fresh[i]);
      if (!report_.device.is_host()) fresh[i] = transfer(fresh[i], report_.device);
    }
    const std::vector<Tensor> outputs = timed(fresh, only, profiler);
    if (report_.run_ms.size() > 1) return;
    for (size_t i = 0; i < outputs.size(); ++i) {
      // A copy, since an output may be a buffer that the next run changes.
      report_.outputs.push_back({model_.outputs()[i].name, transfer(outputs[i], kHost)});
    }
  }

 private:
  void wait_for_devices() const {
    for (const Backend* backend : router_.backends()) synchronize(backend->device);
  }

  std::vector<Tensor> timed(const std::vector<Tensor>& inputs, const ir::Node* only,
                            Profiler* profiler) {
    const UseBackends chosen(router_);
    // A watcher slows each launch, so the runs that give the median go without.
    std::optional<UseWatcher> name_kernels;
    crashes_.forget_kernel();
    if (report_.run_ms.empty() || report_.crosscheck) name_kernels.emplace(crashes_);
    std::optional<UseWatcher> profile;
    if (profiler != nullptr) profile.emplace(*profiler);
    std::optional<diagnostics::Crosscheck> check;
    if (report_.crosscheck && !report_.crosscheck->result.first) {
      check.emplace(report_.crosscheck->result, only);
      ++report_.crosscheck->runs;
    }
    wait_for_devices();
    const Clock::time_point start = Clock::now();
    std::vector<Tensor> outputs = model_.run(inputs, [&](const ir::Node& node) {
      crashes_.enter(model_.graph(), node);
      if (check) check->enter(node);
    });
    wait_for_devices();
    report_.run_ms.push_back(ms_since(start));
    return outputs;
  }

  const Model& model_;
  const Router& router_;
  RunReport& report_;
  diagnostics::CrashReport crashes_;
};

void write_profile(const std::string& file, const Profiler& profiler) try {
  const std::string json = profiler.chrome_trace();
  write_whole_file(file, {{json}});
} catch (const Error& error) {
  fail(error.code(), "{}: {}", file, error.what());
}

}  // namespace

int run_model(const Config& config, const RunOptions& options) {
  const Router& router = Router::get(config);
  protect_sources("--output", options.output, options, router);
  protect_sources("--profile", options.profile, options, router);
  // Making inputs and copying outputs must not count as the model's fallbacks.
  const UseBackends housekeeping(Config{.backends = {{"reference"}}});

  RunReport report;
  for (const Backend* backend : router.backends()) report.backends.push_back(backend->name);
  report.device = router.backends().front()->device;
  const Clock::time_point start = Clock::now();
  const Model model = load_model(options, router);
  report.load_ms = ms_since(start);
  const ir::Node* only = find_node(model.graph(), options.node);
  if (options.crosscheck) report.crosscheck.emplace(CrosscheckReport{options, model.graph()});
  const auto disagrees = [&] { return report.crosscheck && report.crosscheck->result.first; };

  const NamedTensors expected =
      options.expect.empty() ? NamedTensors() : read_expected(options.expect, model);
  manual_seed(options.seed);
  const std::vector<Tensor> inputs = make_inputs(model, options, report);
  Profiler profiler;
  try {
    Runner runner(model, router, report);
    for (int run = 0; run < options.repeat; ++run) {
      runner.run(inputs, only, options.profile.empty() ? nullptr : &profiler);
    }
  } catch (const Error& error) {
    // A wrong result may well make a later operator fail, and is the more useful of the two.
    if (!disagrees()) throw;
    report.print_crosscheck(options.json);
    tell(fmt::format("the run then failed: {}", error.what()));
    return kCheckFailed;
  }
  report.fallbacks = router.fallbacks();

  NamedTensors outputs;
  for (auto& [name, tensor, agreement] : report.outputs) {
    outputs[name] = tensor;
    if (expected.contains(name)) agreement = compare(tensor, expected.at(name), options.tolerance);
  }
  if (!options.output.empty()) write_safetensors(options.output, outputs);
  if (!options.profile.empty()) write_profile(options.profile, profiler);
  if (options.json) {
    report.print_json();
  } else {
    report.print_text();
  }
  return report.agrees() && !disagrees() ? kDone : kCheckFailed;
}

}  // namespace opdock::cli
