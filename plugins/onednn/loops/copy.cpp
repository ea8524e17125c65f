#include "loops/copy.hpp"

#include <opdock/plugin/operators.hpp>

#include "loops/by_dtype.hpp"
#include "loops/grain.hpp"
#include "loops/loops.hpp"

namespace opdock::onednn {
namespace {

using namespace plugin;

struct Copy {
  ByDType<ByDType<Loop>> converters;

  [[gnu::always_inline]] void operator()(Call& call, In src, Out out) const {
    const Loop loop = converters[src.dtype()][out.dtype()];
    run_elementwise(call, {loop, nullptr, kStreamingGrain, src.dtype() == out.dtype()}, out, src);
  }
};

}  // namespace

void copy_elements(const Call& call, Ints sizes, Strided from, Strided to) {
  const Walk::Operand operands[] = {{to.data, to.strides, element_size(to.dtype)},
                                    {from.data, from.strides, element_size(from.dtype)}};
  const Loop loop = converter(backend(call).isa, from.dtype, to.dtype);
  run_tiles(call, {loop, nullptr, kStreamingGrain, from.dtype == to.dtype}, sizes, operands, 2);
}

void add_copy_kernel(Plugin& plugin, Isa isa) {
  Copy copy;
  for (const DType from : kDTypes) {
    for (const DType to : kDTypes) copy.converters[from][to] = converter(isa, from, to);
  }
  plugin.impl(aten::copy, copy);
}

}  // namespace opdock::onednn
