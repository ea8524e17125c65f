#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/pointwise_floats.cpp"
#include <hwy/foreach_target.h>

#include "loops/pointwise_loops.hpp"

#if HWY_ONCE
void opdock::onednn::find_float_loops(Isa isa, ByDType<Loop>* table) {
  OPDOCK_FOR_ISA(isa, find_loops<float, double>)(table);
}
#endif
