// The generator as a build runs it.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <support/scratch_folder.hpp>

#include <chrono>
#include <map>

namespace opdock::codegen {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr const char* kSchema = R"(- op: "acme::scale(Tensor self, Scalar by=2) -> Tensor"
  doc: >
    A multiple of
    each element.
  shape: pointwise
  dtypes: [floating]
  definition: x * by
  variants: [inplace, out]
  tolerance: {ulp: 2, scale: abs(x)}
  cases: [{by: {each: [2, 0.5]}}]
)";

class Generator : public testing::Test {
 protected:
  /// Returns the exit status.
  int generate(std::string_view schema) {
    const std::string command = "'" CODEGEN "' acme '" + out_.string() + "' '" +
                                folder_.write("ops.yaml", schema).string() + "' 2>'" +
                                errors_.string() + "'";
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    return WEXITSTATUS(status);
  }

  std::map<std::string, std::string> outputs() const {
    std::map<std::string, std::string> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(out_)) {
      if (entry.is_regular_file()) files[fs::relative(entry, out_)] = test::read_file(entry);
    }
    return files;
  }

  /// The files that generating from this schema writes.
  std::vector<std::string> rewritten_by(std::string_view schema) {
    const auto past = fs::last_write_time(out_) - std::chrono::hours(1);
    for (const auto& [name, text] : outputs()) fs::last_write_time(out_ / name, past);
    EXPECT_EQ(generate(schema), 0);
    std::vector<std::string> names;
    for (const auto& [name, text] : outputs()) {
      if (fs::last_write_time(out_ / name) != past) names.push_back(name);
    }
    return names;
  }

  test::ScratchFolder folder_;
  fs::path out_ = folder_.path() / "out";
  fs::path errors_ = folder_.path() / "errors";
};

TEST_F(Generator, DescribesAnOperatorOnThePage) {
  ASSERT_EQ(generate(kSchema), 0);
  const std::string page = outputs().at("operators.md");
  EXPECT_THAT(page, HasSubstr("acme::scale_(Tensor(a!) self, Scalar by=2) -> Tensor(a!)\n"));
  EXPECT_THAT(page, HasSubstr("A multiple of each element.\n"));
  EXPECT_THAT(page, HasSubstr("- Kernel: `acme::scale(Call&, In self, Scalar by, Out out)`\n"));
  EXPECT_THAT(page, HasSubstr("- Tolerance: 2 ulp, scale `abs(x)`\n"));
}

TEST_F(Generator, DescribesADerivativeOnThePage) {
  ASSERT_EQ(generate(std::string(kSchema) + "  derivative: {self: 'scale(grad, by)'}\n"), 0);
  EXPECT_THAT(outputs().at("operators.md"), HasSubstr("- Gradient of `self`: `scale(grad, by)`\n"));
  ASSERT_EQ(generate(std::string(kSchema) + "  derivative: {}\n"), 0);
  EXPECT_THAT(outputs().at("operators.md"), HasSubstr("- Gradient: none\n"));
}

TEST_F(Generator, SavesOnlyWhatAFormulaReads) {
  ASSERT_EQ(generate(R"(- op: "acme::f(Tensor a, Tensor b, Tensor f, Tensor grad) -> Tensor"
  doc: F.
  decompose: a
  derivative:
    a: f(grad_result, a.sym_sizes(), b.sym_strides(), b.dim(), result)
    b, f: derive::g(f, f.dim(), grad, wanted)
)"),
            0);
  const std::string table = outputs().at("derivatives.cpp");
  // What it gives, the elements that it reads, the layouts and the results.
  EXPECT_THAT(table, HasSubstr("{0x1, 0x0, 0x2, 0x1, "));
  EXPECT_THAT(table, HasSubstr("{0x6, 0xc, 0x0, 0x0, "));
  EXPECT_THAT(table, HasSubstr("#include <acme/derive/ops.hpp>"));
}

TEST_F(Generator, ReadsAByteOrderMarkAndCrLfAsNothing) {
  ASSERT_EQ(generate(kSchema), 0);
  std::string windows = "\xEF\xBB\xBF";
  for (const char c : std::string_view(kSchema)) {
    windows += c == '\n' ? std::string("\r\n") : std::string(1, c);
  }
  EXPECT_THAT(rewritten_by(windows), testing::IsEmpty());
}

TEST_F(Generator, RewritesOnlyWhatChanges) {
  ASSERT_EQ(generate(kSchema), 0);
  EXPECT_THAT(rewritten_by(kSchema), testing::IsEmpty());
  std::string edited = kSchema;
  edited.replace(edited.find("0.5"), 3, "0.7");
  EXPECT_THAT(rewritten_by(edited), testing::ElementsAre("conformance_table.cpp"));
}

TEST_F(Generator, WritesNothingAfterAMistake) {
  EXPECT_EQ(generate(std::string(kSchema) + "  knid: kernel\n"), 2);
  EXPECT_THAT(test::read_file(errors_), HasSubstr("ops.yaml:11:3: unknown key \"knid\""));
  EXPECT_FALSE(fs::exists(out_));
}

}  // namespace
}  // namespace opdock::codegen
