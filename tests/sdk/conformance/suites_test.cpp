#include "suites/suites.hpp"

#include <gmock/gmock.h>

#include "direct_run.hpp"

namespace opdock::conformance {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

/// Why the case fails, or nothing.
std::string cause_of(const Target& target, std::string_view id) try {
  const std::vector<SuiteCase> cases = suite_cases();
  const Outcome outcome = std::ranges::find(cases, id, &SuiteCase::id)->run(target, 0);
  return outcome.verdict == Verdict::kFailed ? outcome.failure.cause : "";
} catch (const Error& error) {
  return error.what();
}

TEST(Suites, EachAppliesToSomeSoundPluginAndPasses) {
  const Target targets[] = {target_of(FAULTY_PLUGIN), target_of("sim", {{"memory", "16000000"}}),
                            target_of("sim", {{"narrow", "true"}, {"lazy", "true"}}),
                            target_of("sim", {{"streams", "false"}})};
  for (const SuiteCase& of : suite_cases()) {
    SCOPED_TRACE(of.id);
    bool applied = false;
    for (const Target& target : targets) {
      const Outcome outcome = of.run(target, 0);
      EXPECT_NE(outcome.verdict, Verdict::kFailed) << outcome.failure.cause;
      applied = applied || outcome.passed();
    }
    EXPECT_TRUE(applied);
  }
}

TEST(Suites, CatchFaultsOfADevice) {
  struct Planted {
    const char* fault;
    const char* id;
    const char* cause;
  };
  for (const auto& [fault, id, cause] : std::initializer_list<Planted>{
           {"any-version", "abi/unknown-extensions", "gave a table for \"opdock.device/\""},
           {"whole-info", "abi/info-sizes", "`describe` wrote past"},
           {"upload-offset", "memory/offsets", "at offset 65537"},
           {"download-words", "memory/round-trips", "byte 4 of 7"},
           {"late-upload", "memory/upload-reads-at-once", "once `upload` had returned"},
           {"narrow-size", "memory/out-of-memory", "gave a handle for 2^60 bytes"},
           {"leak", "memory/freed-memory-returns", "allocated and all freed"},
           {"leak", "memory/cache-gives-way", "has no room"},
           {"peer-offset", "memory/peer-copies", "from offset 5 to offset 3"},
           {"lost-error", "streams/late-errors", "gave no error"},
           {"no-wait", "streams/shared-tensors", "took turns"},
           {"no-wait", "events/waiting", "waited for the writer's event"},
           {"no-wait", "events/across-devices", "another device's stream"},
           {"no-event-wait", "events/synchronizing", "after `synchronize_event`"},
           {"always-done", "events/querying", "said \"done\""}}) {
    const Target target =
        wrapped(SIM_PLUGIN, {{"fault", fault}, {"lazy", "true"}, {"memory", "4000000"}});
    EXPECT_THAT(cause_of(target, id), HasSubstr(cause)) << fault;
  }
}

TEST(Suites, CatchAPluginThatKnowsOnlyItsOwnHost) {
  const auto cause = [](const char* fault, const char* id) {
    return cause_of(wrapped(REFERENCE_PLUGIN, {{"fault", fault}}), id);
  };
  EXPECT_THAT(cause("exact-host", "abi/newer-host"), HasSubstr("a host of another version"));
  EXPECT_THAT(cause("unchecked-host", "abi/older-host"), HasSubstr("check OPDOCK_HAS"));
  EXPECT_THAT(cause("exact-size", "abi/newer-tensors"), HasSubstr("a tensor of another version"));
  EXPECT_THAT(cause("restless-predicate", "abi/predicates"), HasSubstr("two answers"));
  EXPECT_THAT(cause("", "abi/newer-tensors"), IsEmpty());
}

TEST(Suites, CatchACarelessBuild) {
  const Target target = target_of(CARELESS_PLUGIN);
  EXPECT_THAT(cause_of(target, "abi/exports"), HasSubstr("exports careless_opened"));
  EXPECT_THAT(cause_of(target, "abi/description"), HasSubstr("more than one line"));
  EXPECT_THAT(cause_of(target, "abi/float-state"), HasSubstr("loading the library changed"));
  EXPECT_THAT(cause_of(target_of(CARELESS_PLUGIN, {{"once", "true"}}), "abi/reopening"),
              HasSubstr("open already"));
}

}  // namespace
}  // namespace opdock::conformance
