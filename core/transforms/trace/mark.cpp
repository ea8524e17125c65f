#include "mark.hpp"

#include <opdock/fail.hpp>
#include <opdock/thread_state.hpp>

namespace opdock::tracing {
namespace {

using Live = std::shared_ptr<std::atomic<bool>>;

/// One for each trace that knows the tensor.
struct Link : Pooled {
  Live trace;
  std::optional<ir::ValueId> id;
  std::unique_ptr<Link> next;
};

struct Mark final : Attachment {
  Mark() : Attachment(Key::kTracer) {}

  void check_read(const Tensor& tensor) const override {
    if (thread_state.excluded.has(Key::kTracer) || !is_traced(tensor)) return;
    fail(
        ErrorCode::kUnsupported,
        "a traced tensor's elements cannot be read or written directly, since the graph would "
        "hold only for these values; use operators, or switch kTracer off with a KeyScope to look");
  }

  Link first;
};

Link* first_link(const Tensor& tensor) {
  auto* mark = static_cast<Mark*>(tensor.attachment(Key::kTracer));
  return mark != nullptr ? &mark->first : nullptr;
}

template <class Test>
Link* find_link(const Tensor& tensor, const Test& test) {
  Link* link = first_link(tensor);
  while (link != nullptr && !test(*link)) link = link->next.get();
  return link;
}

bool is_live(const Link& link) { return link.trace != nullptr && *link.trace; }

Link* link_of(const Tensor& tensor, const Live& trace) {
  return find_link(tensor, [&](const Link& link) { return link.trace == trace; });
}

Link& free_link(const Tensor& tensor) {
  if (first_link(tensor) == nullptr) {
    tensor.attach(std::make_unique<Mark>());
    tensor.impl()->keys = tensor.impl()->keys | Key::kTracer;
  }
  Link* link = find_link(tensor, [](const Link& each) { return !is_live(each) || !each.next; });
  return is_live(*link) ? *(link->next = std::make_unique<Link>()) : *link;
}

}  // namespace

void Marks::set(const Tensor& tensor, std::optional<ir::ValueId> id) const {
  Link* link = link_of(tensor, live_);
  if (link == nullptr) {
    link = &free_link(tensor);
    link->trace = live_;
  }
  link->id = id;
}

std::optional<ir::ValueId> Marks::find(const Tensor& tensor) const {
  const Link* link = link_of(tensor, live_);
  return link != nullptr ? link->id : std::nullopt;
}

void Marks::remove(const Tensor& tensor) const {
  if (Link* link = link_of(tensor, live_)) link->trace = nullptr;
  if (is_traced(tensor)) return;
  tensor.impl()->attachments.remove(Key::kTracer);
  tensor.impl()->keys = tensor.impl()->keys.without(Key::kTracer);
}

bool is_traced(const Tensor& tensor) { return find_link(tensor, is_live) != nullptr; }

}  // namespace opdock::tracing
