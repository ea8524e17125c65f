#include "elements.hpp"
#include "families.hpp"

namespace opdock::reference {
namespace {

void copy(Call& /*call*/, In src, Out out) {
  if (!is_floating(src.dtype())) {
    write(out, read<int64_t>(src));
    return;
  }
  std::vector<double> values = read(src);
  // ATen converts to a half type by way of float32, so it rounds a float64 twice.
  if (out.dtype() == f16 || out.dtype() == bf16) {
    for (double& value : values) value = static_cast<float>(value);
  }
  write(out, values);
}

}  // namespace

void add_copies(Plugin& plugin) { plugin.impl(aten::copy, copy); }

}  // namespace opdock::reference
