#pragma once

#include <opdock/subclass.hpp>

namespace opdock {

/// What makes a tensor one of a subclass.
struct SubclassRecord : Attachment {
  SubclassRecord(std::shared_ptr<Subclass> its_handler, Tensor its_plain)
      : Attachment(Key::kSubclass), handler(std::move(its_handler)), plain(std::move(its_plain)) {}

  void check_read(const Tensor& tensor) const override;

  std::shared_ptr<Subclass> handler;
  Tensor plain;  ///< undefined in a pure wrapper
};

/// Null for a tensor of no subclass.
inline const SubclassRecord* record_of(const Tensor& tensor) {
  return static_cast<const SubclassRecord*>(tensor.attachment(Key::kSubclass));
}

/// Gives a new tensor its record, and returns it.
Tensor with_record(Tensor outer, std::shared_ptr<Subclass> handler, Tensor plain = {});

/// In this scope a view is made of a tensor itself, whatever it wraps, and no feature sees it.
class OuterOnly : KeyScope {
 public:
  OuterOnly() : KeyScope({}, KeySet::from_the_top_to(Key::kBackend)) {}
};

}  // namespace opdock
