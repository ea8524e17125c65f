#include "plugin/emit_plugin.hpp"

#include <opdock/fail.hpp>

#include <fmt/ranges.h>

#include <fstream>

#include "emit.hpp"
#include "plugin/plugin_schemas.hpp"
#include "types.hpp"

namespace opdock::codegen {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Catalogue read_builtin(const fs::path& folder) {
  Catalogue operators;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (file.path().extension() != ".yaml") continue;
    for (const YamlNode& node : YamlNode::load(file).items()) {
      for (const Overload& overload : read_entry(node).overloads) {
        operators.emplace(overload.signature.name(), overload.signature);
      }
    }
  }
  return operators;
}

/// In a form that C and C++ read alike, whatever their character set. A "?" could start a trigraph.
std::string c_string(std::string_view bytes) {
  std::string text = "\"";
  for (const char c : bytes) {
    if (c == '\n') {
      text += "\\n";
    } else if (c < ' ' || c > '~') {
      text += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    } else {
      if (c == '"' || c == '\\' || c == '?') text += '\\';
      text += c;
    }
  }
  return text + '"';
}

std::string c_argument(const std::string& id, const KernelParameter& parameter, size_t position) {
  const std::string value = fmt::format("args[{}]", position);
  const std::string& type = parameter.plugin_type;
  if (type == "In" || type == "Out") {
    return fmt::format("{0}.kind == OPDOCK_NONE ? NULL : {0}.as.tensor", value);
  }
  if (type == "Scalar") return fmt::format("{}_scalar(&{})", id, value);
  const std::map<std::string, std::string> members{{"InList", "tensors"},
                                                   {"Ints", "ints"},
                                                   {"double", "f"},
                                                   {"bool", "i != 0"},
                                                   {"int64_t", "i"}};
  return value + ".as." + members.at(type);
}

/// Returns the functions' names.
Words emit_callers(Lines& out, const std::string& id, const Library& library) {
  out.add("\nstatic inline OpdockScalar {}_scalar(const OpdockValue* value) {{", id);
  out.add("  OpdockScalar scalar;\n  memcpy(&scalar, value, sizeof scalar);\n  return scalar;\n}}");
  Words names;
  for (const Entry* entry : entries_of(library)) {
    if (!entry->has_kernel()) continue;
    const Signature& signature = entry->signature;
    const std::string op = fmt::format("opdock_{}_{}", signature.space, signature.identifier());
    Words arguments;
    for (const KernelParameter& parameter : kernel_parameters(*entry)) {
      arguments.push_back(c_argument(id, parameter, arguments.size()));
    }
    out.add("\nstatic inline OpdockStatus {}(", names.emplace_back(op + "_caller"));
    out.add("    OpdockTypedKernel kernel, OpdockCall* call, const OpdockValue* args) {{");
    out.add("  return (({}_kernel)kernel)(\n      call,\n      {});\n}}", op,
            fmt::join(arguments, ",\n      "));
  }
  return names;
}

std::string emit_schemas_struct(const std::string& id, const Library& library, const Words& files) {
  Lines out;
  out.add("\n#include <string.h>");
  Words callers = emit_callers(out, id, library);
  const size_t caller_count = callers.size();
  callers.emplace_back("NULL");  // C has no empty arrays
  out.add("\nstatic const OpdockTypedCaller {}_callers[] = {{{}}};", id, fmt::join(callers, ", "));

  out.add("\n#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"");
  out.add("static const char* const {}_texts[] = {{", id);
  Words names;
  for (const std::string& file : files) {
    // The rest of the path is the build machine's.
    names.push_back(c_string(fs::path(file).filename().string()));
    std::ifstream stream(file, std::ios::binary);
    for (std::string line; std::getline(stream, line);) out.add("    {}", c_string(line + '\n'));
    out.add("    ,");
  }
  out.add("}};\n#pragma GCC diagnostic pop");
  out.add("static const char* const {}_file_names[] = {{{}}};", id, fmt::join(names, ", "));
  out.add("\n// For OpdockHost.define_operators.\nstatic const OpdockSchemas {}_schemas = {{", id);
  out.add("    sizeof(OpdockSchemas), {0}_texts, {0}_file_names, {1}, {0}_callers, {2}}};", id,
          files.size(), caller_count);
  return std::move(out).text();
}

}  // namespace

std::map<fs::path, std::string> emit_plugin_headers(const std::string& plugin,
                                                    const fs::path& builtin, const Words& files) {
  std::vector<YamlNode> roots;
  roots.reserve(files.size());
  for (const std::string& file : files) roots.push_back(YamlNode::load(file));
  Library library{plugin, {{}}};
  for (const PluginEntry& each : read_plugin_schemas(roots, read_builtin(builtin))) {
    library.families[0].entries.push_back(each.entry);
  }
  std::string id = "opdock_" + plugin;
  std::ranges::replace(id, '-', '_');
  const fs::path folder = fs::path("plugin") / plugin;
  return {
      {folder / "kernels.h", emit_c_kernels(library) + emit_schemas_struct(id, library, files)},
      {folder / "plugin" / "operators.hpp",
       emit_plugin_operators(library) + fmt::format("\n#include <{}/kernels.h>\n", plugin)},
      {fs::path("host") / plugin / "ops.hpp", emit_plugin_api(library)},
  };
}

}  // namespace opdock::codegen
