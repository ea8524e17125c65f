#pragma once

#include <opdock/mode.hpp>

namespace opdock {

/// Throws an Error from the first call that gives a NaN though none of the tensors that it reads
/// has one. It calls no operator of its own, and passes over tensors that have no elements to read.
class OPDOCK_API NanFinder : public Mode {
 public:
  void dispatch(const Operator& op, ListRef<ValueRef> args, std::span<Value> results) override;
};

}  // namespace opdock
