// A `shape` that is a map of sizes, in the notation of cases.
#include <opdock/fail.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "fields.hpp"
#include "plugin/plugin_schemas.hpp"
#include "types.hpp"

namespace opdock::codegen {
namespace {

class PatternReader {
 public:
  explicit PatternReader(const Entry& entry) : entry_(entry), scope_(scope_of(entry)) {}

  /// The required arguments come first, in the signature's order: they give the letters values.
  ShapePatterns read(const YamlNode& node) && {
    const std::vector<Parameter>& parameters = entry_.signature.parameters;
    std::vector<std::string> keys{"require"};
    for (const std::string& output : entry_.outputs) keys.push_back(lower_case(output));
    for (const Parameter& parameter : parameters) {
      if (parameter.type == Type::kTensor) keys.push_back(lower_case(parameter.name));
    }
    const Fields fields = node.fields("the shape", keys);
    ShapePatterns shape;
    for (const bool optional : {false, true}) {
      for (size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].type != Type::kTensor || parameters[i].optional != optional) continue;
        const YamlNode& given = fields.at(lower_case(parameters[i].name));
        if (given) shape.inputs.push_back(pattern(i, given, !optional));
      }
    }
    for (const YamlNode& item : fields.at("require").items()) {
      shape.requirements.emplace_back(one_line(item.text("a requirement")),
                                      term(item, Type::kBool));
    }
    for (size_t i = 0; i < entry_.outputs.size(); ++i) {
      const YamlNode& given = fields.at(lower_case(entry_.outputs[i]));
      if (given) shape.outputs.push_back(pattern(i, given, false));
    }
    if (shape.outputs.size() < entry_.outputs.size() &&
        !(shape.outputs.empty() && entry_.decompose)) {
      node.fail(fmt::format("the shape must give the sizes of {}{}",
                            fmt::join(entry_.outputs, " and "),
                            entry_.decompose ? ", or of none" : ", as there is no `decompose`"));
    }
    shape.names = scope_.names;
    return shape;
  }

 private:
  Term term(const YamlNode& node, Type type) const {
    const std::string text = one_line(node.text("an expression"));
    return read_at(entry_, node.line(), "the shape", [&] {
      Term any = read_term(text, scope_);
      return type == Type::kInt && any.type == Type::kIntList ? any : read_term(text, scope_, type);
    });
  }

  Pattern pattern(size_t position, const YamlNode& node, bool binds) {
    Pattern result{position};
    const Fields fields = node.is_map() ? node.fields("a tensor", {"sizes", "dtype"}) : Fields();
    const YamlNode& sizes = node.is_map() ? fields.at("sizes") : node;
    if (!sizes.is_list()) sizes.fail("sizes must be a list in brackets, such as [A, 2*k] or []");
    std::vector<std::string> texts;
    std::string open_run;
    for (const YamlNode& item : sizes.items()) {
      const std::string& text = texts.emplace_back(item.text("a size"));
      const bool fresh = text.size() == 1 &&
                         std::isalpha(static_cast<unsigned char>(text[0])) != 0 &&
                         !scope_.slot_of(text);
      const bool run = fresh && Letter{text[0]}.is_run();
      if (fresh && !binds) {
        item.fail(
            fmt::format("{} has no value; use it first for a tensor argument that is not "
                        "optional",
                        text));
      }
      if (fresh) scope_.names.push_back({text, run ? Type::kIntList : Type::kInt});
      result.items.push_back({term(item, Type::kInt), fresh});
      if (result.items.back().term.type == Type::kIntList && !open_run.empty()) {
        item.fail(fmt::format("only single sizes can follow {}, whose length is open", open_run));
      }
      if (run) open_run = text;
    }
    result.text = fmt::format("[{}]", fmt::join(texts, ", "));
    if (node.is_map() && fields.at("dtype")) result.dtype = term(fields.at("dtype"), Type::kDType);
    return result;
  }

  const Entry& entry_;
  Scope scope_;
};

}  // namespace

ShapePatterns read_shape_patterns(const Entry& entry, const YamlNode& node) {
  if (node.is_map()) return PatternReader(entry).read(node);
  if (entry.shape.text != "decomposition") {
    node.fail(fmt::format(
        "unknown shape rule \"{}\"; a plugin's is a pointwise rule, `decomposition`, or a map of "
        "sizes such as {{self: [A, k], out: [A]}}",
        entry.shape.text));
  }
  if (!entry.decompose) node.fail("this shape rule needs `decompose`");
  return {scope_of(entry).names};
}

}  // namespace opdock::codegen
