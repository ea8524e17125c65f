// The oracle for every other plugin. It uses none of the SDK's loops or element functions, so that
// a fault in those cannot hide on both sides of a comparison.
#include "families.hpp"

OPDOCK_PLUGIN(reference, plugin, "Plain scalar kernels in float64: slow, and the oracle") {
  using namespace opdock::reference;
  add_copies(plugin);
  add_factories(plugin);
  add_indexing(plugin);
  add_matmul(plugin);
  add_norms(plugin);
  add_pointwise(plugin);
  add_reductions(plugin);
  add_windows(plugin);
}
