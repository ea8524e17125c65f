// Runs the real program.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <nlohmann/json.hpp>
#include <support/tensors.hpp>

#include "fixtures.hpp"

namespace opdock::test {

using nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Arguments = std::vector<std::string>;

struct Outcome {
  int status;  ///< -1 after a crash
  std::string out;
  std::string err;
};

class Cli : public testing::Test {
 protected:
  Outcome opdock(Arguments arguments) const {
    arguments.insert(arguments.begin(), OPDOCK_PROGRAM);
    std::vector<char*> argv;
    for (std::string& argument : arguments) argv.push_back(argument.data());
    argv.push_back(nullptr);
    const std::string out = folder_.write("stdout", "");
    const std::string err = folder_.write("stderr", "");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY, 0);
    pid_t child = 0;
    int status = -1;
    if (posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ) == 0) {
      waitpid(child, &status, 0);
    }
    posix_spawn_file_actions_destroy(&actions);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(out), read_file(err)};
  }

  Outcome run(const std::string& model, Arguments flags) const {
    flags.insert(flags.begin(), {"run", fixture(model + ".pt2"), "--backend", "reference"});
    return opdock(flags);
  }

  /// Status 2, one message, and no result.
  static void expect_refused(const Outcome& outcome, const std::string& message) {
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, AllOf(testing::StartsWith("opdock: "), HasSubstr(message),
                                   Not(HasSubstr("\nopdock: "))));
  }

  std::string tensors(const std::string& name, const NamedTensors& held) const {
    write_safetensors(folder_.path() / name, held);
    return folder_.path() / name;
  }

  std::string config(const std::string& text) const { return folder_.write("opdock.yaml", text); }

  const UseBackends reference_{backends("reference")};
  ScratchFolder folder_;
  const std::string output_ = folder_.path() / "out.safetensors";
};

}  // namespace opdock::test
