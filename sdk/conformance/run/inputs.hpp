#pragma once

#include "cases/plan.hpp"
#include "run/buffer.hpp"

namespace opdock::conformance {

Recipe draw_recipe(const Case& of, Random& random);

/// Whether the case's probe can make a difference to this call.
bool probe_suits(const Case& of, const Draft& draft);

/// A call's input tensors, laid out and filled as a probe says.
class Inputs {
 public:
  /// `arrangement` is for the arguments that the probe applies to.
  Inputs(const Case& of, const Recipe& recipe, Arrangement arrangement, Random& random,
         Device device = kHost);

  const Draft& draft() const { return draft_; }
  DType dtype() const { return draft_.dtype(); }
  /// One for each of the draft's slots.
  std::vector<Buffer>& buffers() { return buffers_; }
  /// For the plugin.
  Call call() const { return call_with(&Buffer::tensor); }
  /// The same in host memory.
  Call image() const { return call_with(&Buffer::image); }

  /// Gives new elements to each tensor that is not constant.
  void refill();

  /// For Sequel::kConstants: each constant becomes another view of its storage.
  void move_constants(Arrangement arrangement);

 private:
  Call call_with(const Tensor& (Buffer::*side)() const) const;
  void fill(size_t slot);

  const Case& case_;
  Random& random_;
  Device device_;
  Draft draft_;
  std::vector<Buffer> buffers_;
};

}  // namespace opdock::conformance
