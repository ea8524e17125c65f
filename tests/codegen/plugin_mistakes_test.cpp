// Each mistake in a plugin's schemas stops its build, with the file, the line and the cause.
#include <gmock/gmock.h>
#include <support/error_of.hpp>
#include <support/scratch_folder.hpp>

#include <algorithm>

#include "plugin/emit_plugin.hpp"

namespace opdock::codegen {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kBuiltin = R"yaml(
- {op: "aten::neg(Tensor self) -> Tensor", doc: N., shape: pointwise, definition: -x,
   variants: [inplace]}
- {op: "aten::sum(Tensor self, int[] dim) -> Tensor", doc: S., shape: sum}
)yaml";

constexpr const char* kStart =
    "- op: 'acme::f(Tensor self, int dim=0, Tensor? bias=None) -> Tensor'\n"
    "  doc: F.\n";

/// The mistake is on the text's last line.
void expect_mistake(const std::string& text, const char* cause) {
  const test::ScratchFolder folder;
  const std::filesystem::path builtin = folder.write("builtin/ops.yaml", kBuiltin).parent_path();
  const std::string file = folder.write("ops.yaml", text);
  const std::string line = std::to_string(std::ranges::count(text, '\n') + 1);
  EXPECT_THAT(test::error_of([&] { emit_plugin_headers("acme", builtin, {file}); }),
              AllOf(StartsWith(file + ":" + line + ":"), HasSubstr(cause)))
      << text;
}

void expect_mistake_in(const std::string& keys, const char* cause) {
  expect_mistake(kStart + keys, cause);
}

TEST(PluginMistakes, InWhatOnlyOpdockCanHave) {
  const std::string rest = "', doc: G., decompose: self}";
  expect_mistake("- {op: 'aten::g(Tensor self) -> Tensor" + rest, "the namespace aten is Opdock's");
  expect_mistake("- {op: 'acme::g(Tensor(a) self) -> Tensor(a)" + rest, "returns new tensors");
  expect_mistake_in("  decompose: cpp", "write an expression");
  expect_mistake_in("  shape: linear", "unknown shape rule \"linear\"");
  expect_mistake_in("  shape: {out: []}\n  kind: primitive", "a kernel op or a composite");
  expect_mistake_in("  shape: {out: []}\n  adapts: [self]", "unknown key \"adapts\"");
  expect_mistake_in("  shape: {out: []}\n  tolerance: {ulp: 1, rule: softmax}", "`magnitudes`");
}

TEST(PluginMistakes, InTheSyntaxOfAnExpression) {
  expect_mistake_in("  decompose: neg(self", "\")\" is missing at the end");
  expect_mistake_in("  decompose: self self", "an operator must come in place of \"self\"");
  expect_mistake_in("  decompose: self +", "a value is missing");
  expect_mistake_in("  decompose: sum(self, [0])", "has braces");
  expect_mistake_in("  decompose: sum(self, 2dim)", "\"2dim\" is no number");
  expect_mistake_in("  decompose: " + std::string(5000, '('), "over 1000 tokens");
}

TEST(PluginMistakes, InNamesAndTypes) {
  expect_mistake_in("  decompose: negg(self)", "unknown function \"negg\"; did you mean \"neg\"?");
  expect_mistake_in("  decompose: neg(slef)", "unknown name \"slef\"");
  expect_mistake_in("  decompose: neg_(self)", "writes to an argument");
  expect_mistake_in("  decompose: sum(self, 1.5)", "sum(Tensor, float) fits none of these");
  expect_mistake_in("  decompose: sum(self, self.shape())", "unknown member \"shape\"");
  expect_mistake_in("  decompose: dim + 1", "the value is int; it must be Tensor");
  expect_mistake_in("  decompose: f(self)", "did you mean \"acme::f\"?");
  expect_mistake_in("  decompose: self\n  derivative: {'self, bias': grad}", "must be 2 tensors");
  expect_mistake_in("  shape: {out: []}\n  cases: [{self: [n / 1.5]}]", "in the case, the value");
}

TEST(PluginMistakes, InAShape) {
  expect_mistake_in("  shape: decomposition", "needs `decompose`");
  expect_mistake_in("  shape: {self: [n]}", "must give the sizes of out");
  expect_mistake_in("  shape: {slef: [n], out: [n]}", "unknown key \"slef\"");
  expect_mistake_in("  shape: {self: [n], out: [m]}", "m has no value");
  expect_mistake_in("  shape: {bias: [n], out: [n]}", "n has no value");
  expect_mistake_in("  shape: {self: [A, B], out: [A]}", "only single sizes can follow A");
  expect_mistake_in("  shape: {self: [n], out: [n], require: n}", "it must be bool");
  expect_mistake_in("  shape: {out: [neg(self).dim()]}", "neg cannot be called here");
}

TEST(PluginMistakes, AcrossEntries) {
  const std::string first = "- {op: 'acme::g(Tensor self) -> Tensor', doc: G., decompose: ";
  expect_mistake(first + "self}\n" + first + "self}", "acme::g is already defined at");
  expect_mistake(first + "'neg(acme::g(self))'}", "a cycle: acme::g -> acme::g");
}

}  // namespace
}  // namespace opdock::codegen
