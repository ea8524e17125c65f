#pragma once

#include <opdock/tensor.hpp>

#include <string>
#include <vector>

#include "cases/layouts.hpp"

namespace opdock::conformance {

/// Both are NaN in every floating dtype. They differ, so that one copied over the other shows.
enum class Poison : uint16_t { kInput = 0xFFFF, kOutput = 0x7FF5 };

/// Fills a contiguous tensor.
void poison(const Tensor& tensor, Poison with);

/// A tensor in poisoned memory, with a guard band at each end.
class Buffer {
 public:
  /// Throws kOutOfMemory if the system has no room for a far geometry.
  Buffer(IntList sizes, DType dtype, const Geometry& geometry, Poison with);

  const Tensor& tensor() const { return tensor_; }
  /// Makes the tensor another view of its storage.
  void move_to(const Geometry& geometry);

  /// Notes what the memory holds.
  void remember();
  /// What has changed since, or nothing. An output's own elements may change.
  std::string damage(bool is_output) const;

 private:
  /// The parts of the memory that are poisoned and watched.
  std::vector<Tensor> slabs_;
  std::vector<Tensor> remembered_;
  Tensor tensor_;
};

}  // namespace opdock::conformance
