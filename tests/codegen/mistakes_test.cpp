// Each mistake in a schema gives its file, its line and its cause.
#include <gmock/gmock.h>
#include <support/error_of.hpp>
#include <support/scratch_folder.hpp>

#include <algorithm>

#include "schema.hpp"

namespace opdock::codegen {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

// Sound starts of an entry, of three lines each.
constexpr const char* kKernel =
    "- op: 'acme::f(Tensor self, int dim=0, Tensor? bias=None, Layout? layout=None) -> Tensor'\n"
    "  doc: F.\n"
    "  shape: f\n";
constexpr const char* kPointwise =
    "- op: 'acme::g(Tensor self, Scalar alpha=1) -> Tensor'\n"
    "  doc: G.\n"
    "  shape: pointwise\n";
constexpr const char* kComposite =
    "- op: 'acme::h(Tensor self) -> Tensor'\n"
    "  doc: H.\n"
    "  decompose: self\n";

/// The mistake is on the text's last line, unless `line` says otherwise.
void expect_mistake(const std::string& text, const char* cause, int64_t line = 0) {
  if (line == 0) line = std::ranges::count(text, '\n') + 1;
  std::string windows = "\xEF\xBB\xBF";
  for (const char c : text) windows += c == '\n' ? std::string("\r\n") : std::string(1, c);
  for (const std::string& bytes : {text, windows}) {
    const test::ScratchFolder folder;
    const std::string file = folder.write("ops.yaml", bytes);
    EXPECT_THAT(test::error_of([&] { read_library("acme", {file}); }),
                AllOf(StartsWith(file + ":" + std::to_string(line) + ":"), HasSubstr(cause)))
        << text;
  }
}

TEST(Mistakes, ThatWouldBreakGeneratedCode) {
  const std::string rest = "', doc: G., definition: x, shape: pointwise";
  expect_mistake("- {op: 'acme::g(Tensor keys) -> Tensor" + rest + "}", "uses the name \"keys\"");
  expect_mistake("- {op: 'acme::g(Tensor a) -> Tensor" + rest + "_select}", "needs a mask and");
  expect_mistake("- {op: 'acme::g(Tensor t, str a, str b) -> Tensor" + rest +
                     ", choices: {a: [lo, hi], b: [hi, lo]}}",
                 "has two positions");
}

TEST(Mistakes, InTheFile) {
  expect_mistake("op: 1", "a schema file is a list of operators");
  expect_mistake(std::string(kKernel) + "  dtypes: [float32", "this is not valid YAML");
  expect_mistake(std::string(kComposite) + kComposite, "acme::h is already defined at", 4);
}

TEST(Mistakes, InASignature) {
  const auto expect = [](const std::string& signature, const char* cause) {
    expect_mistake("- doc: D.\n  decompose: cpp\n  op: '" + signature + "'", cause);
  };
  expect("f(Tensor self) -> Tensor", "needs \"::\"");
  expect("a::f(Tensr self) -> Tensor", "unknown type \"Tensr\"; did you mean \"Tensor\"?");
  expect("a::f(Tensor self)", "ends where it needs \"->\"");
  expect("a::f(Tensor x, int x) -> Tensor", "two arguments are named \"x\"");
  expect("a::f(int n=1.5) -> Tensor", "the default 1.5 does not suit \"n\"");
  expect("a::f(Tensor self) -> int", "each result must be a Tensor");
  expect("a::f(Tensor(a) self) -> Tensor", "the result must have the same");
}

TEST(Mistakes, InAnEntry) {
  const std::string kernel = kKernel;
  expect_mistake(kernel + "  dtype: [float32]", "did you mean \"dtypes\"?");
  expect_mistake(kernel + "  shape: g", "\"shape\" is given twice");
  expect_mistake(kernel + "  dtypes: [flaot32]", "did you mean \"float32\"?");
  expect_mistake(kernel + "  kind: special", "unknown kind \"special\"");
  expect_mistake(kernel + "  omit: [dims]", "unknown argument \"dims\"");
  expect_mistake(kernel + "  adapts: [dim]", "only a tensor can be adapted");
  expect_mistake(kernel + "  outputs: [a, b]", "must name the 1 results");
  expect_mistake(kernel + "  variants: [outt]", "did you mean \"out\"?");
  expect_mistake(kernel + "  kind: primitive\n  decompose: self", "a primitive has no `decompose`");
  expect_mistake(kernel + "  whole: true", "`whole` is for a composite");
  expect_mistake(kernel + "  shares: self", "only a composite's tensor");
  expect_mistake(std::string(kComposite) + "  writes: {self: self}", "must be a bool");
  expect_mistake(kernel + "  definition: x", "is for a pointwise operator");
  expect_mistake(std::string(kComposite) + "  cases: [{}]", "is for an operator with a kernel");
  expect_mistake("- op: 'a::f(Tensor self) -> Tensor'\n  doc: F.", "needs `shape` for a kernel", 1);
}

TEST(Mistakes, InAnExpression) {
  const std::string pointwise = kPointwise;
  expect_mistake(pointwise, "needs its `definition`", 1);
  expect_mistake(pointwise + "  definition: x * alhpa", "did you mean \"alpha\"?");
  expect_mistake(pointwise + "  definition: exp(x", "the parentheses do not match");
  expect_mistake(pointwise + "  definition: x; x", "\";\" has no place");
  expect_mistake("- op: 'a::f(Tensor self) -> Tensor'\n  doc: F.\n  decompose: nope(self)",
                 "unknown name \"nope\"");
}

TEST(Mistakes, InADerivative) {
  const std::string start = std::string(kKernel) + "  derivative:\n    bias: f(grad)\n    ";
  expect_mistake(std::string(kKernel) + "  derivative: grad", "derivative must be");
  expect_mistake(start + "slef: grad", "unknown argument \"slef\"; did you mean \"self\"?");
  expect_mistake(start + "dim: grad", "\"dim\" is int; only a Tensor has a formula");
  expect_mistake(start + "self, bias: grad", "\"bias\" has two formulas");
  expect_mistake(start + "',': grad", "name the arguments");
  expect_mistake(start + "self: f(gard)", "unknown name \"gard\"; did you mean \"grad\"?");
  expect_mistake(start + "self: wrp(grad)", "unknown function \"wrp\"; did you mean \"wrap\"?");
  expect_mistake(start + "self: derived::f(grad)", "did you mean \"derive\"?");
  expect_mistake(start + "self: f(grad, wanted)", "`wanted` is for a formula of several");
  expect_mistake(start + "self: f(grad", "the parentheses do not match");
  expect_mistake(
      "- op: 'a::f_(Tensor(a!) self) -> Tensor(a!)'\n  doc: F.\n  decompose: self\n"
      "  derivative: {self: grad}",
      "only a new result has formulas");
}

TEST(Mistakes, InATolerance) {
  const std::string start = std::string(kKernel) + "  tolerance: ";
  expect_mistake(start + "{ulps: 1}", "did you mean \"ulp\"?");
  expect_mistake(start + "{tiny: 1}", "ulp is missing");
  expect_mistake(start + "{ulp: -1}", "write a number from 0");
  expect_mistake(start + "{ulp: 0, tiny: 1}", "takes no other key");
  expect_mistake(start + "{ulp: 1, scale: 1, rule: magnitudes}", "not both");
  expect_mistake(start + "{ulp: 1, scale: abs(x)}", "in `scale`, unknown name \"x\"");
  expect_mistake(start + "{ulp: 1, terms: slef.numel()}", "did you mean \"self\"?");
}

TEST(Mistakes, InACase) {
  const std::string start = std::string(kKernel) + "  cases:\n    - {self: [n]}\n    - ";
  expect_mistake(start + "{dim: 1}", "a case must give \"self\"");
  expect_mistake(start + "{selff: [n]}", "did you mean \"self\"?");
  expect_mistake(start + "{self: n}", "sizes must be a list");
  expect_mistake(start + "{self: None}", "\"self\" cannot be None");
  expect_mistake(start + "{self: [rows]}", "unknown name \"rows\"");
  expect_mistake(start + "{self: [2c]}", "\"2c\" is no number");
  expect_mistake(start + "{self: [2*A]}", "a capital is a run of sizes");
  expect_mistake(start + "{self: [n], dim: rank(n)}", "a capital is a run of sizes");
  expect_mistake(start + "{self: [n], dim: {any: []}}", "`any` needs a list of values");
  expect_mistake(start + "{self: [n], layout: 1}", "cannot give \"layout\"");
  expect_mistake(start + "{self: [n], where: {m: 1..2}}", "not a small letter that this case uses");
  expect_mistake(start + "{self: [n], where: {n: 4..1}}", "\"4..1\" is no range");
  expect_mistake(start + "{self: [n], large: maybe}", "write true or false");
  expect_mistake(start + "{self: {sizes: [n], values: index}}", "`below` goes with");
  expect_mistake(start + "{self: {sizes: [n], values: index, below: n, dtype: int32}}",
                 "indices are int64");
  expect_mistake(start + "{self: {sizes: [n], values: finit}}", "did you mean \"finite\"?");
  expect_mistake(start + "{self: [n], dtypes: int8}\n  dtypes: floating", "none of these", 6);
  expect_mistake(std::string(kPointwise) + "  definition: x\n  cases: [{self: [n]}]",
                 "a pointwise case gives no tensors");
}

}  // namespace
}  // namespace opdock::codegen
