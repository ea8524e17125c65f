// The host has checked the arguments, promoted the dtypes, broadcast the inputs and allocated the
// outputs. A kernel only fills those. What has no kernel here is decomposed, or else falls back.
// <opdock/kernels.h> has each kernel's type, and <opdock/abi.h> the rules.
#include <opdock/kernels.h>

// Written this way round, NaN stays NaN.
static OpdockStatus relu(OpdockCall* call, const OpdockTensor* self, const OpdockTensor* out) {
  const float* x = opdock_host_data(self);
  float* result = opdock_host_data(out);
  for (int64_t i = 0; i < out->numel; ++i) result[i] = x[i] < 0 ? 0 : x[i];
  return NULL;
}

static OpdockStatus add(OpdockCall* call, const OpdockTensor* self, const OpdockTensor* other,
                        OpdockScalar alpha, const OpdockTensor* out) {
  const float factor = alpha.kind == OPDOCK_FLOAT ? (float)alpha.as.f : (float)alpha.as.i;
  const float* x = opdock_host_data(self);
  const float* y = opdock_host_data(other);
  float* result = opdock_host_data(out);
  for (int64_t i = 0; i < out->numel; ++i) result[i] = x[i] + factor * y[i];
  return NULL;
}

static OpdockStatus open_backend(const OpdockHost* host, OpdockRegistrar* registrar, void** state) {
  const DLDataType float32 = {kDLFloat, 32, 1};
  OpdockKernel kernels[] = {
      {OPDOCK_TYPED_KERNEL(aten_relu, relu)},
      {OPDOCK_TYPED_KERNEL(aten_add_Tensor, add)},
  };
  for (size_t i = 0; i < sizeof kernels / sizeof kernels[0]; ++i) {
    // The host copies strided and broadcast tensors in and out, with some backend's aten::copy.
    kernels[i].flags = OPDOCK_KERNEL_CONTIGUOUS;
    kernels[i].dtypes = &float32;
    kernels[i].dtype_count = 1;
    host->add_kernel(registrar, &kernels[i]);
  }
  return NULL;
}

const OpdockPlugin* opdock_plugin_entry(const OpdockHost* host) {
  static const OpdockPlugin plugin = {.struct_size = sizeof plugin,
                                      .abi_version = OPDOCK_ABI_VERSION,
                                      .name = "acme",
                                      .open = open_backend};
  return &plugin;
}
