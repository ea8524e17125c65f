// `opdock conform` from a shell, which is where the commands that it prints must work.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <nlohmann/json.hpp>
#include <support/scratch_folder.hpp>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <sstream>

namespace opdock::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class Conform : public testing::Test {
 protected:
  /// The command for a plugin with this habit. Its config has a name that needs quotes.
  std::string conform(const std::string& habit) const {
    folder_.write("it's.yaml", "backends: [{name: '" UNRULY_PLUGIN "', options: {habit: " + habit +
                                   ", list: processes}}]");
    return "opdock conform '" UNRULY_PLUGIN "' --config \"it's.yaml\" ";
  }

  /// The program takes the shell's place, and so its id.
  pid_t start(const std::string& command) const {
    const std::string script =
        "cd '" + folder_.path().string() +
        "'; export TERM=xterm PATH='" OPDOCK_FOLDER "'; exec >out 2>err; exec " + command;
    const pid_t id = fork();
    if (id != 0) return id;
    std::signal(SIGINT, SIG_DFL);
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }

  /// The exit status, or minus the signal.
  static int wait_for(pid_t id) {
    int status = 0;
    EXPECT_EQ(waitpid(id, &status, 0), id);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }

  int run(const std::string& command) const { return wait_for(start(command)); }
  std::string file(const char* name) const { return read_file(folder_.path() / name); }
  json first_failure() const { return json::parse(file("out"))["operators"][0]["failures"][0]; }

  ScratchFolder folder_;
};

TEST_F(Conform, PrintsACommandThatRepeatsTheFailure) {
  for (const char* habit : {"wrong-past-16", "crash-past-16", "loses-nan", "remembers", "leaks"}) {
    EXPECT_EQ(run(conform(habit) + "--op relu --seed 4 --json"), 1) << habit;
    const json failure = first_failure();
    EXPECT_EQ(run(failure["command"].get<std::string>() + " --json"), 1) << habit;
    for (const char* key : {"case", "cause", "arguments"}) {
      EXPECT_EQ(first_failure()[key], failure[key]) << habit;
    }
  }
}

TEST_F(Conform, KeepsWhatAPluginPrintsOutOfItsJson) {
  EXPECT_EQ(run(conform("chatter") + "--op relu --json"), 0);
  EXPECT_EQ(json::parse(file("out"))["ok"], true);
  EXPECT_THAT(file("err"), AllOf(HasSubstr("chatter\n"), Not(HasSubstr("cases"))));
}

TEST_F(Conform, SpellsOutAPluginsControlCharacters) {
  EXPECT_EQ(run(conform("rude") + "--op relu --no-shrink --junit r.xml --html r.html"), 1);
  for (const char* name : {"out", "r.xml", "r.html"}) {
    EXPECT_THAT(file(name), AllOf(HasSubstr("\\x1b[31m"), Not(HasSubstr("\x1b")))) << name;
  }
  EXPECT_THAT(file("r.xml"), EndsWith("</testsuites>\n"));
  EXPECT_THAT(file("r.html"), EndsWith("</html>\n"));
}

TEST_F(Conform, FailsAPluginWithNoKernels) {
  EXPECT_EQ(run(conform("no-kernels") + "--shard 1/9 --junit r.xml"), 1);
  EXPECT_THAT(file("out"), HasSubstr("No kernel of the plugin was tested"));
  EXPECT_THAT(file("r.xml"), HasSubstr("<failure message=\"No kernel of the plugin was tested"));
}

TEST_F(Conform, RunsMoreCasesWhenThorough) {
  const auto count = [&](const char* flags) {
    EXPECT_EQ(run(conform("none") + "--op neg --json " + flags), 0);
    return json::parse(file("out"))["unsupported"].get<int>();
  };
  EXPECT_GT(count("--thorough"), count("--jobs 0"));
}

TEST_F(Conform, RefusesBadUsageBeforeItRuns) {
  for (const auto& [flags, message] : std::map<std::string, std::string>{
           {"--html no/r.html", "its folder does not exist"},
           {"--junit .", "is a folder"},
           {"--junit r --html ./r", "is named twice"},
           {"--html \"it's.yaml\"", "is named twice"},
           {"--jobs -1", "a whole number of at least 0"},
           {"--timeout 0", "a number of at least 0.001"},
           {"--case x --shard 1/2", "one case cannot be split"},
           {"--expected-failures absent.yaml", "cannot read absent.yaml"}}) {
    EXPECT_EQ(run(conform("crash-in-open") + flags), 2) << flags;
    EXPECT_THAT(file("err"), HasSubstr(message));
  }
  EXPECT_EQ(run("opdock --conform-worker </dev/null"), 2);
}

TEST_F(Conform, ReplacesNoFileButAReport) {
  const std::string command =
      "/usr/bin/env OPDOCK_CONFIG=own.yaml opdock conform reference --op neg ";
  folder_.write("own.yaml", "fallback: allow\n");
  EXPECT_EQ(run(command + "--junit own.yaml"), 2);
  EXPECT_THAT(file("err"), HasSubstr("own.yaml is not a report"));
  EXPECT_EQ(file("own.yaml"), "fallback: allow\n");
  for (int i = 0; i < 2; ++i) EXPECT_EQ(run(command + "--junit r.xml --html r.html"), 0);
}

TEST_F(Conform, SaysThatASmallDeviceMissesTheFarCases) {
  EXPECT_EQ(run("opdock conform sim --op floor"), 0);
  EXPECT_THAT(file("out"), HasSubstr("the far probe was not tested"));
}

TEST_F(Conform, DrawsAndErasesABarOnATerminal) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  const pid_t id = start(conform("none") + "--op relu 2>" + ptsname(terminal));
  std::string drawn;
  for (char byte = 0; read(terminal, &byte, 1) == 1;) drawn += byte;
  close(terminal);
  EXPECT_EQ(wait_for(id), 0);
  EXPECT_THAT(drawn, AllOf(HasSubstr("===] "), EndsWith(" cases, 0 failed\033[K\r\033[K")));
  EXPECT_THAT(file("out"), Not(HasSubstr("\033")));
}

TEST_F(Conform, LeavesNoWorkerBehind) {
  // Orphans become this process's children, so that it can see how they end.
  ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  for (const int signal : {SIGINT, SIGKILL}) {
    folder_.write("processes", "");
    const pid_t id = start(conform("always-hang") + "--op relu --op neg --jobs 2 --html r.html");
    while (std::ranges::count(file("processes"), '\n') < 2) {
      ASSERT_EQ(waitpid(id, nullptr, WNOHANG), 0) << file("err");
      usleep(10'000);
    }
    kill(id, signal);
    EXPECT_EQ(wait_for(id), -signal);
    std::istringstream workers(file("processes"));
    for (pid_t worker = 0; workers >> worker;) EXPECT_EQ(wait_for(worker), -SIGKILL);
    EXPECT_FALSE(std::filesystem::exists(folder_.path() / "r.html"));
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

}  // namespace
}  // namespace opdock::test
