// The suites. A case throws an Error to fail, and its verdict says only whether it applied.
#pragma once

#include "suites/suites.hpp"

namespace opdock::conformance {

void add_abi_cases(std::vector<SuiteCase>& cases);
void add_call_cases(std::vector<SuiteCase>& cases);
void add_memory_cases(std::vector<SuiteCase>& cases);
void add_stream_cases(std::vector<SuiteCase>& cases);

}  // namespace opdock::conformance
