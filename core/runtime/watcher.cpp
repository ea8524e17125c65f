#include <opdock/router.hpp>
#include <opdock/watcher.hpp>

namespace opdock {

Watcher::~Watcher() = default;

void Launch::run() const {
  const ModeFrame<Watcher>* top = thread_state.watchers;
  if (top == nullptr) {
    kernel(context);
    return;
  }
  const StackTop<Watcher> below(thread_state.watchers, top->below);
  top->mode->watch(*this);
}

UseWatcher::UseWatcher(Watcher& watcher)
    : stack_(thread_state.watchers, watcher), outer_(thread_state.routes) {
  const bool own_router = outer_ != nullptr && outer_->router != nullptr;
  thread_state.routes = own_router ? &outer_->router->table() : &Router::unrouted();
}

}  // namespace opdock
