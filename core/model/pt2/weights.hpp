#pragma once

#include <vector>

#include "json.hpp"
#include "pt2/archive.hpp"

namespace opdock::pt2 {

/// The parameters, buffers and constants of a program, as tensors over the archive's memory or
/// as copies on the default device.
class Weights {
 public:
  explicit Weights(const Archive& archive);

  /// By its name in the module, such as "fc.weight". Tied weights share a storage.
  Tensor get(const std::string& name);

  /// Freezes every storage but those that share memory with these tensors.
  void freeze_all_but(TensorList written) const;

 private:
  struct Payload {
    SharedBytes memory;
    /// One storage for each dtype that it is read as.
    std::map<DType, Tensor> bases;
  };

  Tensor load(std::string_view group, const Json& entry);

  const Archive& archive_;
  std::map<std::string_view, JsonDocument> tables_;
  std::map<std::pair<std::string_view, std::string>, Payload> payloads_;
};

}  // namespace opdock::pt2
