#include "suites/families.hpp"

namespace opdock::conformance {

std::vector<SuiteCase> suite_cases() {
  std::vector<SuiteCase> cases;
  add_call_cases(cases);
  add_abi_cases(cases);
  add_memory_cases(cases);
  add_stream_cases(cases);
  return cases;
}

}  // namespace opdock::conformance
