// The operators that entries reach, and the selections that follow from them.
#include <gmock/gmock.h>
#include <support/error_of.hpp>
#include <support/scratch_folder.hpp>

#include "selection.hpp"

namespace opdock::codegen {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kBase = R"(
- {op: 'acme::mul.Tensor(Tensor a, Tensor b) -> Tensor', doc: D., kind: primitive, shape: pointwise,
   definition: x * y, variants: [inplace]}
- {op: 'acme::mul.Scalar(Tensor a, Scalar b) -> Tensor', doc: D., decompose: 'mul(a, wrap(b))'}
- {op: 'acme::exp(Tensor a) -> Tensor', doc: D., kind: primitive, shape: pointwise, definition: exp(x)}
- {op: 'acme::t(Tensor(a) a) -> Tensor(a)', doc: D., kind: view, shape: t}
)";

class Uses : public testing::Test {
 protected:
  /// With one more entry, `acme::f`, which has these keys.
  Library read(const std::string& keys, const std::string& more = "") const {
    const std::string entry = "- {op: 'acme::f(Tensor a) -> Tensor', doc: D., " + keys + "}\n";
    return read_library("acme", {folder_.write("ops.yaml", kBase + more + entry)});
  }

  std::vector<std::string> of(const std::string& keys,
                              std::vector<Signature> Entry::* set = &Entry::uses) const {
    const Library library = read(keys);
    std::vector<std::string> names;
    for (const Signature& used : library.families[0].entries.back().*set) {
      names.push_back(used.name());
    }
    return names;
  }

  std::string mistake(const std::string& keys, const std::string& more = "") const {
    return test::error_of([&] { read(keys, more); });
  }

  std::vector<std::string> built(const std::string& list) const {
    Library library = read("decompose: 'mul(a, 2)'");
    select_operators(library, folder_.write("list.txt", list));
    std::vector<std::string> names;
    for (const Entry* entry : entries_of(library)) {
      if (entry->built) names.push_back(entry->signature.name());
    }
    return names;
  }

  test::ScratchFolder folder_;
};

TEST_F(Uses, ComeFromAnExpressionByItsArguments) {
  EXPECT_THAT(of("decompose: 'mul(t(a), 2)'"), ElementsAre("acme::mul.Scalar"));
  EXPECT_THAT(of("decompose: 'mul_(exp(a), a)'"), ElementsAre("acme::mul.Tensor", "acme::exp"));
}

TEST_F(Uses, ComeFromAList) {
  EXPECT_THAT(of("decompose: cpp, uses: [mul]"),
              ElementsAre("acme::mul.Tensor", "acme::mul.Scalar"));
  EXPECT_THAT(of("decompose: cpp, uses: [mul.Scalar, exp.default]"),
              ElementsAre("acme::mul.Scalar", "acme::exp"));
}

TEST_F(Uses, OfADerivativeIncludeItsArithmetic) {
  EXPECT_THAT(of("decompose: a, derivative: {a: 'grad * derive::g(a)'}, derivative_uses: [exp]",
                 &Entry::derivative_uses),
              ElementsAre("acme::mul.Tensor", "acme::mul.Scalar", "acme::exp"));
}

TEST_F(Uses, MustMakeSense) {
  EXPECT_THAT(mistake("decompose: cpp, uses: [exq]"), HasSubstr("unknown operator \"exq\""));
  EXPECT_THAT(mistake("decompose: exp(a), costliest: mul"),
              HasSubstr("that the decomposition uses"));
  EXPECT_THAT(mistake("decompose: cpp, uses: [mul], costliest: mul"),
              HasSubstr("several overloads"));
  EXPECT_THAT(mistake("shape: f, uses: [exp]"), HasSubstr("for an operator with `decompose`"));
  EXPECT_THAT(mistake("shape: f, decompose: a, host: Why."), HasSubstr("with no `decompose`"));
}

TEST_F(Uses, MustFormNoCycle) {
  EXPECT_THAT(mistake("decompose: g(a)",
                      "- {op: 'acme::g(Tensor a) -> Tensor', doc: D., decompose: f(a)}\n"),
              HasSubstr("a cycle: acme::g -> acme::f -> acme::g"));
}

TEST_F(Uses, CompleteTheListOfASelectiveBuild) {
  EXPECT_THAT(built("# mine\r\nacme::f  # and its pieces\r\n\r\nvendor::g\r\n"),
              ElementsAre("acme::mul.Tensor", "acme::mul.Scalar", "acme::t", "acme::f"));
  EXPECT_THAT(built("acme::mul_.Tensor"), ElementsAre("acme::mul.Tensor", "acme::t"));
  EXPECT_THAT(test::error_of([&] { built("acme::f\nacme::exq"); }),
              HasSubstr("list.txt:2: unknown operator \"acme::exq\"; did you mean \"acme::exp\"?"));
  EXPECT_THAT(test::error_of([&] { built("# none\n"); }), HasSubstr("names no operator"));
}

}  // namespace
}  // namespace opdock::codegen
