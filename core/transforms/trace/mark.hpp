// Which value of a graph a tensor is. The mark lies on the tensor, so a trace keeps none alive.
#pragma once

#include <opdock/ir/graph.hpp>

#include <atomic>

namespace opdock::tracing {

/// One trace's marks. While it lives, a marked tensor refuses to be read, and its calls go to the
/// tracer key on any thread.
class Marks {
 public:
  Marks() = default;
  Marks(const Marks&) = delete;
  Marks& operator=(const Marks&) = delete;
  ~Marks() { *live_ = false; }

  /// With no `id` it only keeps the tensor from being read.
  void set(const Tensor& tensor, std::optional<ir::ValueId> id) const;
  std::optional<ir::ValueId> find(const Tensor& tensor) const;
  void remove(const Tensor& tensor) const;

 private:
  std::shared_ptr<std::atomic<bool>> live_ = std::make_shared<std::atomic<bool>>(true);
};

/// Whether a trace that has not ended has marked it.
bool is_traced(const Tensor& tensor);

}  // namespace opdock::tracing
