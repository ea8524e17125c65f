// An entry's `cases`.
#include <opdock/fail.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>

#include "expression.hpp"
#include "fields.hpp"

namespace opdock::codegen {
namespace {

using Kind = Given::Kind;

bool is_letter(std::string_view token) {
  return token.size() == 1 && std::isalpha(static_cast<unsigned char>(token[0])) != 0;
}

bool is_run(std::string_view token) { return is_letter(token) && Letter{token[0]}.is_run(); }

std::pair<int64_t, int64_t> read_range(const YamlNode& node) {
  const std::string text = node.text("a range");
  const char* end = text.data() + text.size();
  int64_t least = 0;
  int64_t most = 0;
  const auto low = std::from_chars(text.data(), end, least);
  if (low.ec == std::errc{} && std::string_view(low.ptr, end).starts_with("..")) {
    const auto high = std::from_chars(low.ptr + 2, end, most);
    if (high.ec == std::errc{} && high.ptr == end && least <= most) return {least, most};
  }
  node.fail(fmt::format("\"{}\" is no range; write the least and the greatest, as in 1..4", text));
}

/// Gives each tensor of a pointwise case that the schema left out these sizes.
void add_pointwise_tensors(const Entry& entry, Case& written,
                           const std::vector<std::string>& sizes) {
  const std::vector<Parameter>& parameters = entry.signature.parameters;
  for (size_t i = 0; i < parameters.size() && parameters[i].holds_tensors(); ++i) {
    const bool condition = i == 0 && lower_case(entry.shape.text) == "pointwise_select";
    written.arguments[i] = {.kind = Kind::kTensor,
                            .sizes = sizes,
                            .dtypes = condition ? DTypeSet(kBool) : DTypeSet(),
                            .role = "kAny"};
  }
}

class CaseReader {
 public:
  explicit CaseReader(const Entry& entry) : entry_(entry) {}

  /// An absent node gives a case of defaults.
  Case read(const YamlNode& node) && {
    case_.line = node ? node.line() : entry_.place.line();
    case_.dtypes = entry_.dtypes;
    const auto entries = node.entries("a case");
    for (const auto& [key, value] : entries) read_key(key, value);
    for (const auto& [key, value] : entries) {
      if (key.text("a key") == "where") read_ranges(value);
    }
    const std::vector<Parameter>& parameters = entry_.signature.parameters;
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Parameter& p = parameters[i];
      if (case_.arguments.contains(i) || p.default_value || p.optional || p.type == Type::kDType ||
          (entry_.is_pointwise() && p.holds_tensors())) {
        continue;
      }
      (node ? node : entry_.place)
          .fail(fmt::format("a case must give \"{}\", which has no default", p.name));
    }
    return std::move(case_);
  }

 private:
  void read_key(const YamlNode& key, const YamlNode& value) {
    const std::vector<Parameter>& parameters = entry_.signature.parameters;
    std::vector<std::string> keys;
    keys.reserve(parameters.size());
    for (const Parameter& parameter : parameters) keys.push_back(parameter.name);
    keys.insert(keys.end(), {"dtypes", "large", "where"});
    const size_t position = choice(key, "argument", keys);
    if (position < parameters.size()) {
      if (entry_.is_pointwise() && parameters[position].holds_tensors()) {
        key.fail("a pointwise case gives no tensors; they are made for it");
      }
      case_.arguments[position] = given(parameters[position], value);
    } else if (keys[position] == "large") {
      case_.large = value.flag("large");
    } else if (keys[position] == "dtypes") {
      case_.dtypes = read_dtypes(value) & entry_.dtypes;
      if (case_.dtypes.empty()) value.fail("the operator has none of these dtypes");
    }
  }

  void read_ranges(const YamlNode& map) {
    for (const auto& [key, value] : map.entries("where")) {
      const std::string name = key.text("a letter");
      const auto letter = std::ranges::find(case_.letters, name[0], &Letter::name);
      if (!is_letter(name) || letter == case_.letters.end() || letter->is_run()) {
        key.fail(fmt::format("\"{}\" is not a small letter that this case uses", name));
      }
      letter->range = read_range(value);
    }
  }

  Given given(const Parameter& parameter, const YamlNode& node) {
    if (node.is_map()) {
      const auto entries = node.entries(parameter.name);
      const std::string key = entries.size() == 1 ? entries[0].first.text("a key") : "";
      if (key == "any" || key == "each") {
        Given alternatives{.kind = key == "any" ? Kind::kAny : Kind::kEach};
        for (const YamlNode& item : entries[0].second.items()) {
          alternatives.items.push_back(given(parameter, item));
        }
        if (alternatives.items.empty()) node.fail(fmt::format("`{}` needs a list of values", key));
        return alternatives;
      }
    }
    if (is_none(node)) {
      if (!parameter.optional) node.fail(fmt::format("\"{}\" cannot be None", parameter.name));
      return {};
    }
    return single(parameter, node);
  }

