#include "types.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <sstream>

namespace opdock::codegen {
namespace {

struct Spelling {
  Type type;
  std::string_view constant;
  std::string_view cpp;
  std::string_view c;  ///< empty if no kernel gets this type
  std::string_view plugin;
};

constexpr Spelling kSpellings[] = {
    {Type::kTensor, "kTensor", "const Tensor&", "const OpdockTensor*", "In"},
    {Type::kTensorList, "kTensorList", "TensorList", "OpdockTensors", "InList"},
    {Type::kBool, "kBool", "bool", "bool", "bool"},
    {Type::kInt, "kInt", "int64_t", "int64_t", "int64_t"},
    {Type::kFloat, "kFloat", "double", "double", "double"},
    {Type::kIntList, "kIntList", "IntList", "OpdockInts", "Ints"},
    {Type::kString, "kString", "std::string_view", "int64_t", "int64_t"},
    {Type::kScalar, "kScalar", "Scalar", "OpdockScalar", "Scalar"},
    {Type::kDType, "kDType", "DType", "", ""},
    {Type::kLayout, "kLayout", "Layout", "", ""},
    {Type::kDevice, "kDevice", "Device", "", ""},
    {Type::kMemoryFormat, "kMemoryFormat", "MemoryFormat", "", ""},
};

const Spelling& spelling(Type type) {
  return *std::ranges::find(kSpellings, type, &Spelling::type);
}

}  // namespace

std::string type_constant(Type type) { return fmt::format("Type::{}", spelling(type).constant); }

std::string cpp_type(const Parameter& parameter) {
  std::string_view plain = spelling(parameter.type).cpp;
  if (parameter.is_symbolic()) plain = parameter.type == Type::kInt ? "SymInt" : "SymIntList";
  if (!parameter.optional || parameter.type == Type::kTensor) return std::string(plain);
  // By value, GCC writes an empty one as a byte and reads it back as a word, which stalls.
  if (parameter.type == Type::kDevice) return "const std::optional<Device>&";
  return parameter.type == Type::kIntList ? fmt::format("Optional{}", plain)
                                          : fmt::format("std::optional<{}>", plain);
}

std::string cpp_result(const Signature& signature) {
  if (signature.result_alias == Alias::kWritten) return "const Tensor&";
  if (signature.results <= 1) return signature.results == 0 ? "void" : "Tensor";
  return fmt::format("std::tuple<{}>",
                     fmt::join(std::vector<std::string>(signature.results, "Tensor"), ", "));
}

std::string cpp_namespace(const Signature& signature) {
  return signature.space == "aten" ? "opdock" : "opdock::" + signature.space;
}

std::string cpp_parameters(const std::vector<Parameter>& parameters) {
  const auto declare = [](const Parameter& p) { return cpp_type(p) + " " + p.name; };
  return fmt::to_string(fmt::join(parameters | std::views::transform(declare), ", "));
}

std::string cpp_arguments(const std::vector<Parameter>& parameters) {
  return fmt::to_string(fmt::join(parameters | std::views::transform(&Parameter::name), ", "));
}

std::string cpp_default(const Parameter& parameter) {
  const Literal literal = parse_default(parameter);
  if (const auto* flag = std::get_if<bool>(&literal)) return fmt::to_string(*flag);
  if (const auto* number = std::get_if<int64_t>(&literal)) return fmt::to_string(*number);
  if (const auto* number = std::get_if<double>(&literal)) return fmt::format("{:#}", *number);
  if (const auto* word = std::get_if<std::string>(&literal)) return fmt::format("{:?}", *word);
  if (const auto* list = std::get_if<std::vector<int64_t>>(&literal)) {
    return fmt::format("{{{}}}", fmt::join(*list, ", "));
  }
  return literal.index() == 0 ? "std::nullopt" : "MemoryFormat::kContiguous";
}

std::string expand_function(const Entry& entry, const Overload& overload) {
  return entry.decompose ? "expand_" + overload.signature.identifier() : "";
}

std::string infer_function(const Entry& entry, const Overload& overload) {
  const bool has = entry.shape && overload.form == Form::kPlain && entry.kind != OpKind::kComposite;
  return has ? "infer_" + overload.signature.identifier() : "";
}

std::vector<KernelParameter> kernel_parameters(const Entry& entry) {
  std::vector<KernelParameter> result;
  for (const Parameter& parameter : entry.signature.parameters) {
    if (parameter.omitted) continue;
    const bool optional_number =
        parameter.optional && parameter.type >= Type::kBool && parameter.type <= Type::kFloat;
    const Spelling& as = spelling(optional_number ? Type::kScalar : parameter.type);
    std::string c_type(as.c);
    // The kernel gets a position, so the choices are part of its signature.
    if (!parameter.choices.empty()) {
      c_type += fmt::format(" /* {} */", fmt::join(parameter.choices, ", "));
    }
    result.push_back({parameter.name, c_type, std::string(as.plugin)});
  }
  for (const std::string& name : entry.outputs) {
    result.push_back({name, "const OpdockTensor*", "Out"});
  }
  return result;
}

std::string kernel_signature(const Entry& entry) {
  std::string text = "(OpdockCall* call";
  for (const KernelParameter& parameter : kernel_parameters(entry)) {
    text += fmt::format(", {} {}", parameter.c_type, parameter.name);
  }
  return text + ")";
}

// FNV-1a.
uint64_t kernel_hash(const Entry& entry) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char c : kernel_signature(entry)) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  }
  return hash;
}

std::string one_line(std::string_view text) {
  std::istringstream words{std::string(text)};
  std::string line;
  for (std::string word; words >> word;) line += (line.empty() ? "" : " ") + word;
  // A backslash at the end would carry the comment on to the next line.
  return line.ends_with('\\') ? line + "." : line;
}

}  // namespace opdock::codegen
