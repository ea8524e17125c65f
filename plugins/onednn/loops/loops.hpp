// The kernels that are loops of our own.
#pragma once

#include <opdock/plugin/registration.hpp>

#include "backend.hpp"

namespace opdock::onednn {

void add_pointwise_kernels(plugin::Plugin& plugin, Isa isa);
void add_copy_kernel(plugin::Plugin& plugin, Isa isa);
void add_reduction_kernels(plugin::Plugin& plugin, Isa isa);
void add_amax_kernel(plugin::Plugin& plugin);
void add_line_kernels(plugin::Plugin& plugin);
void add_indexing_kernels(plugin::Plugin& plugin);
void add_scatter_kernels(plugin::Plugin& plugin);
void add_factory_kernels(plugin::Plugin& plugin);

}  // namespace opdock::onednn
