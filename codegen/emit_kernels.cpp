// What plugins build against.
#include <fmt/ranges.h>

#include "emit.hpp"
#include "expression.hpp"
#include "types.hpp"

namespace opdock::codegen {
namespace {

std::string signature_initialiser(const Entry& entry) {
  return fmt::format("{{sizeof(OpdockSignature), {:?},\n    {:?},\n    {:#x}U}}",
                     entry.signature.name(), kernel_signature(entry), kernel_hash(entry));
}

std::string plugin_dtypes(DTypeSet dtypes) {
  constexpr std::string_view kNames[] = {"boolean", "u8",  "i8",   "i16", "i32",
                                         "i64",     "f16", "bf16", "f32", "f64"};
  static_assert(std::size(kNames) == std::size(kDTypes));
  std::vector<std::string_view> names;
  for (const DType dtype : kDTypes) {
    if (dtypes.contains(dtype)) names.push_back(kNames[static_cast<size_t>(dtype)]);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

std::string emit_c_kernels(const Library& library) {
  Lines out;
  out.add("{}\n#pragma once\n\n#include <opdock/abi.h>", kBanner);
  for (const Entry* entry : entries_of(library)) {
    if (!entry->has_kernel()) continue;
    const Signature& signature = entry->signature;
    const std::string id = fmt::format("opdock_{}_{}", signature.space, signature.identifier());
    out.add("\n// {}", signature.text());
    out.add("typedef OpdockStatus (*{}_kernel){};", id, kernel_signature(*entry));
    out.add("static const OpdockSignature {} = {};", id, signature_initialiser(*entry));
    out.add("enum {{ {}_built = {:d} }};", id, entry->built);
  }
  return std::move(out).text();
}

std::string emit_plugin_operators(const Library& library) {
  Lines out;
  out.add("{}\n#pragma once\n\n#include <opdock/plugin/op.hpp>", kBanner);
  for (const Entry* entry : entries_of(library)) {
    if (!entry->has_kernel()) continue;
    std::vector<std::string> types;
    for (const KernelParameter& parameter : kernel_parameters(*entry)) {
      types.push_back(fmt::format("{} /*{}*/", parameter.plugin_type, parameter.name));
    }
    out.add("\nnamespace opdock::plugin::{} {{", entry->signature.space);
    out.add("inline constexpr {0}<{1}> {2}{{{5}\n    {3},\n    {{{4}}}{6}}};\n}}",
            entry->built ? "Op" : "LeftOut", fmt::join(types, ", "), entry->signature.identifier(),
            signature_initialiser(*entry), plugin_dtypes(entry->dtypes), entry->built ? "" : "{",
            entry->built ? "" : "}");
  }
  return std::move(out).text();
}

std::string emit_pointwise_list(const Library& library) {
  Lines out;
  out.add("{}", kBanner);
  out.add("// Define OPDOCK_POINTWISE(op, name, parameters, ...) and include this file. The last");
  out.add("// argument is the operator's definition, in terms of the parameters.");
  for (const Entry* entry : entries_of(library)) {
    if (!entry->is_pointwise() || !entry->built) continue;
    const Signature& signature = entry->signature;
    out.add("OPDOCK_POINTWISE({}::{}, {}, (auto {}), {})", signature.space, signature.identifier(),
            signature.function, fmt::join(definition_parameters(*entry), ", auto "),
            cpp_definition(*entry));
  }
  return std::move(out).text();
}

}  // namespace opdock::codegen
