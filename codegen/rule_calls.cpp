#include "rule_calls.hpp"

#include <opdock/fail.hpp>

#include <fmt/ranges.h>

#include "types.hpp"

namespace opdock::codegen {
namespace {

using Words = std::vector<std::string>;

std::string commas(const Words& words) { return fmt::to_string(fmt::join(words, ", ")); }

/// Whether the body works on a local form of the argument, which the shape rule may change.
bool has_local(const Parameter& parameter) {
  return parameter.adapted || parameter.type == Type::kIntList || parameter.is_symbolic();
}

std::string local(const Parameter& parameter) {
  return has_local(parameter) ? parameter.name + "_" : parameter.name;
}

std::string c_argument(const Parameter& parameter) {
  if (parameter.adapted) return local(parameter) + ".abi()";
  if (parameter.type == Type::kString) return parameter.name + "_";
  const bool plain =
      !parameter.optional && parameter.type >= Type::kBool && parameter.type <= Type::kFloat;
  return plain ? local(parameter) : fmt::format("call::to_c({})", local(parameter));
}

/// The argument's value, in a call that has nothing symbolic.
std::string plain(const Parameter& p) {
  if (!p.is_symbolic()) return p.name;
  if (!p.optional) return p.name + ".bits()";
  return p.type == Type::kInt ? "call::plain(" + p.name + ")"
                              : p.name + ".value_or(SymIntList()).bits()";
}

std::string promotion_of(const Entry& entry) {
  static const std::map<std::string, std::string> promotions = {{"pointwise", "kCommon"},
                                                                {"pointwise_float", "kFloat"},
                                                                {"pointwise_compare", "kCompare"},
                                                                {"pointwise_select", "kSelect"}};
  std::string least = "Category::kBool";
  for (const Parameter& p : entry.signature.parameters) {
    if (p.promotes) least = fmt::format("std::max({}, call::category_of({}))", least, p.name);
  }
  return fmt::format("shape::Promotion::{}, {}", promotions.at(lower_case(entry.shape.text)),
                     least);
}

class RuleWriter {
 public:
  RuleWriter(Lines& out, const Entry& entry, const std::string& file)
      : out_(out),
        entry_(entry),
        parameters_(entry.signature.parameters),
        op_(operator_object(entry.signature)),
        file_(file) {}

  void write_body() {
    // A rule's parts cost less inlined than called. With no variants, the caller inlines it all.
    out_.add("[[gnu::flatten]] static {} run_{}([[maybe_unused]] const Tensor* into, {}) {{",
             cpp_result(entry_.signature), entry_.signature.identifier(),
             cpp_parameters(parameters_));
    for (const Parameter& parameter : parameters_) {
      if (keeps_original(parameter)) out_.add("  const auto given_{0} = {0};", parameter.name);
      write_local(parameter, false);
    }
    if (entry_.is_pointwise()) {
      write_pointwise();
    } else {
      write_shaped();
    }
    out_.add("}}");
  }

  /// The shape rule may change it, and the decomposition takes it as it was given.
  bool keeps_original(const Parameter& p) const {
    return entry_.decompose && !p.holds_tensors() && !has_local(p);
  }

  void write_local(const Parameter& p, bool symbolic) {
    if (p.adapted) {
      out_.add("  shape::Operand{}<{}> {}({});", p.type == Type::kTensor ? "" : "List",
               symbolic ? "shape::Symbolic" : "RawTensor", local(p), p.name);
    } else if (p.type == Type::kIntList && p.is_symbolic() && !symbolic) {
      out_.add("  Dims {}({});", local(p), plain(p));
    } else if (p.type == Type::kIntList) {
      const char* kind = p.is_symbolic() ? "Sym" : "";
      out_.add("  {}Dims {}({}{});", kind, local(p), p.name,
               p.optional ? fmt::format(".value_or({}IntList())", kind) : "");
    } else if (p.is_symbolic()) {
      out_.add("  auto {} = {};", local(p), symbolic ? p.name : plain(p));
    } else if (!p.choices.empty()) {
      out_.add(R"(  [[maybe_unused]] const int64_t {0}_ = call::choose("{0}", {0}, {{"{1}"}});)",
               p.name, fmt::join(p.choices, "\", \""));
    }
  }

  Words input_names() const {
    Words inputs;
    for (const Parameter& p : parameters_) {
      if (p.holds_tensors()) inputs.push_back(p.name);
    }
    return inputs;
  }

  void write_check(const std::string& dtype) {
    if (!entry_.check) return;
    Words checked{dtype};
    for (const Parameter& p : parameters_) {
      if (!p.holds_tensors()) checked.push_back(local(p));
    }
    out_.add_from(entry_, entry_.check.line, file_, "  shape::{}({});", entry_.check.text,
                  commas(checked));
  }

