// What opening a plugin with schemas registers, and what a failure leaves.
#include <opdock/plugin_operators.hpp>

#include <support/scratch_folder.hpp>

#include "fixture.hpp"

namespace opdock::test {
namespace {

/// A library that has never opened, with a schema text of the test's.
class Loading : public testing::Test {
 protected:
  Loading() { std::filesystem::copy_file(ECHO_PLUGIN, library_); }

  void load(std::map<std::string, std::string> options) const {
    load_backend({.plugin = library_.string(), .options = std::move(options)});
  }

  static std::string composite(const std::string& name, const std::string& body = "neg(self)") {
    return "- {op: '" + name + "(Tensor self) -> Tensor', doc: Negates., decompose: " + body +
           "}\n";
  }

 private:
  const ScratchFolder folder_;
  const std::filesystem::path library_ = folder_.path() / "libecho.so";
};

TEST_F(Loading, AFailureLeavesNothingAndARetryWorks) {
  const std::string text = composite("retried::f");
  EXPECT_ERROR(load({{"text", text}, {"fault", "late"}}), "no driver");
  EXPECT_EQ(find_operator("retried::f"), nullptr);
  EXPECT_ERROR(load({{"text", text}, {"fault", "twice"}}), "it calls define_operators twice");
  EXPECT_ERROR(load({{"text", text}, {"unknown", "1"}}), "has no option \"unknown\"");
  EXPECT_ERROR(require_plugin_operator("echo", "retried::f"),
               "retried::f is an operator of the plugin \"echo\", and no open backend defines it");

  load({{"text", text}});
  load({{"text", text}, {"fault", "none"}});
  const UseBackends use(backends("reference"));
  const Operator& op = require_plugin_operator("echo", "retried::f");
  EXPECT_THAT(elements(op.call({tensor<float>({2})})[0].tensor()), ElementsAre(-2));
}

TEST_F(Loading, ANameBelongsToOnePlugin) {
  load_backend({.plugin = FUSED_PLUGIN});
  const Operator* first = find_operator("fused::leaky");
  EXPECT_ERROR(load({{"text", composite("rival::f") + composite("fused::leaky")}}),
               "backend \"echo\" cannot define its operators: fused::leaky is already defined at "
               "fused.yaml:2 of the plugin \"fused\"");
  EXPECT_EQ(find_operator("rival::f"), nullptr);
  EXPECT_EQ(find_operator("fused::leaky"), first);
}

TEST_F(Loading, TheHostChecksWhatItIsGiven) {
  EXPECT_ERROR(load({{"text", composite("aten::mine")}}), "the namespace aten is Opdock's");
  EXPECT_ERROR(load({{"text", composite("newer::f", "from_the_future(self)")}}),
               "echo.yaml:1: in the decomposition, unknown function \"from_the_future\"");
  EXPECT_ERROR(load({{"text", "- {"}}), "echo.yaml:1:1: this is not valid YAML");
  EXPECT_ERROR(load({{"fault", "callers"}}), "it gives 0 typed callers for 1 operators");
  EXPECT_ERROR(load({{"fault", "empty"}}), "its OpdockSchemas is not filled in");
}

TEST_F(Custom, SchemasSayWhatRoutingNeeds) {
  const Schema& schema = find_operator("fused::row_squares")->schema();
  std::vector<std::string_view> uses;
  for (const Operator* op : schema.uses) uses.push_back(op->name());
  EXPECT_THAT(uses, ElementsAre("aten::copy", "aten::sum.dim_IntList", "aten::mul.Tensor"));
  EXPECT_EQ(find_operator("fused::leaky.out")->schema().variant_of, find_operator("fused::leaky"));
  EXPECT_EQ(match_operators("fused::*").size(), 10U);
}

}  // namespace
}  // namespace opdock::test
