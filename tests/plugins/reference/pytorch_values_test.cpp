// Holds the core and the built-in plugins against what PyTorch did with the same calls.
#include <gtest/gtest.h>
#include <opdock/router.hpp>

#include <fstream>
#include <regex>
#include <set>

#include "differences.hpp"
#include "replay.hpp"

namespace opdock::test {
namespace {

Config only(const std::string& backend) {
  return {.backends = {{.plugin = backend}}, .fallback = FallbackPolicy::kAllow};
}

const Difference* explanation(const Json& recorded, const std::string& found) {
  const auto has = [](const std::string& text, const char* pattern) {
    return std::regex_search(text, std::regex(pattern));
  };
  for (const Difference& difference : kDifferences) {
    if (std::regex_match(recorded["op"].get<std::string>(), std::regex(difference.operators)) &&
        has(found, difference.disagreement) && has(recorded["args"].dump(), difference.arguments)) {
      return &difference;
    }
  }
  return nullptr;
}

std::vector<const Operator*> aten_operators() {
  std::vector<const Operator*> ops = require_operators("aten::*");
  std::erase_if(ops, [](const Operator* op) { return !op->is_generated(); });
  return ops;
}

std::vector<Json> all_cases() {
  std::vector<Json> cases;
  for (const std::string& family : recorded_families()) {
    std::ranges::move(recorded_cases(family), std::back_inserter(cases));
  }
  return cases;
}

using PyTorchValues = testing::TestWithParam<std::tuple<std::string, std::string>>;

TEST_P(PyTorchValues, Agree) {
  const auto& [backend, family] = GetParam();
  const UseBackends use(only(backend));
  for (const Json& recorded : recorded_cases(family)) {
    const std::string found = disagreement(recorded);
    if (found.empty() || explanation(recorded, found) != nullptr) continue;
    ADD_FAILURE() << operator_name(recorded) << " gives " << found << "\n" << recorded;
  }
}

INSTANTIATE_TEST_SUITE_P(, PyTorchValues,
                         testing::Combine(testing::Values(BUILT_IN_BACKENDS),
                                          testing::ValuesIn(recorded_families())),
                         [](const auto& test) {
                           return std::get<0>(test.param) + "_" + std::get<1>(test.param);
                         });

TEST(PyTorchRecording, HasResultsForEveryOperator) {
  std::set<std::string> covered;
  for (const Json& recorded : all_cases()) {
    if (recorded.contains("results")) covered.insert(operator_name(recorded));
  }
  for (const Operator* op : aten_operators()) {
    EXPECT_TRUE(covered.contains(std::string(op->name())))
        << op->name() << " has no case; add a recipe and run make_pytorch_values.py";
  }
}

TEST(PyTorchRecording, HasTheSameSignatures) {
  const Json signatures =
      Json::parse(std::ifstream(recording_folder() / "signatures.json"))["signatures"];
  for (const Operator* op : aten_operators()) {
    EXPECT_EQ(op->schema().signature, signatures.value(op->name(), "(not recorded)"));
  }
}

TEST(PyTorchRecording, ShowsEveryDeliberateDifference) {
  const UseBackends use(only("reference"));
  std::set<const Difference*> seen;
  for (const Json& recorded : all_cases()) {
    const std::string found = disagreement(recorded);
    if (!found.empty()) seen.insert(explanation(recorded, found));
  }
  for (const Difference& difference : kDifferences) {
    EXPECT_TRUE(seen.contains(&difference)) << "no case shows this: " << difference.reason;
  }
}

}  // namespace
}  // namespace opdock::test
