#include "suites/suites.hpp"

namespace opdock::conformance {

std::vector<SuiteCase> suite_cases() { return {}; }

}  // namespace opdock::conformance
