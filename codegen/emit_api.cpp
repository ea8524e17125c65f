#include <fmt/ranges.h>

#include "emit.hpp"
#include "types.hpp"

namespace opdock::codegen {
namespace {

/// C++ allows defaults only at the end.
std::string parameters_with_defaults(const std::vector<Parameter>& parameters) {
  std::vector<std::string> parts(parameters.size());
  bool at_end = true;
  for (size_t i = parameters.size(); i-- > 0;) {
    at_end = at_end && parameters[i].default_value;
    parts[i] = cpp_parameters({parameters[i]}) + (at_end ? " = " + cpp_default(parameters[i]) : "");
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

std::string emit_api(const Library& library) {
  Lines out;
  out.add("{}\n#pragma once\n\n#include <opdock/operator.hpp>\n\n#include <tuple>", kBanner);
  for (const Entry* entry : entries_of(library)) {
    out.add("\nnamespace {} {{\n/// {}", cpp_namespace(entry->signature), entry->doc);
    for (const Overload& overload : entry->overloads) {
      out.add("OPDOCK_API {} {}({});", cpp_result(overload.signature), cpp_function(overload),
              parameters_with_defaults(cpp_order(overload)));
    }
    out.add("}}\nnamespace opdock::ops::{} {{", entry->signature.space);
    for (const Overload& overload : entry->overloads) {
      out.add("OPDOCK_API extern constinit Operator {};", overload.signature.identifier());
    }
    out.add("}}");
  }
  return std::move(out).text();
}

std::string emit_plugin_api(const Library& library) {
  Lines out;
  out.add("{}\n#pragma once\n", kBanner);
  out.add("#include <opdock/plugin_operators.hpp>\n#include <opdock/typed_operator.hpp>");
  for (const Entry* entry : entries_of(library)) {
    out.add("\nnamespace {} {{\n/// {}", cpp_namespace(entry->signature), entry->doc);
    for (const Overload& overload : entry->overloads) {
      const Signature& signature = overload.signature;
      const std::string result = cpp_result(signature);
      out.add("inline {} {}({}) {{", result, cpp_function(overload),
              parameters_with_defaults(cpp_order(overload)));
      // No argument can have this name.
      out.add("  static const TypedOperator<{}({})> call(", result,
              cpp_parameters(signature.parameters));
      out.add("      require_plugin_operator({:?}, {:?}));", library.prefix, signature.name());
      const std::string call = fmt::format("call({})", cpp_arguments(signature.parameters));
      if (overload.form == Form::kPlain) {
        out.add("  return {};\n}}", call);
      } else {
        out.add("  {};\n  return {};\n}}", call, cpp_order(overload)[0].name);
      }
    }
    out.add("}}");
  }
  return std::move(out).text();
}

std::string emit_decompositions(const Library& library) {
  Lines out;
  out.add("{}\n#pragma once\n\n#include <{}/ops.hpp>\n", kBanner, library.prefix);
  out.add("namespace opdock::decompose {{");
  for (const Entry* entry : entries_of(library)) {
    if (!entry->decomposes_in_cpp()) continue;
    const Signature& signature = entry->signature;
    out.add("{} {}({});", cpp_result(signature), signature.identifier(),
            cpp_parameters(signature.parameters));
  }
  out.add("}}");
  for (const Entry* entry : entries_of(library)) {
    for (const Overload& overload : entry->overloads) {
      const Signature& signature = overload.signature;
      out.add("\nnamespace {} {{", cpp_namespace(signature));
      for (const std::string& name :
           {expand_function(*entry, overload), infer_function(*entry, overload)}) {
        if (name.empty()) continue;
        out.add("{} {}({});", cpp_result(signature), name, cpp_parameters(signature.parameters));
      }
      out.add("}}");
    }
  }
  return std::move(out).text();
}

}  // namespace opdock::codegen
