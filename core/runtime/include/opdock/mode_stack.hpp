// What the stacks of modes, size modes and watchers share. Frames never change and belong to the
// scopes that made them, so a stack is one pointer, which a worker thread can copy.
#pragma once

#include <opdock/error.hpp>

#include <utility>
#include <vector>

namespace opdock {

template <class M>
struct ModeFrame {
  M* mode;
  const ModeFrame* below;
};

/// Makes `frame` the top of a stack for a scope. With `top->below`, that is how a mode's own calls
/// reach the next mode down.
template <class M>
class StackTop {
 public:
  StackTop(const ModeFrame<M>*& top, const ModeFrame<M>* frame)
      : top_(top), outer_(std::exchange(top, frame)) {}
  StackTop(const StackTop&) = delete;
  StackTop& operator=(const StackTop&) = delete;
  ~StackTop() { top_ = outer_; }

  const ModeFrame<M>* now() const { return top_; }

 private:
  const ModeFrame<M>*& top_;
  const ModeFrame<M>* outer_;
};

/// Says so and aborts, since the stack would otherwise lead to a frame that has ended.
[[noreturn, gnu::cold]] OPDOCK_API void abort_out_of_order() noexcept;

/// Puts a mode on a stack for a scope. It is an error if it is there already.
template <class M>
class StackWith {
 public:
  StackWith(const ModeFrame<M>*& top, M& mode) : frame_{&mode, top}, top_(top, &frame_) {
    for (const ModeFrame<M>* frame = frame_.below; frame != nullptr; frame = frame->below) {
      if (frame->mode != &mode) continue;
      throw Error(ErrorCode::kInvalidArgument,
                  "this mode is already active; leave it first, or enter another of its type");
    }
  }
  StackWith(const StackWith&) = delete;
  StackWith& operator=(const StackWith&) = delete;
  ~StackWith() {
    if (top_.now() != &frame_) abort_out_of_order();
  }

 private:
  ModeFrame<M> frame_;
  StackTop<M> top_;
};

/// Takes the modes that pass `hides(const M*)` off a stack for a scope.
template <class M>
class StackWithout {
 public:
  template <class Test>
  StackWithout(const ModeFrame<M>*& top, const Test& hides) : top_(top, rest(top, hides)) {}

 private:
  template <class Test>
  const ModeFrame<M>* rest(const ModeFrame<M>* frame, const Test& hides) {
    for (; frame != nullptr; frame = frame->below) {
      if (!hides(frame->mode)) frames_.push_back({frame->mode, nullptr});
    }
    for (size_t i = 1; i < frames_.size(); ++i) frames_[i - 1].below = &frames_[i];
    return frames_.empty() ? nullptr : frames_.data();
  }

  std::vector<ModeFrame<M>> frames_;
  StackTop<M> top_;
};

}  // namespace opdock
