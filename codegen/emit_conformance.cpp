// The conformance kit's table. Each case becomes a function that writes one call into a Draft.
#include <fmt/ranges.h>

#include "emit.hpp"
#include "expression.hpp"

namespace opdock::codegen {
namespace {

using Kind = Given::Kind;
using Words = std::vector<std::string>;

constexpr std::string_view kFile = "conformance_table.cpp";

std::string cpp_dtypes(DTypeSet dtypes) {
  return fmt::format("DTypeSet::from_bits({:#x})", dtypes.bits());
}

std::string cpp_sizes(const Given& given) {
  Words parts;
  for (const std::string& size : given.sizes) parts.push_back(fmt::format("sizes_of({})", size));
  return fmt::format("joined({{{}}})", fmt::join(parts, ", "));
}

std::string cpp_tensor(const Given& given) {
  if (given.kind == Kind::kNone) return "std::nullopt";
  return fmt::format(
      "TensorDraft{{{}, {}, Role::{}, {}}}", cpp_sizes(given),
      given.dtypes.empty() ? "draft.dtype()" : "draft.each_of(" + cpp_dtypes(given.dtypes) + ")",
      given.role, given.limit);
}

std::string statement(size_t position, const Given& given) {
  Words items;
  switch (given.kind) {
    case Kind::kNone:
      return fmt::format("draft.set({}, std::nullopt);", position);
    case Kind::kNumber:
      return fmt::format("draft.set({}, {});", position, given.text);
    case Kind::kText:
      return fmt::format("draft.set({}, {:?});", position, given.text);
    case Kind::kInts:
      return fmt::format("draft.set({}, {}.list());", position, cpp_sizes(given));
    case Kind::kTensor:
      return fmt::format("draft.set_tensors({}, {{{}}});", position, cpp_tensor(given));
    case Kind::kTensors:
      for (const Given& item : given.items) items.push_back(cpp_tensor(item));
      return fmt::format("draft.set_tensors({}, {{{}}});", position, fmt::join(items, ", "));
    case Kind::kAny:
    case Kind::kEach:
      break;
  }
  for (const Given& item : given.items) {
    items.push_back(fmt::format("case {}: {} break;", items.size(), statement(position, item)));
  }
  return fmt::format("switch (draft.{}({})) {{ {} }}", given.kind == Kind::kAny ? "any" : "each",
                     items.size(), fmt::join(items, " "));
}

/// Returns the case's row of the table.
std::string emit_case(Lines& out, const Entry& entry, const Case& written, const std::string& id) {
  Words letters;
  out.add("void {}([[maybe_unused]] Draft& draft) {{", id);
  for (const Letter& letter : written.letters) {
    out.add("  const auto {} = draft.{}({});", letter.name, letter.is_run() ? "run" : "number",
            letters.size());
    letters.push_back(letter.range ? fmt::format("{{'{}', Range{{{}, {}}}}}", letter.name,
                                                 letter.range->first, letter.range->second)
                                   : fmt::format("{{'{}', std::nullopt}}", letter.name));
  }
  for (const auto& [position, given] : written.arguments) {
    out.add_from(entry, written.line, kFile, "  {}", statement(position, given));
  }
  out.add("}}");
  out.add("constexpr std::array<Letter, {}> {}_letters{{{{{}}}}};", letters.size(), id,
          fmt::join(letters, ", "));
  return fmt::format("{{{0}, {0}_letters, {1}, {2}, {3}}}", id, cpp_dtypes(written.dtypes),
                     count_variants(written), written.large);
}

/// Returns the function's name.
std::string emit_formula(Lines& out, const Entry& entry, const Snippet& formula,
                         const std::string& id) {
  if (!formula) return "nullptr";
  out.add_from(entry, formula.line, kFile,
               "long double {}([[maybe_unused]] const Site& site) {{ return {}; }}", id,
               cpp_formula(entry, formula));
  return id;
}

/// Returns the tolerance's initialiser.
std::string emit_tolerance(Lines& out, const Entry& entry, const std::string& id) {
  if (!entry.tolerance) return "std::nullopt";
  const Tolerance& tolerance = *entry.tolerance;
  if (tolerance.rule) {
    out.add_from(entry, tolerance.rule.line, kFile, "constexpr Rule {}_rule = rules::{};", id,
                 tolerance.rule.text);
  }
  const std::string scale = emit_formula(out, entry, tolerance.scale, id + "_scale");
  const std::string terms = emit_formula(out, entry, tolerance.terms, id + "_terms");
  return fmt::format("Tolerance{{{}, {}, {}, {}, {}}}", tolerance.ulp, tolerance.tiny, scale,
                     tolerance.rule ? id + "_rule" : "nullptr", terms);
}

}  // namespace

std::string emit_conformance(const Library& library) {
  Lines out;
  out.add("{}\n#include <array>\n\n#include \"vocabulary.hpp\"\n", kBanner);
  out.add("namespace opdock::conformance::vocabulary {{\nnamespace {{");
  Words rows;
  for (const Entry* entry : entries_of(library)) {
    if (!entry->has_kernel() || !entry->built) continue;
    const std::string id = entry->signature.space + "_" + entry->signature.identifier();
    out.add("\n// {}", entry->signature.name());
    Words cases;
    for (const Case& written : entry->cases) {
      cases.push_back(emit_case(out, *entry, written, fmt::format("{}_{}", id, cases.size())));
    }
    out.add("constexpr std::array<WrittenCase, {}> {}_cases{{{{\n    {}}}}};", cases.size(), id,
            fmt::join(cases, ",\n    "));
    rows.push_back(fmt::format("{{{:?}, {}, {}, {}_cases}}", entry->signature.name(),
                               entry->is_pointwise(), emit_tolerance(out, *entry, id), id));
  }
  out.add("\nconstexpr std::array<Subject, {}> kSubjects{{{{\n    {}}}}};\n\n}}\n}}", rows.size(),
          fmt::join(rows, ",\n    "));
  out.add(
      "\nstd::span<const opdock::conformance::Subject> opdock::conformance::generated_subjects() "
      "{{");
  out.add("  return vocabulary::kSubjects;\n}}");
  return std::move(out).text();
}

}  // namespace opdock::codegen
