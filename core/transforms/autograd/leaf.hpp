#pragma once

#include <opdock/thread_state.hpp>

#include <mutex>

#include "node.hpp"

namespace opdock::autograd {

/// Where a leaf's gradient accumulates. Threads may share it.
class Leaf final : public Node {
 public:
  /// The sum gets these strides, or with none is contiguous.
  Leaf(bool fake, const Dims& strides) noexcept : fake_(fake), strides_(strides) {}

  std::string_view name() const override { return "a leaf"; }

  /// Throws if `accumulate` could not keep this gradient.
  void require_fit(const Tensor& gradient) const;
  void accumulate(Tensor gradient);
  Tensor sum();
  Tensor take_sum();

 private:
  /// A node with no inputs never runs.
  void backward(const Step& /*step*/) override {}

  bool fake_;
  Dims strides_;
  const Tracer* tracer_ = thread_state.tracers;
  std::mutex mutex_;
  Tensor sum_;
};

}  // namespace opdock::autograd
