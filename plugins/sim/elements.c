#include "elements.h"

#include <opdock/abi/half.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

const DLDataType kDLPackTypes[kDTypeCount] = {
    [kBool] = {kDLBool, 8, 1},      [kUInt8] = {kDLUInt, 8, 1},
    [kInt8] = {kDLInt, 8, 1},       [kInt16] = {kDLInt, 16, 1},
    [kInt32] = {kDLInt, 32, 1},     [kInt64] = {kDLInt, 64, 1},
    [kFloat16] = {kDLFloat, 16, 1}, [kBFloat16] = {kDLBfloat, 16, 1},
    [kFloat32] = {kDLFloat, 32, 1}, [kFloat64] = {kDLFloat, 64, 1},
};

DType dtype_of(DLDataType type) {
  DType dtype = kBool;
  while (dtype < kDTypeCount && memcmp(&kDLPackTypes[dtype], &type, sizeof type) != 0) ++dtype;
  return dtype;
}

/* Hardware computes half types in float32, where the subnormals of float16 are normal. */
static double flush(double value, DType dtype) {
  return fabs(value) < (dtype == kFloat64 ? DBL_MIN : FLT_MIN) ? copysign(0, value) : value;
}

/* NaN and numbers out of range have no specified result, and a plain cast would be undefined. */
static int64_t to_integer(double value) {
  return value >= -0x1p63 && value < 0x1p63 ? (int64_t)value : 0;
}

/* Runs `statement` for each `i`, with `at` pointing to that element. The compiler vectorises the
 * first loop. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EACH(Type, run, statement)                       \
  if ((run).step == sizeof(Type)) {                      \
    Type* at = (Type*)(run).data;                        \
    for (int64_t i = 0; i < count; ++i, ++at) statement; \
  } else {                                               \
    for (int64_t i = 0; i < count; ++i) {                \
      Type* at = (Type*)((run).data + i * (run).step);   \
      statement;                                         \
    }                                                    \
  }                                                      \
  break
/* NOLINTEND(bugprone-macro-parentheses) */

void load(Run from, int64_t count, Number* to) {
  switch (from.format.dtype) {
    case kBool:
      EACH(uint8_t, from, to[i].i = *at != 0);
    case kUInt8:
      EACH(uint8_t, from, to[i].i = *at);
    case kInt8:
      EACH(int8_t, from, to[i].i = *at);
    case kInt16:
      EACH(int16_t, from, to[i].i = *at);
    case kInt32:
      EACH(int32_t, from, to[i].i = *at);
    case kInt64:
      EACH(int64_t, from, to[i].i = *at);
    case kFloat16:
      EACH(uint16_t, from, to[i].f = opdock_float16_to_float(*at));
    case kBFloat16:
      EACH(uint16_t, from, to[i].f = opdock_bfloat16_to_float(*at));
    case kFloat32:
      EACH(float, from, to[i].f = *at);
    default:
      EACH(double, from, to[i].f = *at);
  }
  if (!from.format.flushed) return;
  for (int64_t i = 0; i < count; ++i) to[i].f = flush(to[i].f, from.format.dtype);
}

void store_integers(Run to, int64_t count, const Number* from, Fault* fault) {
  for (int64_t i = 0; to.format.narrowed && i < count; ++i) {
    if (from[i].i >= INT32_MIN && from[i].i <= INT32_MAX) continue;
    fail(fault, OPDOCK_OUT_OF_RANGE,
         "the result %" PRId64 " does not fit in the 32 bits that this device has for an int64",
         from[i].i);
  }
  switch (to.format.dtype) {
    case kBool:
      EACH(uint8_t, to, *at = from[i].i != 0);
    case kUInt8:
    case kInt8:
      EACH(uint8_t, to, *at = (uint8_t)from[i].u);
    case kInt16:
      EACH(uint16_t, to, *at = (uint16_t)from[i].u);
    case kInt32:
      EACH(uint32_t, to, *at = (uint32_t)from[i].u);
    case kInt64:
      EACH(uint64_t, to, *at = from[i].u);
    case kFloat16:
      EACH(uint16_t, to, *at = opdock_float_to_float16((float)from[i].i));
    case kBFloat16:
      EACH(uint16_t, to, *at = opdock_float_to_bfloat16((float)from[i].i));
    case kFloat32:
      EACH(float, to, *at = (float)from[i].i);
    default:
      EACH(double, to, *at = (double)from[i].i);
  }
}

void store_floats(Run to, int64_t count, const Number* from, Fault* fault) {
  if (to.format.flushed) {
    to.format.flushed = false;
    for (int64_t i = 0; i < count; ++i) {
      store_floats(run_from(to, i), 1, &(Number){.f = flush(from[i].f, to.format.dtype)}, fault);
    }
    return;
  }
  switch (to.format.dtype) {
    case kBool:
      EACH(uint8_t, to, *at = from[i].f != 0);
    case kFloat16:
      EACH(uint16_t, to, *at = opdock_float_to_float16((float)from[i].f));
    case kBFloat16:
      EACH(uint16_t, to, *at = opdock_float_to_bfloat16((float)from[i].f));
    case kFloat32:
      EACH(float, to, *at = (float)from[i].f);
    case kFloat64:
      EACH(double, to, *at = from[i].f);
    default:
      for (int64_t i = 0; i < count; ++i) {
        store_integers(run_from(to, i), 1, &(Number){.i = to_integer(from[i].f)}, fault);
      }
  }
}

void store(Run to, int64_t count, const Number* from, Fault* fault) {
  (is_floating(to.format.dtype) ? store_floats : store_integers)(to, count, from, fault);
}

void move(Run to, Run from, int64_t count) {
  switch (size_of(to.format.dtype)) {
    case 1:
      EACH(uint8_t, to, memmove(at, from.data + i * from.step, 1));
    case 2:
      EACH(uint16_t, to, memmove(at, from.data + i * from.step, 2));
    case 4:
      EACH(uint32_t, to, memmove(at, from.data + i * from.step, 4));
    default:
      EACH(uint64_t, to, memmove(at, from.data + i * from.step, 8));
  }
}