  void write_pointwise() {
    Words arguments;
    for (const Parameter& p : parameters_) {
      if (p.holds_tensors()) {
        arguments.push_back(fmt::format("inputs[{}].abi()", arguments.size()));
      } else if (!p.omitted) {
        arguments.push_back(c_argument(p));
      }
    }
    arguments.emplace_back("result.abi()");
    out_.add("  call::Pointwise::Input inputs[] = {{{}}};", commas(input_names()));
    out_.add("  call::Pointwise result({}, {}, into, inputs);", op_, promotion_of(entry_));
    write_check("result.dtype()");
    write_launch("result.dtype()", "result.abi()->numel > 0", arguments);
    out_.add("  return result.finish();");
  }

  void write_rule(const char* tensor_type, const Words& arguments) {
    out_.add_from(entry_, entry_.shape.line, file_, "  const auto spec = shape::{}<{}>({});",
                  entry_.shape.text, tensor_type, commas(arguments));
  }

  void write_view(const char* tensor_type, const Words& arguments) {
    write_rule(tensor_type, arguments);
    const bool shares = entry_.signature.result_alias != Alias::kNone;
    out_.add("  return call::make({}spec);", shares ? parameters_[0].name + ", " : "");
  }

  void write_inference() {
    const Signature& signature = entry_.signature;
    out_.add("{} {}({}) {{", cpp_result(signature), infer_function(entry_, entry_.overloads[0]),
             cpp_parameters(parameters_));
    if (entry_.kind == OpKind::kView) {
      write_view("shape::Symbolic", {cpp_arguments(parameters_)});
      out_.add("}}");
      return;
    }
    Words locals;
    for (const Parameter& p : parameters_) {
      write_local(p, true);
      locals.push_back(local(p));
      if (entry_.is_pointwise()) out_.add("  static_cast<void>({});", local(p));
    }
    if (entry_.is_pointwise()) {
      out_.add(
          "  DType result = kBool;\n  const auto spec = call::infer_pointwise({}, {{{}}}, result);",
          promotion_of(entry_), commas(input_names()));
      write_check("result");
    } else {
      write_rule("shape::Symbolic", locals);
    }
    out_.add("  call::require_dtypes({}, {});", op_, computes_in());
    Words made;
    for (size_t i = 0; i < signature.results; ++i) made.push_back("call::make(" + spec(i) + ")");
    if (!made.empty()) out_.add("  return {{{}}};", commas(made));
    out_.add("}}");
  }

  std::string spec(size_t i) const {
    return entry_.signature.results == 1 ? "spec" : fmt::format("spec[{}]", i);
  }

  /// With no result, the rule gives only that.
  std::string computes_in() const {
    return entry_.signature.results == 0 ? "spec" : spec(0) + ".computes_in";
  }

  void write_shaped() {
    Words locals;
    Words arguments;
    std::string inputs;
    for (const Parameter& p : parameters_) {
      locals.push_back(local(p));
      if (p.omitted) continue;
      arguments.push_back(c_argument(p));
      if (p.holds_tensors()) inputs += ", " + p.name;
    }
    write_rule("RawTensor", locals);
    const size_t count = entry_.signature.results;
    if (count == 0) {
      write_launch(computes_in(), "true", arguments);
      return;
    }
    Words filled;
    Words finished;
    for (size_t i = 0; i < count; ++i) {
      out_.add("  call::Output result{}(into, {}{});", i, spec(i), inputs);
      arguments.push_back(fmt::format("result{}.abi()", i));
      filled.push_back(arguments.back() + "->numel > 0");
      finished.push_back(fmt::format("result{}.finish()", i));
    }
    write_launch(computes_in(), fmt::to_string(fmt::join(filled, " || ")), arguments);
    out_.add("  return {};", count == 1 ? finished[0] : "{" + commas(finished) + "}");
  }

  void write_launch(const std::string& dtypes, const std::string& has_work,
                    const Words& arguments) {
    const std::string launch =
        fmt::format("call::launch({}, {}, {}, {})", op_, dtypes, has_work, commas(arguments));
    if (!entry_.decompose) {
      out_.add("  {};", launch);
      return;
    }
    out_.add("  if (!{}) [[unlikely]] {{", launch);
    for (size_t i = 0; i < entry_.signature.results; ++i) {
      out_.add("    result{}.discard();", entry_.is_pointwise() ? "" : std::to_string(i));
    }
    Words types{cpp_result(entry_.signature)};
    Words given;
    for (const Parameter& p : parameters_) {
      types.push_back(cpp_type(p));
      given.push_back(keeps_original(p) ? "given_" + p.name : p.name);
    }
    out_.add("    return call::decomposed<{}>({}, into, {});\n  }}", commas(types), op_,
             commas(given));
  }

 private:
  Lines& out_;
  const Entry& entry_;
  const std::vector<Parameter>& parameters_;
  std::string op_;
  const std::string& file_;
};

}  // namespace

void write_kernel_call(Lines& out, const Entry& entry, const std::string& file) {
  RuleWriter(out, entry, file).write_body();
}

void write_view_call(Lines& out, const Entry& entry, const std::string& file) {
  Words values;
  for (const Parameter& p : entry.signature.parameters) values.push_back(plain(p));
  RuleWriter(out, entry, file).write_view("RawTensor", values);
}

void write_inference(Lines& out, const Entry& entry, const std::string& file) {
  RuleWriter(out, entry, file).write_inference();
}

}  // namespace opdock::codegen
