#include <opdock/diagnostics/crash_report.hpp>

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

namespace opdock::diagnostics {
namespace {

struct Signal {
  int number;
  std::string_view name;
};

constexpr Signal kSignals[] = {{SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
                               {SIGILL, "SIGILL"},   {SIGABRT, "SIGABRT"}, {SIGTRAP, "SIGTRAP"}};

/// Off the heap and the stack, either of which the kernel may have damaged.
struct {
  bool active = false;
  std::thread::id thread;
  const ir::Graph* graph = nullptr;
  const ir::Node* node = nullptr;
  const Operator* kernel = nullptr;  ///< the last that was launched
  const Backend* backend = nullptr;
  bool in_kernel = false;
  struct sigaction outer[std::size(kSignals)] = {};
  stack_t outer_stack = {};
} state;

/// Lets the handler run after a stack overflow.
char handler_stack[size_t{64} << 10U];

/// Writes to stderr as a signal handler may. Names from files get only plain characters through.
void put(std::initializer_list<std::string_view> parts) {
  char line[1024];
  size_t size = 0;
  for (const std::string_view part : parts) {
    for (const char c : part.substr(0, sizeof line - 1 - size)) {
      line[size++] = c >= ' ' && c <= '~' ? c : '?';
    }
  }
  line[size++] = '\n';
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line, size);
}

[[noreturn]] void report(std::string_view verb, std::string_view signal) {
  // On another thread, a device may be running the work of any earlier launch.
  const bool certain = state.in_kernel && (state.backend->devices.empty() ||
                                           state.thread == std::this_thread::get_id());
  if (certain) {
    put({"opdock: the kernel ", state.kernel->name(), " of backend \"", state.backend->name, "\" ",
         verb, signal});
  } else {
    put({"opdock: the process ", verb, signal});
  }
  if (const ir::Node* node = state.node) {
    put({"  at node \"", node_name(*state.graph, *node), "\", ", node->op->name(),
         node->module_path.empty() ? "" : ", in module ", node->module_path});
  }
  if (state.kernel == nullptr) _exit(1);
  if (!certain) {
    put({"  the last kernel was ", state.kernel->name(), " of backend \"", state.backend->name,
         "\", but queued work or damaged memory may be an earlier one's"});
  }
  put({"  find the fault with: opdock conform ", state.backend->library.native(),
       certain ? " --op " : "", certain ? state.kernel->name() : ""});
  _exit(1);
}

void report_signal(int number) {
  for (const Signal& signal : kSignals) {
    if (signal.number == number) report("crashed with ", signal.name);
  }
}

void report_exit() {
  if (state.active) report("called exit", "");
}

}  // namespace

CrashReport::CrashReport() {
  state = {};
  state.thread = std::this_thread::get_id();
  const stack_t stack{.ss_sp = handler_stack, .ss_flags = 0, .ss_size = sizeof handler_stack};
  sigaltstack(&stack, &state.outer_stack);
  struct sigaction action = {};
  action.sa_handler = report_signal;
  action.sa_flags = SA_ONSTACK;
  for (size_t i = 0; i < std::size(kSignals); ++i) {
    sigaction(kSignals[i].number, &action, &state.outer[i]);
  }
  std::atexit(report_exit);
  std::at_quick_exit(report_exit);
  state.active = true;
}

CrashReport::~CrashReport() {
  state.active = false;
  for (size_t i = 0; i < std::size(kSignals); ++i) {
    sigaction(kSignals[i].number, &state.outer[i], nullptr);
  }
  sigaltstack(&state.outer_stack, nullptr);
}

void CrashReport::enter(const ir::Graph& graph, const ir::Node& node) {
  state.graph = &graph;
  state.node = &node;
  state.in_kernel = false;
}

void CrashReport::watch(const Launch& launch) {
  state.kernel = &launch.op;
  state.backend = &launch.backend;
  state.in_kernel = true;
  launch.run();
  state.in_kernel = false;
}

void CrashReport::forget_kernel() {
  state.kernel = nullptr;
  state.in_kernel = false;
}

std::string_view node_name(const ir::Graph& graph, const ir::Node& node) {
  return node.results.empty() ? std::string_view() : graph[node.results.front()].name;
}

}  // namespace opdock::diagnostics