  Given single(const Parameter& parameter, const YamlNode& node) {
    switch (parameter.type) {
      case Type::kTensor:
        return tensor(node);
      case Type::kTensorList: {
        Given list{.kind = Kind::kTensors};
        for (const YamlNode& item : node.items()) {
          list.items.push_back(is_none(item) ? Given{} : tensor(item));
        }
        return list;
      }
      case Type::kIntList:
        return {.kind = Kind::kInts, .sizes = sizes(node)};
      case Type::kString: {
        const std::vector<std::string>& choices = parameter.choices;
        return {.kind = Kind::kText,
                .text = choices.empty() ? node.text(parameter.name)
                                        : choices[choice(node, "choice", choices)]};
      }
      case Type::kBool:
        return {.kind = Kind::kNumber, .text = fmt::to_string(node.flag(parameter.name))};
      case Type::kInt:
      case Type::kFloat:
      case Type::kScalar:
        return {.kind = Kind::kNumber, .text = expression(node, parameter.name)};
      default:
        node.fail(fmt::format("a case cannot give \"{}\", which is a {}", parameter.name,
                              name(parameter.type)));
    }
  }

  Given tensor(const YamlNode& node) {
    if (!node.is_map()) return {.kind = Kind::kTensor, .sizes = sizes(node), .role = "kAny"};
    const Fields fields = node.fields("a tensor", {"sizes", "dtype", "values", "below"});
    Given result{.kind = Kind::kTensor,
                 .sizes = sizes(fields.at("sizes")),
                 .dtypes = read_dtypes(fields.at("dtype")),
                 .role = "kAny"};
    if (const YamlNode& values = fields.at("values")) {
      constexpr const char* kRoles[] = {"kFinite", "kPositive",    "kMask",
                                        "kIndex",  "kSignedIndex", "kDistinctIndex"};
      result.role =
          kRoles[choice(values, "kind of values",
                        {"finite", "positive", "mask", "index", "signed_index", "distinct_index"})];
    }
    const bool indices = result.role.ends_with("Index");
    if (indices != static_cast<bool>(fields.at("below"))) {
      node.fail(
          "`below` goes with `values: index` or `signed_index` or `distinct_index`, and they need "
          "it");
    }
    if (!indices) return result;
    if (fields.at("dtype")) node.fail("indices are int64; remove `dtype`");
    result.dtypes = kInt64;
    result.limit = expression(fields.at("below"), "below");
    return result;
  }

  std::vector<std::string> sizes(const YamlNode& list) {
    if (!list.is_list()) list.fail("sizes must be a list in brackets, such as [m, 2*n] or []");
    std::vector<std::string> items;
    for (const YamlNode& item : list.items()) {
      const std::string text = item.text("a size");
      if (is_run(text)) use(text[0]);
      items.push_back(is_run(text) ? text : expression(item, "a size"));
    }
    return items;
  }

  std::string expression(const YamlNode& node, std::string_view what) {
    std::string text = node.text(what);
    std::vector<std::string> names{"rank", "true", "false", "inf", "nan"};
    const std::vector<std::string> tokens = split(text);
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (!is_letter(tokens[i])) continue;
      if (is_run(tokens[i]) != (i >= 2 && tokens[i - 2] == "rank")) {
        node.fail(
            "a capital is a run of sizes: it stands alone in a list, or in rank(A), which "
            "takes nothing else");
      }
      use(tokens[i][0]);
      names.push_back(tokens[i]);
    }
    if (const std::string fault = fault_in(text, names); !fault.empty()) {
      node.fail(fmt::format("in {}, {}", what, fault));
    }
    return text;
  }

  static bool is_none(const YamlNode& node) { return node.is_text() && node.text("") == "None"; }

  void use(char letter) {
    if (std::ranges::count(case_.letters, letter, &Letter::name) == 0) {
      case_.letters.push_back({letter});
    }
  }

  const Entry& entry_;
  Case case_;
};

/// The schema gives only attributes. Each set of them gets tensors of any shape, and the first also
/// gets matrices that are large enough for threads.
std::vector<Case> pointwise_cases(const Entry& entry, const YamlNode& list) {
  std::vector<YamlNode> nodes = list.items();
  if (nodes.empty()) nodes.emplace_back();
  std::vector<Case> cases;
  for (const YamlNode& node : nodes) {
    cases.push_back(CaseReader(entry).read(node));
    if (!cases.back().letters.empty()) node.fail("a pointwise case has numbers, and no letters");
    cases.back().letters = {{'A'}};
    add_pointwise_tensors(entry, cases.back(), {"A"});
  }
  Case large = cases.front();
  large.large = true;
  large.letters = {{'m', {{257, 270}}}, {'n', {{513, 530}}}};
  add_pointwise_tensors(entry, large, {"m", "n"});
  cases.push_back(large);
  return cases;
}

int variants_of(const Given& given) {
  int count = given.kind == Kind::kEach ? static_cast<int>(given.items.size())
                                        : std::max(std::popcount(given.dtypes.bits()), 1);
  for (const Given& item : given.items) count *= variants_of(item);
  return count;
}

}  // namespace

int count_variants(const Case& written) {
  int count = 1;
  for (const auto& [position, given] : written.arguments) count *= variants_of(given);
  return count;
}

std::vector<Case> read_cases(const Entry& entry, const YamlNode& list) {
  if (entry.is_pointwise()) return pointwise_cases(entry, list);
  std::vector<Case> cases;
  for (const YamlNode& node : list.items()) cases.push_back(CaseReader(entry).read(node));
  return cases;
}

}  // namespace opdock::codegen
