#include <opdock/abi/half.h>
#include <opdock/scalar.hpp>

namespace opdock {
namespace {

template <class T>
T get(const void* element) {
  return *static_cast<const T*>(element);
}

template <class T, class From>
void put(void* element, From value) {
  *static_cast<T*>(element) = static_cast<T>(value);
}

}  // namespace

Scalar Scalar::load(const void* element, DType dtype) {
  switch (dtype) {
    case kBool:
      return get<uint8_t>(element) != 0;
    case kUInt8:
      return get<uint8_t>(element);
    case kInt8:
      return get<int8_t>(element);
    case kInt16:
      return get<int16_t>(element);
    case kInt32:
      return get<int32_t>(element);
    case kInt64:
      return get<int64_t>(element);
    case kFloat16:
      return opdock_float16_to_float(get<uint16_t>(element));
    case kBFloat16:
      return opdock_bfloat16_to_float(get<uint16_t>(element));
    case kFloat32:
      return get<float>(element);
    case kFloat64:
      break;
  }
  return get<double>(element);
}

void Scalar::store(void* element, DType dtype) const {
  // Straight from int64, because a stop at double would round twice.
  const float single =
      is_floating() ? static_cast<float>(abi_.as.f) : static_cast<float>(abi_.as.i);
  switch (dtype) {
    case kBool:
      put<bool>(element, to_bool());
      break;
    case kUInt8:
    case kInt8:
      put<uint8_t>(element, to_int());
      break;
    case kInt16:
      put<int16_t>(element, to_int());
      break;
    case kInt32:
      put<int32_t>(element, to_int());
      break;
    case kInt64:
      put<int64_t>(element, to_int());
      break;
    case kFloat16:
      put<uint16_t>(element, opdock_float_to_float16(single));
      break;
    case kBFloat16:
      put<uint16_t>(element, opdock_float_to_bfloat16(single));
      break;
    case kFloat32:
      put<float>(element, single);
      break;
    case kFloat64:
      put<double>(element, to_double());
      break;
  }
}

}  // namespace opdock
