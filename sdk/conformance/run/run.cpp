// Choosing the cases of a run, and counting what comes of them.
#include <opdock/conformance.hpp>
#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <set>

#include "run/crash_notice.hpp"
#include "run/trial.hpp"

namespace opdock::conformance {
namespace {

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./:").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

/// "conv" for aten::conv2d, and "add" for aten::add_.Scalar.
std::string_view stem(std::string_view name) {
  name = name.substr(name.rfind(':') + 1);
  name = name.substr(0, name.find_first_of(".123"));
  return name.substr(0, name.find_last_not_of('_') + 1);
}

/// What to do in place of naming these operators, which have no kernels.
std::string advice(std::span<const Operator* const> ops) {
  // A shorter stem turns up by chance, as "ge" does in "gelu".
  constexpr size_t kLeastPart = 4;
  std::set<std::string_view> near;
  bool views = true;
  for (const Operator* op : ops) {
    if (op->schema().kind == OpKind::kView) continue;
    views = false;
    const std::string_view own = stem(op->name());
    for (const Subject& subject : subjects()) {
      const std::string_view other = stem(subject.name);
      const bool holds_it = own.size() >= kLeastPart && other.find(own) != std::string_view::npos;
      if (other == own || (holds_it && !other.ends_with("_backward"))) near.insert(subject.name);
    }
  }
  if (views) return "a view never reaches a plugin, so leave it out";
  if (near.empty()) {
    return "a composite runs as other operators, and docs/operators.md lists those with kernels";
  }
  return fmt::format("a composite runs as other operators, so try --op {}",
                     fmt::join(near, " --op "));
}

std::vector<const Subject*> choose_subjects(const Options& options) {
  std::set<std::string_view> wanted;
  for (const std::string& pattern : options.ops) {
    const std::vector<const Operator*> ops = require_operators(pattern);
    bool has_kernel = false;
    for (const Operator* op : ops) {
      if (op->schema().variant_of != nullptr) op = op->schema().variant_of;
      has_kernel = has_kernel || !op->schema().dtypes.empty();
      wanted.insert(op->name());
    }
    if (!has_kernel) fail("{} has no kernel to check; {}", pattern, advice(ops));
  }
  std::vector<const Subject*> chosen;
  for (const Subject& subject : subjects()) {
    const bool named =
        options.case_id.empty() || options.case_id.starts_with(fmt::format("{}/", subject.name));
    if (named && (wanted.empty() || wanted.contains(subject.name))) chosen.push_back(&subject);
  }
  std::ranges::sort(chosen, {}, &Subject::name);
  return chosen;
}

bool is_chosen(const Case& of, const Options& options) {
  if (!options.case_id.empty()) return of.id == options.case_id;
  if (of.probe.thorough && !options.thorough) return false;
  if (!options.thorough && of.rarity > 1 && Random::hash(~options.seed, of.id) % of.rarity != 0)
    return false;
  const Shard& shard = options.shard;
  return shard.count == 1 || Random::hash(0, of.id) % shard.count == shard.number - 1;
}

/// All of the command that repeats a case, but for its id.
std::string command_start(const Target& target, const Options& options) {
  const std::string& file = target.config_file();
  return fmt::format("opdock conform {}{} --seed {} --case ", shell_word(options.plugin),
                     file.empty() ? "" : " --config " + shell_word(file), options.seed);
}

void record(OperatorReport& report, const Case& of, Outcome outcome, const std::string& command) {
  if (outcome.verdict == Verdict::kNoCase) return;
  Tally& tally = of.probe.gradient ? report.gradients : report.dtypes[of.dtype];
  if (outcome.verdict != Verdict::kFailed) {
    ++(outcome.verdict == Verdict::kNative ? tally.native
       : outcome.passed()                  ? tally.decomposed
                                           : tally.unsupported);
    return;
  }
  ++tally.failed;
  outcome.failure.case_id = of.id;
  outcome.failure.command = command;
  report.failures.push_back(std::move(outcome.failure));
}

}  // namespace

Shard Shard::parse(std::string_view text) {
  Shard shard;
  if (text.empty()) return shard;
  const auto read = [](std::string_view digits, uint64_t& number) {
    const auto [stop, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return error == std::errc{} && stop == digits.data() + digits.size();
  };
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos || !read(text.substr(0, slash), shard.number) ||
      !read(text.substr(slash + 1), shard.count) || shard.number < 1 ||
      shard.number > shard.count) {
    fail("the shard is \"{}\"; write I/N with I from 1 to N, as in 1/4", text);
  }
  return shard;
}

Report run(const Config& config, const Options& options) {
  const std::vector<const Subject*> chosen = choose_subjects(options);
  const Target target(config, options);
  const std::string start = command_start(target, options);
  Report report{.plugin = target.backend().name,
                .seed = options.seed,
                .plugin_is_oracle = &target.backend() == target.reference().backends().front()};

  const CrashNotice notice;
  bool found = false;
  for (const Subject* subject : chosen) {
    OperatorReport part{std::string(subject->name)};
    for_each_case(*subject, [&](const Case& of) {
      if (!is_chosen(of, options)) return;
      found = true;
      part.has_kernel = !target.dtypes(of.op).empty();
      const std::string command = start + of.id;
      CrashNotice::set_message(fmt::format(
          "FAILED {}\n  the process exited or crashed\n  repeat: {}\n", of.id, command));
      record(part, of, run_case(target, of, {.seed = options.seed}), command);
    });
    if (part.total() != Tally()) report.operators.push_back(std::move(part));
  }
  if (!found && !options.case_id.empty()) {
    fail("there is no case \"{}\"{}; an id looks like aten::mm/float32/1/small", options.case_id,
         options.ops.empty() ? "" : " among the operators of --op");
  }
  return report;
}

}  // namespace opdock::conformance
