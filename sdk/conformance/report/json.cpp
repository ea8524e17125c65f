#include <opdock/conformance.hpp>

#include <nlohmann/json.hpp>

namespace opdock::conformance {
namespace {

using Json = nlohmann::ordered_json;

Json with_counts(Json object, const Tally& tally) {
  object["passed"] = tally.passed();
  object["unsupported"] = tally.unsupported;
  object["failed"] = tally.failed;
  return object;
}

Json operator_json(const OperatorReport& op) {
  Json result = with_counts({{"name", op.name}, {"has_kernel", op.has_kernel}}, op.total());
  for (const auto& [dtype, tally] : op.dtypes) {
    result["dtypes"][std::string(name(dtype))] = with_counts({}, tally);
  }
  result["gradients"] = with_counts({}, op.gradients);
  result["failures"] = Json::array();
  for (const Failure& failure : op.failures) {
    result["failures"].push_back({{"case", failure.case_id},
                                  {"cause", failure.cause},
                                  {"call", failure.call},
                                  {"arguments", failure.arguments},
                                  {"command", failure.command}});
  }
  return result;
}

}  // namespace

std::string to_json(const Report& report) {
  Json result = with_counts({{"plugin", report.plugin},
                             {"seed", report.seed},
                             {"plugin_is_oracle", report.plugin_is_oracle},
                             {"ok", report.ok()}},
                            report.total());
  result["gradients"] = with_counts({}, report.gradients());
  result["operators"] = Json::array();
  for (const OperatorReport& op : report.operators) {
    result["operators"].push_back(operator_json(op));
  }
  // A plugin's message need not be valid UTF-8.
  return result.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace opdock::conformance
