// The typed functions: the keys first, and then a decomposition or a shape rule.
#include <fmt/ranges.h>

#include "emit.hpp"
#include "expression.hpp"
#include "rule_calls.hpp"
#include "selection.hpp"
#include "types.hpp"

namespace opdock::codegen {
namespace {

using Words = std::vector<std::string>;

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
    if (entry_.has_kernel()) write_kernel_call(out_, entry_, file_);
    if (!infer_function(entry_, entry_.overloads[0]).empty()) write_inference(out_, entry_, file_);
    for (const Overload& overload : entry_.overloads) {
      if (entry_.decompose) write_expansion(overload);
      write_function(overload);
    }
    out_.add("}}");
  }

 private:
  void write_function(const Overload& overload) {
    const Signature& signature = overload.signature;
    const std::vector<Parameter> parameters = cpp_order(overload);
    if (entry_.shape && entry_.overloads.size() == 1) out_.add("[[gnu::flatten]]");
    out_.add("{} {}({}) try {{", cpp_result(signature), cpp_function(overload),
             cpp_parameters(parameters));
    if (std::ranges::none_of(parameters, &Parameter::holds_tensors)) {
      out_.add("  call::load_backends();");
    }
    out_.add("  const KeySet keys = active_keys({});", keys_of(signature));
    // A composite expands above the keys, unless the table may say otherwise.
    write_key_dispatch(overload,
                       entry_.expands_above_keys() ? "keys.has(Key::kBackend)" : "!keys.empty()");
    if (entry_.kind == OpKind::kComposite) {
      if (entry_.has_kernel() && overload.form == Form::kPlain) {
        out_.add("  if (keys.empty()) return run_{}(nullptr, {});", signature.identifier(),
                 cpp_arguments(parameters));
      }
      out_.add("  return {}({});", expand_function(entry_, overload),
               cpp_arguments(signature.parameters));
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
        fmt::format("call::typed_to_boxed<{}>({}, keys, {})", fmt::join(types, ", "),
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
      write_view_call(out_, entry_, file_);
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
      out_.add("  {}({});", infer_function(entry_, entry_.overloads[0]),
               cpp_arguments(parameters_));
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
    if (entry.built) {
      CallWriter(out, library, entry, family.name + ".cpp").write();
    } else {
      write_left_out(out, entry);
    }
  }
  return std::move(out).text();
}

}  // namespace opdock::codegen
