// Kernels for relu and neg in float32, which misbehave as the option `habit` says.
#include <opdock/plugin.hpp>

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

namespace {

using namespace opdock::plugin;

[[noreturn]] void hang() {
  for (;;) pause();
}

struct State {
  std::string habit;
  std::string process_list;  ///< a file that gets the id of each process that is about to hang
  bool has_seen_long = false;
  int calls = 0;

  State(const char* chosen, const char* file)
      : habit(chosen != nullptr ? chosen : ""), process_list(file != nullptr ? file : "") {}
  ~State() {
    if (habit == "crash-in-close") std::abort();
  }
};

/// Most habits show only for some lengths, so that other cases pass.
void misbehave(State& state, int64_t count) {
  const std::string& habit = state.habit;
  if (habit == "always-crash") std::raise(SIGSEGV);
  if (habit == "always-hang") {
    std::ofstream(state.process_list, std::ios::app) << getpid() << '\n';
    hang();
  }
  if (habit == "chatter") std::puts("chatter");
  if (habit == "rude") fail(OPDOCK_INTERNAL, "<b>&\"\x1b[31m\xFF]]>");
  if (habit == "breaks" && (state.has_seen_long || count == 1025)) {
    state.has_seen_long = true;
    fail(OPDOCK_INTERNAL, "the context is lost");
  }
  if (habit == "leaks" && ++state.calls == 60) fail(OPDOCK_INTERNAL, "no handles are left");
  if (habit == "remembers" && count == 63) state.has_seen_long = true;
  if (count != 1025) return;
  if (habit == "remembers" && state.has_seen_long) fail(OPDOCK_INTERNAL, "a stale plan");
  if (habit == "exit") std::exit(0);
  if (habit == "_exit") _exit(3);
  if (habit == "hang") hang();
  if (habit == "crash") {
    std::puts("last words");
    std::raise(SIGSEGV);
  }
}

void relu(Call& call, In self, Out out) {
  auto& state = const_cast<State&>(call.state<State>());
  misbehave(state, self.numel());
  if (state.habit == "crash-past-16" && self.numel() > 16) std::abort();
  const bool wrong = state.habit == "wrong-past-16" && self.numel() > 16;
  const bool loses_nan = state.habit == "loses-nan";
  map<float>(out, self, [=](float x) {
    if (loses_nan) return x >= 0 ? x : 0.0F;
    return wrong ? -1.0F : (x < 0 ? 0.0F : x);
  });
}

void neg(Call& call, In self, Out out) {
  auto& state = const_cast<State&>(call.state<State>());
  if (state.habit == "always-hang") misbehave(state, self.numel());
  map<float>(out, self, [](float x) { return -x; });
}

}  // namespace

OPDOCK_PLUGIN(unruly, plugin) {
  const State& state = plugin.make_state<State>(plugin.option("habit"), plugin.option("list"));
  if (state.habit == "crash-in-open") std::raise(SIGBUS);
  if (state.habit == "hang-in-open") hang();
  if (state.habit == "no-kernels") return;
  plugin.impl(aten::relu, relu, {.dtypes = {f32}}).impl(aten::neg, neg, {.dtypes = {f32}});
}
