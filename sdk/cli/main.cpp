// The command line. Only this file pays for compiling CLI11.
#include <opdock/backend.hpp>
#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "bench_command.hpp"
#include "conform_command.hpp"
#include "deps_command.hpp"
#include "explain_command.hpp"
#include "new_command.hpp"
#include "ops_command.hpp"
#include "plugins_command.hpp"
#include "run_command.hpp"
#include "terminal.hpp"

namespace opdock::cli {
namespace {

/// The flags that may come before or after the command.
struct SharedFlags {
  std::string config;
  std::string backends;
  std::string fallback;
  bool json = false;

  Config resolve() const {
    Config resolved = config.empty() ? Config::from_environment() : Config::from_file(config);
    if (!backends.empty()) resolved.select_backends(backends);
    if (!fallback.empty()) resolved.fallback = parse_fallback_policy(fallback);
    return resolved;
  }
};

/// An empty value, as from an unset shell variable, must not pass for a flag that was left out.
CLI::Option* add_text(CLI::App& app, const char* flag, const char* type, std::string& into,
                      const char* help) {
  return app.add_option(flag, into, help)->type_name(type)->check([](const std::string& value) {
    return std::string(value.empty() ? "the value is empty" : "");
  });
}

/// CLI11 alone would read 010 as octal, and clip a number that is too large.
template <class T>
void add_number(CLI::App& app, const char* flag, auto& into, T least, const char* help) {
  const auto parse = [&into, flag, least](const std::string& text) {
    const char* end = text.data() + text.size();
    T number{};
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    into = number;
    if (error == std::errc() && stop == end && number >= least && std::isfinite(number)) return;
    fail("{} is \"{}\"; give {} of at least {}", flag, text,
         std::is_integral_v<T> ? "a whole number" : "a number", least);
  };
  app.add_option_function<std::string>(flag, parse, help)
      ->type_name(std::is_integral_v<T> ? "N" : "X");
}

void add_shared(CLI::App& app, SharedFlags& flags) {
  add_text(app, "--config", "FILE", flags.config,
           "The config, in place of OPDOCK_CONFIG or the user's");
  add_text(app, "--backend", "A,B", flags.backends,
           "Backends in order of preference: names, libraries or manifests");
  add_text(app, "--fallback", "POLICY", flags.fallback, "allow, warn or error");
  app.add_flag("--json", flags.json, "Print the result as JSON");
}

CLI::App& add_command(CLI::App& app, const char* name, const char* summary, const char* example) {
  return *app.add_subcommand(name, summary)->footer(fmt::format("Example: opdock {}", example));
}

CLI::App& add_run(CLI::App& app, RunOptions& options) {
  CLI::App& run = add_command(app, "run", "Run a model that torch.export.save wrote",
                              "run model.pt2 --inputs in.safetensors --expect out.safetensors");
  add_text(run, "model", "FILE", options.model, "A .pt2 file from PyTorch 2.9 or newer")
      ->required();
  add_text(run, "--inputs", "FILE", options.inputs,
           "A safetensors file with the inputs by name; random if left out");
  add_text(run, "--output", "FILE", options.output, "Write the outputs as safetensors");
  add_text(run, "--expect", "FILE", options.expect,
           "Compare the outputs with these, and exit with 1 if they differ");
  add_text(run, "--profile", "FILE", options.profile,
           "Write each kernel's time as Chrome trace JSON");
  add_number(run, "--tolerance", options.tolerance, 0.0,
             "The error allowed, as a share of the largest expected magnitude "
             "(default 1e-4; 2^-8 for float16, 2^-5 for bfloat16)");
  add_number(run, "--repeat", options.repeat, 1,
             "Run N times, and report the median time (default 1)");
  add_number<uint64_t>(run, "--seed", options.seed, 0, "The seed of the random inputs (default 0)");
  add_text(run, "--program", "NAME", options.program, "The program, if the file has several");
  CLI::Option* crosscheck =
      run.add_flag("--crosscheck", options.crosscheck,
                   "Repeat each operator on the reference, and name the first that disagrees");
  add_text(run, "--node", "NAME", options.node, "Crosscheck only this node")->needs(crosscheck);
  return run;
}

CLI::App& add_explain(CLI::App& app, ExplainOptions& options) {
  CLI::App& explain =
      add_command(app, "explain", "Show who serves each operator, and which kernel to write next",
                  "explain model.pt2 --backend build/libacme.so");
  add_text(explain, "subject", "OP|FILE", options.subject, "An operator, a glob or a .pt2 file")
      ->required();
  add_text(explain, "--program", "NAME", options.program, "The program, if the file has several");
  return explain;
}

CLI::App& add_bench(CLI::App& app, diagnostics::BenchOptions& options) {
  CLI::App& bench = add_command(app, "bench", "Time a plugin's operators beside another plugin's",
                                "bench build/libacme.so --against onednn --op '*mm'");
  add_text(bench, "plugin", "PLUGIN", options.plugin, "A name, a library or a manifest")
      ->required();
  add_text(bench, "--against", "PLUGIN", options.against, "The other one (default reference)");
  bench.add_option("--op", options.ops, "Only these operators; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  return bench;
}

CLI::App& add_new(CLI::App& app, ProjectOptions& options, bool& json) {
  CLI::App& command =
      add_command(app, "new", "Make a plugin project in ./NAME", "new acme --lang c");
  add_text(command, "name", "NAME", options.name, "The plugin's name")->required();
  add_text(command, "--lang", "c|cpp", options.language, "The language (default cpp)");
  command.add_flag("--device", options.device, "A plugin in C whose tensors lie in its own memory");
  command.add_flag("--json", json, "Print the result as JSON");
  return command;
}

CLI::App& add_conform(CLI::App& app, ConformOptions& options) {
  CLI::App& conform = add_command(app, "conform", "Compare a plugin's kernels with the reference",
                                  "conform onednn --op 'conv*'");
  add_text(conform, "plugin", "PLUGIN", options.run.plugin, "A name, a library or a manifest")
      ->required();
  conform.add_option("--op", options.run.ops, "Only these operators; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  add_number<uint64_t>(conform, "--seed", options.run.seed, 0, "The seed of the cases (default 0)");
  add_text(conform, "--case", "ID", options.run.case_id, "Only this case");
  add_text(conform, "--sizes", "m=1,B=2x3", options.run.sizes, "That case's sizes");
  conform.add_option("--after", options.run.after, "Run this before that case; may be repeated")
      ->type_name("ID")
      ->allow_extra_args(false);
  add_text(conform, "--shard", "I/N", options.shard, "Only this share of the cases");
  conform.add_flag("--thorough", options.run.thorough,
                   "Every case, not a sample of the costly ones");
  add_number(conform, "--device", options.run.device, 0,
             "Which of the plugin's devices (default 0)");
  add_number(conform, "--jobs", options.jobs, 0,
             "Worker processes (default one for each core, up to 8); 0 for a debugger");
  add_number(conform, "--timeout", options.run.timeout, 0.001,
             "Seconds until a case counts as hung (default 30)");
  conform.add_flag("--no-shrink", options.no_shrink, "Do not run failures again to shrink them");
  add_text(conform, "--expected-failures", "FILE", options.run.expected_failures,
           "A YAML list of the cases that are known to fail");
  add_text(conform, "--junit", "FILE", options.junit, "Write the report as JUnit XML");
  add_text(conform, "--html", "FILE", options.html, "Write the report as one HTML page");
  return conform;
}

CLI::App& add_deps(CLI::App& app, DepsOptions& options) {
  CLI::App& deps = add_command(app, "deps", "List the operators that models can reach",
                               "deps model.pt2 > operators.txt");
  deps.add_option("model", options.models, "The .pt2 files")->type_name("FILE");
  deps.add_flag("--derivatives", options.derivatives, "Add what their gradients need");
  deps.add_option("--op", options.ops, "Operators that the program calls too; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  add_text(deps, "--program", "NAME", options.program, "The program, if the files have several");
  return deps;
}

void require_command(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  const std::vector<std::string> unknown = app.remaining();
  if (unknown.empty()) {
    if (app.get_subcommands().empty()) fail("give a command; {}", suggest("", names));
  } else if (unknown[0].starts_with('-')) {
    fail("unknown option \"{}\"; see opdock --help", unknown[0]);
  } else if (lower_case(unknown[0]).ends_with(".pt2")) {
    fail("give a command; did you mean \"opdock run {}\"?", unknown[0]);
  } else {
    fail("unknown command \"{}\"; {}", unknown[0], suggest(unknown[0], names));
  }
}

int dispatch(int argc, char** argv) {
  CLI::App app("Runs tensor operators and PyTorch models on backend plugins.", "opdock");
  app.set_version_flag(
      "--version", fmt::format("opdock {} (plugin ABI {})", OPDOCK_VERSION, OPDOCK_ABI_VERSION));
  RunOptions run_options;
  ConformOptions conform_options;
  ExplainOptions explain_options;
  diagnostics::BenchOptions bench_options;
  ProjectOptions project_options;
  std::string pattern;
  CLI::App& run = add_run(app, run_options);
  CLI::App& plugins = add_command(app, "plugins", "List the plugins: what loads, and why not",
                                  "plugins --config opdock.yaml");
  CLI::App& ops = add_command(app, "ops", "List the operators, and the backends that have kernels",
                              "ops '*norm*'");
  add_text(ops, "glob", "GLOB", pattern, "Only these operators");
  CLI::App& conform = add_conform(app, conform_options);
  SharedFlags flags;
  DepsOptions deps_options;
  CLI::App& deps = add_deps(app, deps_options);
  add_shared(deps, flags);
  for (CLI::App* each : {&app, &run, &plugins, &ops, &conform}) add_shared(*each, flags);
  // Left out of conform's help, and parsed only to say why they are refused.
  for (const char* flag : {"--backend", "--fallback"}) conform.get_option(flag)->group("");
  CLI::App& explain = add_explain(app, explain_options);
  CLI::App& bench = add_bench(app, bench_options);
  for (CLI::App* each : {&explain, &bench}) add_shared(*each, flags);
  for (const char* flag : {"--backend", "--fallback"}) bench.get_option(flag)->group("");
  CLI::App& new_project = add_new(app, project_options, flags.json);
  app.footer(
      "Example: opdock run model.pt2 --backend reference\n"
      "Exit status: 0 done, 1 a check failed, 2 bad usage or input.");
  app.require_subcommand(0, 1)->allow_extras();
  std::vector<const char*> words(argv, argv + argc);
  if (argc > 1 && std::string_view(words[1]) == "help") words[1] = "--help";
  try {
    app.parse(argc, words.data());
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> command = app.get_subcommands();
    fail("{}; see opdock {}--help", error.what(),
         command.empty() ? "" : command[0]->get_name() + " ");
  }
  require_command(app);
  if (conform.parsed() && !(flags.backends.empty() && flags.fallback.empty())) {
    fail(
        "conform checks only the plugin that it names, and counts a fallback as unsupported; leave "
        "out --backend and --fallback");
  }
  if (bench.parsed() && !(flags.backends.empty() && flags.fallback.empty())) {
    fail("bench times each plugin alone; leave out --backend and --fallback, and use --against");
  }
  if (new_project.parsed()) return run_new(project_options, flags.json);

  const Config config = flags.resolve();
  explain_options.json = flags.json;
  if (explain.parsed()) return run_explain(config, explain_options);
  if (bench.parsed()) return run_bench(config, bench_options, flags.json);
  run_options.config = flags.config;
  conform_options.run.config_file = flags.config;
  run_options.backends = flags.backends;
  run_options.fallback = flags.fallback;
  run_options.json = conform_options.json = flags.json;
  if (run.parsed()) return run_model(config, run_options);
  if (deps.parsed()) return run_deps(config, deps_options, flags.json);
  if (plugins.parsed()) return run_plugins(config, flags.json);
  if (ops.parsed()) return run_ops(config, pattern, flags.json);
  return run_conform(config, conform_options);
}

}  // namespace
}  // namespace opdock::cli

int main(int argc, char** argv) try {
  opdock::set_log_handler(opdock::cli::tell_log);
  if (argc == 2 && argv[1] == opdock::cli::kWorkerFlag) {
    return opdock::conformance::serve_as_worker();
  }
  const int status = opdock::cli::dispatch(argc, argv);
  opdock::shutdown();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    opdock::fail("cannot write the result: {}", std::strerror(errno));
  }
  return status;
} catch (const std::bad_alloc&) {
  opdock::cli::tell("out of memory");
  return opdock::cli::kBadInput;
} catch (const std::exception& error) {
  opdock::cli::tell(error.what());
  return opdock::cli::kBadInput;
}
