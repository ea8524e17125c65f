// What a feature keeps on a tensor or on its storage.
#pragma once

#include <opdock/export.hpp>
#include <opdock/keys.hpp>

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

namespace opdock {

class Tensor;

/// A base for small objects that are made on every call. They come from the thread's own lists, as
/// tensors do, and any thread may delete them.
struct Pooled {
  OPDOCK_API static void* operator new(size_t bytes);
  OPDOCK_API static void operator delete(void* object, size_t bytes) noexcept;
};

/// A record that ends with its owner. Its key says which feature it belongs to.
class OPDOCK_API Attachment : public Pooled {
 public:
  explicit Attachment(Key key) : key_(key) {}
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  virtual ~Attachment() = default;

  /// Runs before a program reads or writes the elements of the tensor that this is attached to, and
  /// may throw.
  virtual void check_read(const Tensor& /*tensor*/) const {}

 private:
  friend class Attachments;

  Attachment* next_ = nullptr;
  Key key_;
};

/// At most one attachment for each key. It takes no lock. Other threads may read it while one adds
/// an attachment of a new key, but not while one replaces or removes any.
class Attachments {
 public:
  bool empty() const { return first() == nullptr; }

  /// Null if there is none.
  Attachment* find(Key key) const {
    Attachment* found = first();
    while (found != nullptr && found->key_ != key) found = found->next_;
    return found;
  }

  /// Replaces any other of the same key.
  void add(std::unique_ptr<Attachment> attachment) {
    const std::unique_ptr<Attachment> replaced = remove(attachment->key_);
    attachment->next_ = first();
    first_.store(attachment.release(), std::memory_order_release);
  }

  std::unique_ptr<Attachment> remove(Key key) {
    Attachment* before = nullptr;
    Attachment* found = first();
    while (found != nullptr && found->key_ != key) before = std::exchange(found, found->next_);
    if (found == nullptr) return nullptr;
    if (before != nullptr) {
      before->next_ = found->next_;
    } else {
      first_.store(found->next_, std::memory_order_release);
    }
    return std::unique_ptr<Attachment>(found);
  }

  void clear() noexcept {
    while (!empty()) remove(first()->key_);
  }

  void check_read(const Tensor& tensor) const {
    for (const Attachment* each = first(); each != nullptr; each = each->next_) {
      each->check_read(tensor);
    }
  }

 private:
  Attachment* first() const { return first_.load(std::memory_order_acquire); }

  std::atomic<Attachment*> first_ = nullptr;
};

}  // namespace opdock
