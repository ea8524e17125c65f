// Each function adds the kernels for one file of schemas/.
#pragma once

#include <opdock/plugin.hpp>

namespace opdock::reference {

void add_copies(plugin::Plugin& plugin);
void add_factories(plugin::Plugin& plugin);
void add_indexing(plugin::Plugin& plugin);
void add_matmul(plugin::Plugin& plugin);
void add_norms(plugin::Plugin& plugin);
void add_pointwise(plugin::Plugin& plugin);
void add_reductions(plugin::Plugin& plugin);
void add_windows(plugin::Plugin& plugin);

}  // namespace opdock::reference
