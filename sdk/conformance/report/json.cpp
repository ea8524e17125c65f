#include <opdock/conformance.hpp>

#include <nlohmann/json.hpp>

namespace opdock::conformance {
namespace {

using Json = nlohmann::ordered_json;

Json with_counts(Json object, const Tally& tally) {
  object["passed"] = tally.passed();
  object["native"] = tally.native;
  object["decomposed"] = tally.decomposed;
  object["unsupported"] = tally.unsupported;
  object["failed"] = tally.failed;
  object["expected"] = tally.expected;
  object["skipped"] = tally.skipped;
  return object;
}

Json failures_json(const OperatorReport& part) {
  Json failures = Json::array();
  for (const Failure& failure : part.failures) {
    failures.push_back({{"case", failure.case_id},
                        {"cause", failure.cause},
                        {"call", failure.call},
                        {"arguments", failure.arguments},
                        {"command", failure.command},
                        {"unshrunk_command", failure.unshrunk_command},
                        {"note", failure.note},
                        {"output", failure.output}});
  }
  return failures;
}

Json operator_json(const OperatorReport& op) {
  Json result = with_counts({{"name", op.name}, {"has_kernel", op.has_kernel}}, op.total());
  result["dtypes"] = Json::object();
  for (const auto& [dtype, tally] : op.dtypes) {
    result["dtypes"][std::string(name(dtype))] = with_counts({}, tally);
  }
  result["gradients"] = with_counts({}, op.gradients);
  result["failures"] = failures_json(op);
  return result;
}

Json suite_json(const OperatorReport& suite) {
  Json result = with_counts({{"name", suite.name}}, suite.total());
  result["failures"] = failures_json(suite);
  return result;
}

Json expectation_json(const Expectation& entry) {
  return {{"cases", entry.pattern}, {"reason", entry.reason}, {"origin", entry.origin},
          {"failed", entry.failed}, {"passed", entry.passed}, {"skipped", entry.skipped}};
}

template <class Item>
Json list_of(const std::vector<Item>& items, Json (*convert)(const Item&)) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

}  // namespace

std::string to_json(const Report& report) {
  const DeviceReport& device = report.device;
  Json result = with_counts(
      {{"format", 1},
       {"plugin", report.plugin},
       {"device", {{"name", device.name}, {"model", device.model}, {"limits", device.limits}}},
       {"seed", report.seed},
       {"shard", {{"number", report.shard.number}, {"count", report.shard.count}}},
       {"thorough", report.thorough},
       {"plugin_is_oracle", report.plugin_is_oracle},
       {"ok", report.ok()},
       {"problems", report.problems}},
      report.total());
  result["gradients"] = with_counts({}, report.gradients());
  result["operators"] = list_of(report.operators, operator_json);
  result["suites"] = list_of(report.suites, suite_json);
  result["untestable"] = report.untestable;
  result["expected_failures"] = list_of(report.expectations, expectation_json);
  // A plugin's message need not be valid UTF-8, and one in ASCII cannot steer a terminal.
  return result.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace opdock::conformance
