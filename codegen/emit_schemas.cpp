#include <fmt/ranges.h>

#include <ranges>

#include "emit.hpp"
#include "types.hpp"

namespace opdock::codegen {
namespace {

void emit_arguments(Lines& out, const std::string& table, const Signature& signature) {
  std::vector<std::string> rows;
  for (const Parameter& parameter : signature.parameters) {
    std::string value = parameter.default_value ? cpp_default(parameter) : "";
    if (value == "{}") {
      value = "IntList()";
    } else if (value.starts_with('{')) {
      const std::string list = fmt::format("{}_{}", table, parameter.name);
      out.add("constexpr int64_t {}[] = {};", list, value);
      value = fmt::format("IntList({0}, std::size({0}))", list);
    }
    rows.push_back(fmt::format(
        "{{{:?}, {}, {}, Alias{{{}}}, {}, ValueRef({}), {}, {}}}", parameter.name,
        type_constant(parameter.type), parameter.optional, static_cast<int>(parameter.alias),
        parameter.default_value.has_value(), value, parameter.is_symbolic(), parameter.written_if));
  }
  out.add("constexpr std::array<Argument, {}> {}{{{{\n    {}}}}};", rows.size(), table,
          fmt::join(rows, ",\n    "));
}

void emit_schema(Lines& out, const Entry& entry, const Overload& overload) {
  const Signature& signature = overload.signature;
  const std::string id = signature.space + "_" + signature.identifier();
  const bool plain = overload.form == Form::kPlain;
  const bool kernel = plain && entry.has_kernel();
  out.add("\nnamespace {{");
  emit_arguments(out, id + "_arguments", signature);
  const std::string uses = entry.signature.space + "_" + entry.signature.identifier() + "_uses";
  if (plain) emit_operators(out, uses, entry.uses);
  out.add("constexpr Schema {}_schema{{{:?},\n    {:?},", id, signature.name(), signature.text());
  out.add("    OpKind{{{}}}, {}_arguments, {}, {},", static_cast<int>(entry.kind), id,
          signature.results, plain ? "nullptr" : "&" + operator_object(entry.signature));
  out.add("    DTypeSet::from_bits({:#x}), {:?}, {:#x}U,", kernel ? entry.dtypes.bits() : 0,
          kernel ? kernel_signature(entry) : "", kernel ? kernel_hash(entry) : 0);
  out.add("    {}, {}, {}, {{}}, {:?},", signature.aliased(), entry.whole, entry.random,
          fmt::format("{}:{}", entry.short_file(), entry.place.line()));
  out.add("    {}, {}, {}, {}}};", uses,
          entry.costliest ? "&" + operator_object(*entry.costliest) : "nullptr",
          entry.is_pointwise(), !entry.host.empty());
  out.add("}}\nconstinit Operator {}({}_schema);", operator_object(signature), id);
}

/// A function with the arguments in the schema's order.
std::string typed_function(const Overload& overload) {
  const Signature& signature = overload.signature;
  const std::string function = cpp_namespace(signature) + "::" + cpp_function(overload);
  if (overload.form == Form::kOut) {
    return fmt::format("+[]({}) -> const Tensor& {{ return {}({}); }}",
                       cpp_parameters(signature.parameters), function,
                       cpp_arguments(cpp_order(overload)));
  }
  return fmt::format("static_cast<{} (*)({})>(&{})", cpp_result(signature),
                     fmt::join(signature.parameters | std::views::transform(cpp_type), ", "),
                     function);
}

}  // namespace

std::string emit_schemas(const Library& library) {
  Lines out;
  out.add("{}\n#include <opdock/boxing.hpp>\n#include <{}/decompositions.hpp>\n", kBanner,
          library.prefix);
  out.add("#include <array>\n\nnamespace opdock {{");
  for (const Entry* entry : entries_of(library)) {
    for (const Overload& overload : entry->overloads) emit_schema(out, *entry, overload);
  }
  out.add("\n// Early, so that a program's own static objects can call operators.");
  out.add("[[gnu::constructor(200)]] static void define_operators() {{");
  for (const Entry* entry : entries_of(library)) {
    for (const Overload& overload : entry->overloads) {
      const auto address = [&](const std::string& name) {
        return name.empty() || !entry->built
                   ? "nullptr"
                   : "&" + cpp_namespace(overload.signature) + "::" + name;
      };
      out.add("  call::define({}, {}, {}, {});", operator_object(overload.signature),
              typed_function(overload), address(expand_function(*entry, overload)),
              address(infer_function(*entry, overload)));
    }
  }
  out.add("}}\n\n}}");
  return std::move(out).text();
}

}  // namespace opdock::codegen
