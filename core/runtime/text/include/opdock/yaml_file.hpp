// Reading a YAML file that a person wrote, with the place of each mistake.
#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace opdock {

/// A node that knows its file. A default-made one is absent.
class YamlNode {
 public:
  YamlNode() = default;
  YamlNode(const YamlNode&) = default;
  // Assigning to a YAML::Node would write through to its document.
  YamlNode& operator=(const YamlNode&) = delete;

  /// The one document of a file of at most 1 MiB.
  static YamlNode load(const std::filesystem::path& file);
  /// The same for a file's text. `name` is what errors call it.
  static YamlNode parse(std::string text, const std::string& name);

  /// False if it is absent or empty.
  explicit operator bool() const { return !node_.IsNull(); }
  bool is_text() const { return node_.IsScalar(); }
  bool is_list() const { return node_.IsSequence(); }
  bool is_map() const { return node_.IsMap(); }

  const std::string& file() const { return file_; }
  int line() const { return mark_.line + 1; }
  /// "opdock.yaml:3:5"
  std::string origin() const;
  [[noreturn]] void fail(std::string_view message) const;

  // Each of these throws if the node is of another kind. `what` names the node for that message.
  std::string text(std::string_view what) const;
  bool flag(std::string_view what) const;
  int64_t integer(std::string_view what, int64_t least, int64_t most) const;
  /// A single item counts as a list of one, and an empty node as a list of none.
  std::vector<YamlNode> items() const;
  /// Keys and values in the file's order. No key may come twice.
  std::vector<std::pair<YamlNode, YamlNode>> entries(std::string_view what) const;
  /// A map's values under each of `keys`, which are in lower case and match in any. Those that the
  /// map lacks are empty, and any other key is an error.
  std::map<std::string, YamlNode> fields(std::string_view what,
                                         const std::vector<std::string>& keys) const;

 private:
  YamlNode(const YAML::Node& node, std::string file, YAML::Mark mark)
      : node_(node), file_(std::move(file)), mark_(mark) {}

  YAML::Node node_;
  std::string file_;
  YAML::Mark mark_;
};

}  // namespace opdock
