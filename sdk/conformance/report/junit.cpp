// A JUnit test is an operator in one dtype. One for each case would be more than CI servers show,
// and their names would change with the seed.
#include <fmt/format.h>

#include "report/markup.hpp"
#include "report/wording.hpp"

namespace opdock::conformance {
namespace {

using Json = nlohmann::json;

constexpr int kFailuresInFull = 10;

class Document {
 public:
  explicit Document(const Report& report) : root_(counted({{"run", describe_run(report)}})) {
    root_["suites"] = Json::array();
  }

  void begin_suite(const std::string& name) {
    root_["suites"].push_back(counted({{"name", name}, {"cases", Json::array()}}));
  }

  void add(std::string_view name, std::string_view state, const std::string& message,
           const std::string& details = "") {
    Json& suite = root_["suites"].back();
    suite["cases"].push_back(
        {{"name", name}, {"state", state}, {"message", message}, {"details", details}});
    for (Json* level : {&root_, &suite}) {
      ++(*level)["tests"].get_ref<int64_t&>();
      if (state == "failed") ++(*level)["failures"].get_ref<int64_t&>();
      if (state == "skipped") ++(*level)["skipped"].get_ref<int64_t&>();
    }
  }

  const Json& data() const { return root_; }

 private:
  static Json counted(Json object) {
    for (const char* key : {"tests", "failures", "skipped"}) object[key] = int64_t{0};
    return object;
  }

  Json root_;
};

void add_tally(Document& document, const OperatorReport& part, std::string_view column,
               const Tally& tally) {
  if (tally.all() == 0) return;
  std::string details;
  int count = 0;
  for (const Failure& failure : part.failures) {
    if (failure.column != column) continue;
    details += fmt::format("FAILED {}\n", failure.case_id);
    if (++count <= kFailuresInFull) details += describe_failure(failure);
  }
  const char* state = tally.failed > 0 ? "failed" : (tally.passed() > 0 ? "passed" : "skipped");
  document.add(column, state, describe_counts(tally), details);
}

}  // namespace

std::string to_junit(const Report& report) {
  Document document(report);
  for (const OperatorReport* part : parts_of(report)) {
    document.begin_suite(part->name);
    for (const auto& [dtype, tally] : part->dtypes) add_tally(document, *part, name(dtype), tally);
    add_tally(document, *part, kGradientsColumn, part->gradients);
    add_tally(document, *part, kChecksColumn, part->checks);
  }
  for (const auto& [op, reason] : report.untestable) {
    document.begin_suite(op);
    document.add(kChecksColumn, "skipped", reason);
  }
  // A CI server that reads only this file must see every reason to fail.
  if (!report.problems.empty()) document.begin_suite("run");
  for (size_t i = 0; i < report.problems.size(); ++i) {
    document.add(fmt::format("problem {}", i + 1), "failed", report.problems[i]);
  }
  return render_markup(kJunitTemplate, document.data());
}

}  // namespace opdock::conformance
