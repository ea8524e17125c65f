// The typed functions. One body, `run_NAME`, serves an operator and its variants: `into` is the
// tensor that an in-place or `out=` call writes to, and null otherwise.
#include <opdock/fail.hpp>

#include <fmt/ranges.h>

#include "emit.hpp"
#include "expression.hpp"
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

std::string keys_of(const Signature& signature) {
  Words keys{operator_object(signature) + ".keys()"};
  for (const Parameter& p : signature.parameters) {
    if (p.type == Type::kTensor && !p.optional) {
      keys.push_back(fmt::format(R"(call::keys_of({0}, "{0}"))", p.name));
    } else if (p.holds_tensors()) {
      keys.push_back(fmt::format("call::keys_of({})", p.name));
    } else if (p.is_symbolic() || p.type == Type::kScalar) {
      keys.push_back(fmt::format("call::fake_if(call::is_symbolic({}))", p.name));
    }
  }
  return fmt::to_string(fmt::join(keys, " | "));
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

class CallWriter {
 public:
  CallWriter(Lines& out, const Library& library, const Entry& entry, std::string file)
      : out_(out),
        library_(library),
        entry_(entry),
        parameters_(entry.signature.parameters),
        op_(operator_object(entry.signature)),
        file_(std::move(file)) {}

  void write() {
    out_.add("\nnamespace {} {{", cpp_namespace(entry_.signature));
    if (entry_.has_kernel()) write_body();
    if (!infer_function(entry_, entry_.overloads[0]).empty()) write_inference();
    for (const Overload& overload : entry_.overloads) {
      if (entry_.decompose) write_expansion(overload);
      write_function(overload);
    }
    out_.add("}}");
  }

 private:
  void write_body() {
    // A rule's parts cost less inlined than called. With no variants, the caller inlines it all.
    out_.add("[[gnu::flatten]] static {} run_{}([[maybe_unused]] const Tensor* into, {}) {{",
             cpp_result(entry_.signature), entry_.signature.identifier(),
             cpp_parameters(parameters_));
    for (const Parameter& parameter : parameters_) write_local(parameter, false);
    if (entry_.is_pointwise()) {
      write_pointwise();
    } else {
      write_shaped();
    }
    out_.add("}}");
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
    if (entry_.kind != OpKind::kComposite) {
      out_.add("  {};", launch);
      return;
    }
    out_.add("  if (!{}) {}", launch, return_expansion(entry_.overloads[0]));
  }

  std::string return_expansion(const Overload& overload) const {
    return fmt::format("return {}({});", expand_function(entry_, overload),
                       cpp_arguments(overload.signature.parameters));
  }

  void write_function(const Overload& overload) {
    const Signature& signature = overload.signature;
    const std::vector<Parameter> parameters = cpp_order(overload);
    if (entry_.shape && entry_.overloads.size() == 1) out_.add("[[gnu::flatten]]");
    out_.add("{} {}({}) try {{", cpp_result(signature), cpp_function(overload),
             cpp_parameters(parameters));
    out_.add("  const KeySet keys = active_keys({});", keys_of(signature));
    // A composite expands above the keys, unless the table may say otherwise.
    write_key_dispatch(overload,
                       entry_.expands_above_keys() ? "keys.has(Key::kBackend)" : "!keys.empty()");
    if (entry_.kind == OpKind::kComposite) {
      if (entry_.has_kernel() && overload.form == Form::kPlain) {
        out_.add("  if (keys.empty()) return run_{}(nullptr, {});", signature.identifier(),
                 cpp_arguments(parameters));
      }
      out_.add("  {}", return_expansion(overload));
    } else {
      write_backend_call(overload);
    }
    out_.add("}} catch (Error& error) {{\n  error.blame({:?});\n  throw;\n}}", signature.name());
  }

  void write_key_dispatch(const Overload& overload, const char* condition) {
    const Signature& signature = overload.signature;
    Words types{signature.result_alias == Alias::kWritten ? "Tensor" : cpp_result(signature)};
    for (const Parameter& p : signature.parameters) types.push_back(cpp_type(p));
    const std::string call =
        fmt::format("call::typed_to_boxed<{}>({}, keys, {})", commas(types),
                    operator_object(signature), cpp_arguments(signature.parameters));
    out_.add("  if ({}) [[unlikely]] {{", condition);
    if (signature.result_alias != Alias::kWritten) {
      out_.add("    return {};", call);
    } else {
      out_.add("    {};\n    return {};", call, cpp_order(overload)[0].name);
    }
    out_.add("  }}");
  }

  void write_backend_call(const Overload& overload) {
    const std::string arguments = cpp_arguments(parameters_);
    if (entry_.kind == OpKind::kView) {
      Words values;
      for (const Parameter& p : parameters_) values.push_back(plain(p));
      write_view("RawTensor", values);
    } else if (overload.form == Form::kPlain) {
      out_.add("  return run_{}(nullptr, {});", entry_.signature.identifier(), arguments);
    } else {
      write_out_dtype(overload);
      out_.add("  run_{0}(&{1}, {2});\n  return {1};", entry_.signature.identifier(),
               cpp_order(overload)[0].name, arguments);
    }
  }

  /// As in ATen, a reduction into `out` computes in its dtype.
  void write_out_dtype(const Overload& overload) {
    for (const Parameter& p : parameters_) {
      if (overload.form != Form::kOut || p.type != Type::kDType || !p.optional) continue;
      out_.add("  {0} = {0}.value_or(out.dtype());", p.name);
    }
  }

  void write_expansion(const Overload& overload) {
    std::string statement = "return " + cpp_decomposition(entry_) + ";";
    if (overload.signature.result_alias == Alias::kWritten) {
      const std::string target = cpp_order(overload)[0].name;
      const std::optional<std::string> outer = outermost_call(entry_, target);
      // f(self, ...) becomes f_(self, ...) where there is one, which saves a tensor and a copy.
      statement = overload.form == Form::kInPlace && outer && has_in_place(*outer)
                      ? "return " + cpp_decomposition(entry_).insert(outer->size(), "_") + ";"
                      : fmt::format("call::assign({0}, {1}); return {0};", target,
                                    cpp_decomposition(entry_));
    }
    const Signature& signature = overload.signature;
    out_.add("{}{} {}({}) {{", entry_.shape ? "[[gnu::noinline]] " : "", cpp_result(signature),
             expand_function(entry_, overload), cpp_parameters(signature.parameters));
    for (const Parameter& p : parameters_) out_.add("  static_cast<void>({});", p.name);
    write_out_dtype(overload);
    if (entry_.kind == OpKind::kComposite) {
      out_.add("  const call::PinScope pin({});", op_);
    } else {  // it refuses what the kernel's call does
      out_.add("  {}({});", infer_function(entry_, entry_.overloads[0]), cpp_arguments(parameters_));
    }
    out_.add_from(entry_, entry_.decompose.line, file_, "  {}", statement);
    out_.add("}}");
  }

  bool has_in_place(const std::string& function) const {
    for (const Entry* entry : entries_of(library_)) {
      for (const Overload& overload : entry->overloads) {
        if (overload.signature.function == function + "_") return true;
      }
    }
    return false;
  }

  Lines& out_;
  const Library& library_;
  const Entry& entry_;
  const std::vector<Parameter>& parameters_;
  std::string op_;
  std::string file_;
};

}  // namespace

std::string emit_calls(const Library& library, const Family& family) {
  Lines out;
  out.add("{}", kBanner);
  for (const char* header : {"boxing", "call/infer", "call/launch", "call/pointwise", "numbers"}) {
    out.add("#include <opdock/{}.hpp>", header);
  }
  out.add("#include <{}/decompositions.hpp>", library.prefix);
  const auto has_own_rule = [](const Entry& e) { return e.shape && !e.is_pointwise(); };
  if (std::ranges::any_of(family.entries, has_own_rule)) {
    out.add("#include <{}/shape/{}.hpp>", library.prefix, family.name);
  }
  for (const Entry& entry : family.entries) {
    CallWriter(out, library, entry, family.name + ".cpp").write();
  }
  return std::move(out).text();
}

}  // namespace opdock::codegen
