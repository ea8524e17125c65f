/* float16 and bfloat16, to and from float. Narrowing rounds to nearest, ties to even. */
#ifndef OPDOCK_ABI_HALF_H
#define OPDOCK_ABI_HALF_H

#include <stdint.h>
#include <string.h>

static inline uint32_t opdock_bits_of_float(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline float opdock_float_of_bits(uint32_t bits) {
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* `bits >> count`, rounded to nearest, ties to even. */
static inline uint32_t opdock_shift_rounding(uint32_t bits, uint32_t count) {
  return (bits + (1U << (count - 1U)) - 1U + ((bits >> count) & 1U)) >> count;
}

static inline float opdock_bfloat16_to_float(uint16_t half) {
  return opdock_float_of_bits((uint32_t)half << 16U);
}

static inline uint16_t opdock_float_to_bfloat16(float value) {
  const uint32_t bits = opdock_bits_of_float(value);
  if ((bits & 0x7FFFFFFFU) > 0x7F800000U) return 0x7FC0U;
  return (uint16_t)opdock_shift_rounding(bits, 16U);
}

static inline float opdock_float16_to_float(uint16_t half) {
  const uint32_t sign = (uint32_t)(half & 0x8000U) << 16U;
  const uint32_t magnitude = half & 0x7FFFU;
  if (magnitude < 0x0400U) { /* subnormal: a count of 2^-24 */
    return opdock_float_of_bits(sign | opdock_bits_of_float((float)magnitude * 0x1p-24F));
  }
  const uint32_t rebias = magnitude >= 0x7C00U ? 255U - 31U : 127U - 15U;
  return opdock_float_of_bits(sign | ((magnitude << 13U) + (rebias << 23U)));
}

static inline uint16_t opdock_float_to_float16(float value) {
  const uint32_t bits = opdock_bits_of_float(value);
  const uint32_t sign = (bits >> 16U) & 0x8000U;
  const uint32_t magnitude = bits & 0x7FFFFFFFU;
  const uint32_t exponent = magnitude >> 23U;
  uint32_t half = 0; /* what anything under 2^-25 rounds to */
  if (magnitude > 0x7F800000U) {
    half = 0x7E00U;
  } else if (exponent >= 127U + 16U) {
    half = 0x7C00U;
  } else if (exponent >= 127U - 14U) {
    half = opdock_shift_rounding(magnitude - ((127U - 15U) << 23U), 13U);
  } else if (exponent >= 127U - 25U) {
    half = opdock_shift_rounding((magnitude & 0x7FFFFFU) | 0x800000U, 126U - exponent);
  }
  return (uint16_t)(sign | half);
}

#endif
