// One function for each formula, and the table that says what each reads.
#include <fmt/ranges.h>

#include "derivative.hpp"
#include "emit.hpp"
#include "types.hpp"

namespace opdock::codegen {
namespace {

constexpr std::string_view kFile = "derivatives.cpp";

std::string table_name(const Entry& entry) {
  return entry.signature.space + "_" + entry.signature.identifier();
}

/// Writes the function, and returns its row of the table.
std::string emit_formula(Lines& out, const Entry& entry, const Formula& formula) {
  const std::string function = fmt::format("{}_by_{}", table_name(entry), formula.gives[0]);
  out.add("\nvoid {}([[maybe_unused]] const RecordedCall& call, Tensor* inputs) {{", function);
  if (use_of(formula, gradient_name(entry)) != Use::kNone) {
    out.add("  const Tensor& {} = call.grad;", gradient_name(entry));
  }
  unsigned reads = 0;
  unsigned reads_layout = 0;
  for (size_t i = 0; i < entry.signature.parameters.size(); ++i) {
    const Parameter& p = entry.signature.parameters[i];
    const Use use = use_of(formula, p.name);
    if (use == Use::kNone) continue;
    if (p.type == Type::kTensor && use != Use::kValue) {
      out.add("  const Outline& {} = call.outlines[{}];", p.name, i);
      if (use == Use::kLayout) reads_layout |= 1U << i;
    } else {
      out.add("  const auto& {} = opdock::call::Unbox<{}>::get(call.args[{}]);", p.name,
              cpp_type(p), i);
      if (p.holds_tensors()) reads |= 1U << i;
    }
  }
  unsigned reads_results = 0;
  for (const auto& [name, position] : result_names(entry)) {
    if (use_of(formula, name) == Use::kNone) continue;
    out.add("  const Tensor& {} = call.results[{}].tensor();", name, position);
    reads_results |= 1U << position;
  }
  unsigned gives = 0;
  std::vector<std::string> targets;
  std::vector<std::string> wanted;
  for (const size_t position : formula.gives) {
    gives |= 1U << position;
    targets.push_back(fmt::format("inputs[{}]", position));
    wanted.push_back(fmt::format("has_position(call.wanted, {})", position));
  }
  if (targets.size() > 1) {
    out.add("  [[maybe_unused]] const std::array<int64_t, {}> wanted{{{}}};", wanted.size(),
            fmt::join(wanted, ", "));
    targets[0] = fmt::format("std::tie({})", fmt::to_string(fmt::join(targets, ", ")));
  }
  out.add_from(entry, formula.expression.line, kFile, "  {} = {};", targets[0],
               cpp_derivative(formula));
  out.add("}}");
  return fmt::format("{{{:#x}, {:#x}, {:#x}, {:#x}, {}}}", gives, reads, reads_layout,
                     reads_results, function);
}

void emit_derivative(Lines& out, const Entry& entry) {
  std::vector<std::string> rows;
  for (const Formula& formula : *entry.derivative)
    rows.push_back(emit_formula(out, entry, formula));
  out.add("\nconstexpr std::array<Formula, {}> {}_formulas{{{{{}}}}};", rows.size(),
          table_name(entry), fmt::join(rows, ", "));
  emit_operators(out, table_name(entry) + "_uses", entry.derivative_uses);
  out.add("constexpr Derivative {0}_derivative{{&{1}, {0}_formulas, {2:?}, {3}, {0}_uses}};",
          table_name(entry), operator_object(entry.signature), entry.short_file(),
          entry.derivative_line);
}

}  // namespace

std::string emit_derivatives(const Library& library) {
  Lines out;
  out.add("{}", kBanner);
  for (const char* header : {"arithmetic", "boxing", "derivative", "numbers"}) {
    out.add("#include <opdock/{}.hpp>", header);
  }
  out.add("#include <{}/ops.hpp>", library.prefix);
  const auto needs_header = [](const Entry& entry) {
    return entry.derivative && std::ranges::any_of(*entry.derivative, calls_cpp);
  };
  for (const Family& family : library.families) {
    if (std::ranges::none_of(family.entries, needs_header)) continue;
    out.add("#include <{}/derive/{}.hpp>", library.prefix, family.name);
  }
  std::vector<const Entry*> entries = entries_of(library);
  std::erase_if(entries, [](const Entry* entry) { return !entry->derivative || !entry->built; });
  out.add("\n#include <array>\n\nnamespace opdock {{\nnamespace {{");
  for (const Entry* entry : entries) emit_derivative(out, *entry);
  out.add("\n// Just after the operators, whose numbers it needs.");
  out.add("[[gnu::constructor(201)]] void define_derivatives() {{");
  for (const Entry* entry : entries) {
    out.add("  define_derivative({}_derivative);", table_name(*entry));
  }
  out.add("}}\n\n}}\n}}");
  return std::move(out).text();
}

}  // namespace opdock::codegen
