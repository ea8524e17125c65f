// Adapting a call to what its kernel and that kernel's device can take.
#pragma once

#include <opdock/backend.hpp>
#include <opdock/device.hpp>

#include <list>

namespace opdock::call {

inline constexpr const char* kRefused = "does not accept this call";

/// The bytes of one element in the device's memory.
int64_t stored_size(DType dtype, const DeviceInfo& info);

/// What must be done to a call's tensors before one kernel can have them.
class Demands {
 public:
  enum class Remedy : uint8_t {
    kNone,
    kMove,   ///< to the kernel's device, with its strides
    kDense,  ///< a contiguous stand-in there
  };

  /// `device` is the call's.
  Demands(const Operator& op, const Kernel& kernel, Device device,
          std::span<const OpdockValue> args);

  Device target() const { return target_; }
  size_t outputs() const { return op_.schema().results; }
  /// Whether dimensions are to be merged, once the stand-ins are in place.
  bool merges() const { return merges_; }
  Remedy remedy(const OpdockTensor& tensor, bool is_output) const;

  /// Whether a stand-in is for a tensor on the kernel's own device, which takes `copy` to fill.
  bool needs_local_copies() const;
  /// Why no stand-ins would do, or else nothing.
  std::string objection() const;

 private:
  const Operator& op_;
  const Kernel& kernel_;
  std::span<const OpdockValue> args_;
  Device target_;
  const DeviceInfo& info_;
  size_t rank_ = 0;
  bool merges_ = false;
  bool flattens_ = false;  ///< merging is not enough unless the tensors are made contiguous
};

/// Puts tensors that meet the demands into `args`, which then refers to this.
class StandIns {
 public:
  StandIns(const Demands& demands, std::span<OpdockValue> args);

  void write_back() const;

 private:
  void replace(const Demands& demands, const OpdockTensor*& tensor, bool is_output);
  void merge_dimensions(std::span<OpdockValue> args);

  std::vector<Tensor> held_;
  std::vector<std::pair<Tensor, Tensor>> outputs_;
  std::list<std::vector<const OpdockTensor*>> lists_;
};

}  // namespace opdock::call
