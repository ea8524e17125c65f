// A vendor's file of expected failures. docs/conformance.md has its format.
#pragma once

#include <opdock/conformance.hpp>

#include <optional>

namespace opdock::conformance {

std::vector<Expectation> read_expectations(const std::string& file);

/// The position of the first that matches the case.
std::optional<size_t> find_expectation(const std::vector<Expectation>& all, const std::string& id);

/// Whether a run with these options, if it has any case of the entry, has all that a whole run has.
bool has_all_cases_of(const Expectation& entry, const Options& options);

}  // namespace opdock::conformance
