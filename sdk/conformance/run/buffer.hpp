#pragma once

#include <opdock/tensor.hpp>

#include <string>
#include <vector>

#include "cases/layouts.hpp"

namespace opdock::conformance {

/// Both are NaN in every floating dtype. They differ, so that one copied over the other shows.
enum class Poison : uint16_t { kInput = 0xFFFF, kOutput = 0x7FF5 };

/// Longer than an unrolled vector loop's step.
inline constexpr int64_t kGuardBytes = 512;

/// A tensor in poisoned memory, between guard bands. On a device, only its geometry's offset lies
/// before it, so that a kernel meets tensors that start their buffer too.
class Buffer {
 public:
  /// Throws kOutOfMemory if there is no room for a far geometry.
  Buffer(IntList sizes, DType dtype, const Geometry& geometry, Poison with, Device device = kHost);

  /// For the plugin.
  const Tensor& tensor() const { return tensor_; }
  /// For the kit to read and write: the tensor itself, or its copy in host memory.
  const Tensor& image() const { return image_; }

  /// Makes the tensor another view of its storage.
  void move_to(const Geometry& geometry);
  /// Makes it constant, with the image's elements.
  void freeze();

  /// Notes what the image's memory holds, and gives that to the device.
  void send();
  /// The same for a tensor on a device, which holds poison until `deliver` has run there.
  void send_ahead();
  /// Queues the rest of `send_ahead`: a copy on the device if `by_kernel`, and else an upload.
  void deliver(bool by_kernel) const;
  /// Brings the device's memory back to the image's.
  void fetch() const;

  /// What has changed since it was sent, or nothing. An output's own elements may change.
  std::string damage(bool is_output) const;

 private:
  /// A part of the memory that is poisoned and watched.
  struct Slab {
    Tensor image;
    Tensor on_device;
    Tensor sent;
  };

  void fill(const Tensor& slab) const;

  Poison poison_;
  Device device_;
  std::vector<Slab> slabs_;
  Tensor image_;
  Tensor tensor_;
  Tensor staged_;
};

}  // namespace opdock::conformance
