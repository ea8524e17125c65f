// A call reduced to what routing can see of it.
#pragma once

#include <opdock/backend.hpp>
#include <opdock/map_tensors.hpp>

#include <string>

namespace opdock {

/// A call's arguments on new, plain tensors whose elements are not set. They have the originals'
/// layout, alignment and aliasing. Symbolic sizes become the example's, with no guard.
class ExampleArguments {
 public:
  /// With a backend, they lie in its memory.
  explicit ExampleArguments(ListRef<ValueRef> args, const Backend* backend = nullptr);

  const ValueRef* data() const { return refs_.data(); }
  size_t size() const { return refs_.size(); }

 private:
  Tensor stand_in(const Tensor& tensor, Device device);
  Tensor device_stand_in(const RawTensor& tensor, Device device);

  std::vector<std::pair<const Storage*, Tensor>> memory_;
  std::vector<Value> values_;
  std::vector<ValueRef> refs_;
};

/// Bytes that are equal for two calls only if their ExampleArguments are alike.
std::string fingerprint(ListRef<ValueRef> args);

}  // namespace opdock
