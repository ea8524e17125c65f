// The kernels that are loops of our own.
#pragma once

#include <opdock/plugin/registration.hpp>

#include "backend.hpp"

namespace opdock::onednn {

inline void add_loop_kernels(plugin::Plugin& /*plugin*/, Isa /*isa*/) {}

}  // namespace opdock::onednn
