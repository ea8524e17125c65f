#include "report/markup.hpp"

#include <fmt/format.h>
#include <inja/inja.hpp>

namespace opdock::conformance {
namespace {

using Json = nlohmann::json;

/// XML has no way at all to write these characters.
std::string with_controls_spelled(std::string_view text) {
  std::string spelled;
  for (; !text.empty(); text.remove_prefix(1)) {
    const auto byte = static_cast<unsigned char>(text[0]);
    if (text.starts_with("\uFFFE") || text.starts_with("\uFFFF")) {
      spelled += "\uFFFD";
      text.remove_prefix(2);
    } else if (byte < ' ' && byte != '\n' && byte != '\t') {
      spelled += fmt::format("\\x{:02x}", byte);
    } else {
      spelled += text[0];
    }
  }
  return spelled;
}

}  // namespace

std::string render_markup(std::string_view layout, const Json& data) {
  inja::Environment environment;
  environment.set_html_autoescape(true);
  environment.set_trim_blocks(true);
  environment.set_lstrip_blocks(true);
  // The round trip mends bad UTF-8.
  const Json mended = Json::parse(data.dump(-1, ' ', false, Json::error_handler_t::replace));
  return with_controls_spelled(environment.render(layout, mended));
}

}  // namespace opdock::conformance
