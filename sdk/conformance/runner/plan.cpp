#include "runner/plan.hpp"

#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "cases/plan.hpp"
#include "suites/suites.hpp"

namespace opdock::conformance {
namespace {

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

bool is_chosen(const std::string& id, const Options& options) {
  if (!options.case_id.empty()) return id == options.case_id;
  const Shard& shard = options.shard;
  return shard.count == 1 || Random::hash(0, id) % shard.count == shard.number - 1;
}

bool is_sampled(const Case& of, const Options& options) {
  if (options.thorough || !options.case_id.empty()) return true;
  if (of.probe.thorough) return false;
  return of.rarity == 1 || Random::hash(~options.seed, of.id) % of.rarity == 0;
}

/// The `far` cases drop out one by one where they find no room, which no count would show.
void note_lack_of_room(Plan& plan, const Target& target) {
  constexpr uint64_t kFarGibibytes = 32;
  const DeviceInfo& limits = target.limits();
  if (target.device().is_host() || limits.contiguous_only) return;
  if (limits.memory_bytes > kFarGibibytes << 30U) return;
  plan.untestable.emplace(
      "the far probe",
      fmt::format("offsets past 2^32 in float32 need a device that declares more than {} GiB",
                  kFarGibibytes));
}

void add_operators(Plan& plan, const Target& target, const Options& options) {
  if (options.case_id.empty()) note_lack_of_room(plan, target);
  for (const Subject* subject : choose_subjects(options)) {
    if (!subject->untestable.empty()) plan.untestable.emplace(subject->name, subject->untestable);
    Group group{.name = std::string(subject->name),
                .has_kernel = target.backend().kernel(*find_operator(subject->name)) != nullptr};
    for_each_case(*subject, [&](const Case& of) {
      if (!is_sampled(of, options) || !is_chosen(of.id, options)) return;
      group.cases.push_back({of.id, of.dtype, of.probe.gradient});
    });
    if (!group.cases.empty()) plan.groups.push_back(std::move(group));
  }
}

void add_suites(Plan& plan, const Options& options) {
  for (const SuiteCase& of : suite_cases()) {
    if (!is_chosen(of.id, options)) continue;
    const std::string name(group_of(of.id));
    auto group = std::ranges::find(plan.groups, name, &Group::name);
    if (group == plan.groups.end()) group = plan.groups.insert(group, {name, true});
    group->cases.push_back({of.id});
  }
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

void fail_for_unknown_case(std::string_view id, std::string_view where) {
  fail("there is no case \"{}\"{}; an id looks like aten::mm/float32/1/small", id, where);
}

Plan make_plan(const Target& target, const Options& options) {
  Plan plan{.plugin = target.backend().name,
            .plugin_is_oracle = &target.backend() == target.reference().backends().front(),
            .config_file = target.config_file(),
            .device = describe_device(target.device())};
  add_operators(plan, target, options);
  if (options.ops.empty()) add_suites(plan, options);
  if (plan.groups.empty() && !options.case_id.empty()) {
    fail_for_unknown_case(options.case_id,
                          options.ops.empty() ? "" : " among the operators of --op");
  }
  return plan;
}

}  // namespace opdock::conformance
