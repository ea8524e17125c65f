#include <opdock/dispatch.hpp>

namespace opdock {
namespace {

constinit std::atomic<KeyHandler> handlers[kKeyCount];

}  // namespace

constinit thread_local ThreadState thread_state;

KeyHandler set_key_handler(Key key, KeyHandler handler) {
  return handlers[static_cast<size_t>(key)].exchange(handler);
}

void call_top_key(const Operator& op, KeySet keys, ListRef<ValueRef> args,
                  std::span<Value> results) {
  const KeyScope below({}, KeySet::from_the_top_to(keys.top()));
  if (const KeyHandler handler = handlers[static_cast<size_t>(keys.top())].load()) {
    handler(op, args, results);
  } else {
    op.call(args, results);
  }
}

}  // namespace opdock
