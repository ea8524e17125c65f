// The least that a device plugin needs: memory, copies in and out, and kernels. malloc and memcpy
// stand in for a driver. It has no streams, so work is done when its call returns. The rules are in
// <opdock/abi/device.h>, and share/opdock/examples/sim has streams, events and every primitive.
#include <opdock/abi/device.h>
#include <opdock/kernels.h>

#include <stdlib.h>
#include <string.h>

static OpdockStatus allocate(void* state, int32_t device, uint64_t bytes, void** handle) {
  const OpdockHost* host = state;
  *handle = malloc(bytes);
  return *handle != NULL ? NULL : host->error(OPDOCK_OUT_OF_MEMORY, "the device is full");
}

static void release(void* state, int32_t device, void* handle) { free(handle); }

static OpdockStatus upload(void* state, int32_t device, void* stream, void* handle, uint64_t offset,
                           const void* from, uint64_t bytes) {
  memcpy((char*)handle + offset, from, bytes);
  return NULL;
}

static OpdockStatus download(void* state, int32_t device, void* stream, void* handle,
                             uint64_t offset, void* to, uint64_t bytes) {
  memcpy(to, (const char*)handle + offset, bytes);
  return NULL;
}

// Declare the hardware's limits here, and the host adapts calls to them.
static void describe(void* state, int32_t device, OpdockDeviceInfo* info) {
  info->name = "acme card";
}

static const void* extension(void* state, const char* name) {
  static const OpdockDevices devices = {.struct_size = sizeof devices,
                                        .device_type = kDLExtDev,
                                        .count = 1,
                                        .describe = describe,
                                        .allocate = allocate,
                                        .free = release,
                                        .upload = upload,
                                        .download = download};
  return strcmp(name, OPDOCK_DEVICE_EXTENSION) == 0 ? &devices : NULL;
}

// The element at a row-major position. `dl.data` is a handle from `allocate`, and strides may be 0.
static float* at(const OpdockTensor* tensor, int64_t position) {
  const DLTensor* dl = &tensor->dl;
  int64_t offset = 0;
  for (int32_t d = dl->ndim - 1; d >= 0; position /= dl->shape[d--]) {
    offset += position % dl->shape[d] * dl->strides[d];
  }
  return (float*)((char*)dl->data + dl->byte_offset) + offset;
}

// The host has checked the arguments, broadcast the inputs and allocated the outputs. Written this
// way round, NaN stays NaN.
static OpdockStatus relu(OpdockCall* call, const OpdockTensor* self, const OpdockTensor* out) {
  for (int64_t i = 0; i < out->numel; ++i) *at(out, i) = *at(self, i) < 0 ? 0 : *at(self, i);
  return NULL;
}

static OpdockStatus copy(OpdockCall* call, const OpdockTensor* src, const OpdockTensor* out) {
  for (int64_t i = 0; i < out->numel; ++i) *at(out, i) = *at(src, i);
  return NULL;
}

static OpdockStatus open_backend(const OpdockHost* host, OpdockRegistrar* registrar, void** state) {
  const DLDataType float32 = {kDLFloat, 32, 1};
  OpdockKernel kernels[] = {
      {OPDOCK_TYPED_KERNEL(aten_copy, copy)},
      {OPDOCK_TYPED_KERNEL(aten_relu, relu)},
  };
  for (size_t i = 0; i < sizeof kernels / sizeof kernels[0]; ++i) {
    kernels[i].dtypes = &float32;
    kernels[i].dtype_count = 1;
    host->add_kernel(registrar, &kernels[i]);
  }
  // Every callback gets this back. A driver's context would go here.
  *state = (void*)host;
  return NULL;
}

const OpdockPlugin* opdock_plugin_entry(const OpdockHost* host) {
  static const OpdockPlugin plugin = {.struct_size = sizeof plugin,
                                      .abi_version = OPDOCK_ABI_VERSION,
                                      .name = "acme",
                                      .open = open_backend,
                                      .extension = extension};
  return &plugin;
}
