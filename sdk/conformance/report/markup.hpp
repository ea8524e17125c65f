#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace opdock::conformance {

extern const char* const kHtmlTemplate;
extern const char* const kJunitTemplate;

/// Fills in an inja template for HTML or XML. Each string of `data` comes out as text, whatever
/// bytes it holds.
std::string render_markup(std::string_view layout, const nlohmann::json& data);

}  // namespace opdock::conformance
