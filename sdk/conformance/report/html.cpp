#include <fmt/format.h>

#include <set>

#include "report/markup.hpp"
#include "report/wording.hpp"

namespace opdock::conformance {
namespace {

using Json = nlohmann::json;

/// For each operator and dtype. More would make a broken plugin's page too large to open.
constexpr int kFailuresShown = 5;

/// The class of a cell: the worst that happened in it, or else the best.
const char* state_of(const Tally& tally) {
  if (tally.failed > 0) return "failed";
  if (tally.expected + tally.skipped > 0) return "expected";
  if (tally.passed() == 0) return tally.all() == 0 ? "none" : "unsupported";
  return tally.native >= tally.decomposed ? "native" : "decomposed";
}

/// Marks set the states apart with no colour.
std::string label_of(const Tally& tally) {
  if (tally.failed > 0) return fmt::format("✗ {}", tally.failed);
  if (tally.expected + tally.skipped > 0)
    return fmt::format("! {}", tally.expected + tally.skipped);
  if (tally.passed() == 0) return tally.all() == 0 ? "" : "–";
  const char* mark = tally.native >= tally.decomposed ? "✓" : "◇";
  if (tally.unsupported == 0) return fmt::format("{} {}", mark, tally.passed());
  return fmt::format("{} {}/{}", mark, tally.passed(), tally.all());
}

class Page {
 public:
  explicit Page(const Report& report) : report_(report) {
    for (const OperatorReport& op : report.operators) {
      for (const auto& [dtype, tally] : op.dtypes) dtypes_.insert(dtype);
    }
  }

  Json data() && {
    const Tally total = report_.total();
    const DeviceReport& device = report_.device;
    Json page{
        {"plugin", report_.plugin},
        {"run", describe_run(report_)},
        {"ok", report_.ok()},
        {"problems", report_.problems},
        {"caveat", report_.plugin_is_oracle ? kOracleCaveat : ""},
        {"device", {{"name", device.name}, {"model", device.model}, {"limits", device.limits}}},
        {"untestable", report_.untestable},
        {"total",
         {{"native", total.native},
          {"decomposed", total.decomposed},
          {"unsupported", total.unsupported},
          {"failed", total.failed},
          {"expected", total.expected},
          {"skipped", total.skipped}}}};
    for (const char* list : {"columns", "operators", "missing", "suites", "expectations"}) {
      page[list] = Json::array();
    }
    for (const DType dtype : dtypes_) page["columns"].push_back(name(dtype));
    page["columns"].push_back(kGradientsColumn);
    for (const OperatorReport& op : report_.operators) {
      if (op.has_kernel || op.total().tested() > 0) {
        page["operators"].push_back(row(op));
      } else {
        page["missing"].push_back(op.name);
      }
    }
    for (const OperatorReport& suite : report_.suites) {
      page["suites"].push_back(
          {{"name", suite.name}, {"cell", cell(suite, kChecksColumn, suite.checks)}});
    }
    for (const Expectation& entry : report_.expectations) {
      page["expectations"].push_back({{"pattern", entry.pattern},
                                      {"matches", describe_matches(entry)},
                                      {"reason", entry.reason}});
    }
    page["failures"] = std::move(failures_);
    return page;
  }

 private:
  Json row(const OperatorReport& op) {
    Json cells = Json::array();
    for (const DType dtype : dtypes_) {
      const auto found = op.dtypes.find(dtype);
      cells.push_back(cell(op, name(dtype), found != op.dtypes.end() ? found->second : Tally()));
    }
    cells.push_back(cell(op, kGradientsColumn, op.gradients));
    return {{"name", op.name}, {"cells", std::move(cells)}};
  }

  /// A cell with failures links to them.
  Json cell(const OperatorReport& part, std::string_view column, const Tally& tally) {
    Json result{{"state", state_of(tally)},
                {"label", label_of(tally)},
                {"counts", describe_counts(tally)},
                {"link", failures_.size()}};
    if (tally.failed == 0) return result;
    Json shown = Json::array();
    for (const Failure& failure : part.failures) {
      if (failure.column != column || shown.size() == kFailuresShown) continue;
      shown.push_back({{"id", failure.case_id}, {"text", describe_failure(failure)}});
    }
    failures_.push_back({{"title", fmt::format("{}, {}", part.name, column)},
                         {"count", tally.failed},
                         {"more", tally.failed - static_cast<int64_t>(shown.size())},
                         {"shown", shown}});
    return result;
  }

  const Report& report_;
  std::set<DType> dtypes_;
  Json failures_ = Json::array();
};

}  // namespace

std::string to_html(const Report& report) {
  return render_markup(kHtmlTemplate, Page(report).data());
}

}  // namespace opdock::conformance
