#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/pointwise_integers.cpp"
#include <hwy/foreach_target.h>

#include "loops/pointwise_loops.hpp"

#if HWY_ONCE
void opdock::onednn::find_integer_loops(Isa isa, ByDType<Loop>* table) {
  OPDOCK_FOR_ISA(isa, find_loops<bool, uint8_t, int8_t, int16_t, int32_t, int64_t>)(table);
}
#endif
