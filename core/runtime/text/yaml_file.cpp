#include <opdock/fail.hpp>
#include <opdock/yaml_file.hpp>

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <set>

namespace opdock {
namespace {

constexpr size_t kMostBytes = size_t{1} << 20U;

std::string read_text(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string text;
  char piece[4096];
  while (text.size() <= kMostBytes && (stream.read(piece, sizeof piece) || stream.gcount() > 0)) {
    text.append(piece, static_cast<size_t>(stream.gcount()));
  }
  if (!stream.is_open() || stream.bad()) {
    fail(ErrorCode::kUnavailable, "cannot read {}: {}", file.string(),
         std::generic_category().message(errno));
  }
  if (text.size() > kMostBytes) {
    fail("{} is over the limit of 1 MiB for a YAML file", file.string());
  }
  return text;
}

}  // namespace

YamlNode YamlNode::load(const std::filesystem::path& file) {
  return parse(read_text(file), file.string());
}

YamlNode YamlNode::parse(std::string text, const std::string& name) {
  // YAML ends a line at a lone CR too, and yaml-cpp does not.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::vector<YAML::Node> documents;
  try {
    documents = YAML::LoadAll(text);
  } catch (const YAML::DeepRecursion& error) {
    YamlNode({}, name, error.mark).fail("lists and maps are nested too deeply");
  } catch (const YAML::Exception& error) {
    const char* fix = error.msg.find("anchor") != std::string::npos ||
                              error.msg.find("alias") != std::string::npos
                          ? "put quotes around text that starts with * or &"
                          : "check the brackets, the quotes and the spaces, which cannot be tabs "
                            "or no-break spaces";
    YamlNode({}, name, error.mark)
        .fail(fmt::format("this is not valid YAML: {}; {}", error.msg, fix));
  }
  const auto is_filled = [](const YAML::Node& document) { return !document.IsNull(); };
  const auto first = std::ranges::find_if(documents, is_filled);
  if (first == documents.end()) return {{}, name, {}};
  if (const auto second = std::find_if(first + 1, documents.end(), is_filled);
      second != documents.end()) {
    YamlNode(*second, name, second->Mark())
        .fail("a second YAML document starts here; remove the \"---\" before it");
  }
  return {*first, name, first->Mark()};
}

std::string YamlNode::origin() const {
  return fmt::format("{}:{}:{}", file_, line(), mark_.column + 1);
}

void YamlNode::fail(std::string_view message) const { opdock::fail("{}: {}", origin(), message); }

std::string YamlNode::text(std::string_view what) const {
  if (!*this || (is_text() && node_.Scalar().empty())) fail(fmt::format("{} is missing", what));
  if (!is_text()) {
    fail(fmt::format("{} must be a single value, not a {}", what, is_list() ? "list" : "map"));
  }
  return node_.Scalar();
}

bool YamlNode::flag(std::string_view what) const {
  bool value = false;
  if (!YAML::convert<bool>::decode(YAML::Node(lower_case(text(what))), value)) {
    fail(fmt::format("{} is \"{}\"; write true or false", what, text(what)));
  }
  return value;
}

int64_t YamlNode::integer(std::string_view what, int64_t least, int64_t most) const {
  const std::string digits = text(what);
  const char* end = digits.data() + digits.size();
  int64_t value = 0;
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc{} || stop != end || value < least || value > most) {
    fail(
        fmt::format("{} is \"{}\"; write a whole number from {} to {}", what, digits, least, most));
  }
  return value;
}

std::vector<YamlNode> YamlNode::items() const {
  if (!*this) return {};
  if (!is_list()) return {*this};
  std::vector<YamlNode> items;
  for (const YAML::Node& item : node_) {
    items.push_back({item, file_, item.IsNull() ? mark_ : item.Mark()});
  }
  return items;
}

std::vector<std::pair<YamlNode, YamlNode>> YamlNode::entries(std::string_view what) const {
  if (!*this) return {};
  if (!is_map()) {
    fail(fmt::format("{} must be a map, as in {{key: value}}, with a plain space after each colon",
                     what));
  }
  std::vector<std::pair<YamlNode, YamlNode>> entries;
  std::set<std::string> seen;
  for (const auto& entry : node_) {
    const YamlNode key(entry.first, file_, entry.first.Mark());
    if (!seen.insert(lower_case(key.text("a key"))).second) {
      key.fail(fmt::format("\"{}\" is given twice in {}; keep one", key.text("a key"), what));
    }
    const YAML::Mark mark = entry.second.IsNull() ? key.mark_ : entry.second.Mark();
    entries.emplace_back(key, YamlNode(entry.second, file_, mark));
  }
  return entries;
}

std::map<std::string, YamlNode> YamlNode::fields(std::string_view what,
                                                 const std::vector<std::string>& keys) const {
  std::map<std::string, YamlNode> fields;
  for (const auto& [key, value] : entries(what)) {
    const std::string written = key.text("a key");
    if (std::ranges::find(keys, lower_case(written)) == keys.end()) {
      key.fail(fmt::format("unknown key \"{}\" in {}; {}", written, what, suggest(written, keys)));
    }
    fields.emplace(lower_case(written), value);
  }
  for (const std::string& key : keys) fields.emplace(key, YamlNode({}, file_, mark_));
  return fields;
}

}  // namespace opdock
