#include "saved.hpp"

#include <opdock/fail.hpp>
#include <opdock/ops.hpp>
#include <opdock/thread_state.hpp>

#include "storage_record.hpp"

namespace opdock::autograd {

Saved::Saved(Tensor tensor) : tensor_(std::move(tensor)) {
  if (!tensor_.defined()) return;
  version_ = tensor_.version();
  const bool may_gain_history = kFloatingDTypes.contains(tensor_.dtype()) &&
                                !tensor_.is_wrapped_number() && !tensor_.is_read_only();
  if (!may_gain_history) return;
  storage_ = &tensor_.storage();
  const std::scoped_lock lock(mutex_of(storage_));
  link_ = &record_of(tensor_.storage()).first_saved;
  next_ = std::exchange(*link_, this);
  if (next_ != nullptr) next_->link_ = &next_;
}

Tensor Saved::unlink() noexcept {
  if (link_ != nullptr) {
    if (next_ != nullptr) next_->link_ = link_;
    *std::exchange(link_, nullptr) = next_;
  }
  return std::move(tensor_);
}

void Saved::release() noexcept {
  Tensor freed_after_the_lock;
  std::unique_lock<std::mutex> lock;
  if (storage_ != nullptr) lock = std::unique_lock(mutex_of(storage_));
  freed_after_the_lock = unlink();
  storage_ = nullptr;
}

void Saved::release_all_over(const Tensor& written) {
  Storage& storage = written.storage();
  if (storage.attachment(Key::kAutograd) == nullptr) return;
  while (true) {
    Tensor freed_after_the_lock;
    const std::scoped_lock lock(mutex_of(&storage));
    Saved* first = record_of(storage).first_saved;
    if (first == nullptr) return;
    freed_after_the_lock = first->unlink();
  }
}

void Saved::fail_changed(std::string_view name) {
  fail(
      "it needs {}, which was changed in place after the call; write to a clone, or use an "
      "operator that is not in place",
      name);
}

Tensor hidden_alias(const Tensor& tensor) {
  const KeyScope hidden({}, Key::kAutograd | Key::kMode);
  // Not detach, which would cut the gradient of a trace that is replayed and differentiated.
  return start_family(alias(tensor));
}

Tensor hidden_clone(const Tensor& tensor) {
  const KeyScope hidden({}, Key::kAutograd | Key::kMode);
  return clone(tensor);
}

}  // namespace opdock::autograd
