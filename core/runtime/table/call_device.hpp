#pragma once

#include <opdock/operator.hpp>

namespace opdock {

/// The device that a call with all of its arguments runs on. It throws if its tensors are on
/// devices that may not be mixed.
Device device_of_call(const Operator& op, ListRef<ValueRef> args);

}  // namespace opdock
