#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/pointwise_halves.cpp"
#include <hwy/foreach_target.h>

#include "loops/pointwise_loops.hpp"

#if HWY_ONCE
void opdock::onednn::find_half_loops(Isa isa, ByDType<Loop>* table) {
  OPDOCK_FOR_ISA(isa, find_loops<plugin::Float16, plugin::BFloat16>)(table);
}
#endif
