/* The least that a device plugin can be: no streams, and one kernel. The option `table` changes or
 * breaks its OpdockDevices. */
#include <opdock/abi/device.h>
#include <opdock/kernels.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  struct {
    OpdockDevices known;
    int64_t newer;
  } table;
  uint32_t alignment;
  bool gives_null;
} Card;

static void describe(void* state, int32_t device, OpdockDeviceInfo* info) {
  (void)device;
  info->name = "A card";
  info->alignment = ((const Card*)state)->alignment;
}

static OpdockStatus allocate(void* state, int32_t device, uint64_t bytes, void** handle) {
  (void)device;
  *handle = ((const Card*)state)->gives_null ? NULL : malloc(bytes);
  return NULL;
}

static void free_buffer(void* state, int32_t device, void* handle) {
  (void)state, (void)device;
  free(handle);
}

static OpdockStatus upload(void* state, int32_t device, void* stream, void* handle, uint64_t offset,
                           const void* from, uint64_t bytes) {
  (void)state, (void)device, (void)stream;
  memcpy((char*)handle + offset, from, bytes);
  return NULL;
}

static OpdockStatus download(void* state, int32_t device, void* stream, void* handle,
                             uint64_t offset, void* to, uint64_t bytes) {
  (void)state, (void)device, (void)stream;
  memcpy(to, (const char*)handle + offset, bytes);
  return NULL;
}

static OpdockStatus synchronize_stream(void* state, void* stream) {
  (void)state, (void)stream;
  return NULL;
}

static void destroy_event(void* state, void* event) { (void)state, (void)event; }

/* It goes through scratch memory, and adds the device's index so that a test can see it. */
static OpdockStatus relu(OpdockCall* call, const OpdockTensor* self, const OpdockTensor* out) {
  const size_t bytes = (size_t)out->numel * sizeof(float);
  float* scratch = call->host->device_scratch(call, bytes);
  if (scratch == NULL) return call->host->error(OPDOCK_OUT_OF_MEMORY, "no scratch memory");
  const float* x = opdock_host_data(self);
  for (int64_t i = 0; i < out->numel; ++i) scratch[i] = (x[i] < 0 ? 0 : x[i]) + (float)call->device;
  memcpy(opdock_host_data(out), scratch, bytes);
  return NULL;
}

static bool is_short(OpdockCall* call, const OpdockValue* args, size_t count) {
  (void)count;
  const OpdockTensor* self = args[0].as.tensor;
  return self->numel < 4 && self->dl.device.device_type == kDLCUDA &&
         self->dl.device.device_id == call->device;
}

static OpdockStatus open_backend(const OpdockHost* host, OpdockRegistrar* registrar, void** state) {
  static const DLDataType float32 = {kDLFloat, 32, 1};
  const OpdockKernel kernel = {OPDOCK_TYPED_KERNEL(aten_relu, relu),
                               .flags = OPDOCK_KERNEL_CONTIGUOUS, .dtypes = &float32,
                               .dtype_count = 1, .accepts = is_short};
  host->add_kernel(registrar, &kernel);

  Card* card = calloc(1, sizeof *card);
  if (card == NULL) return host->error(OPDOCK_OUT_OF_MEMORY, "out of memory");
  *state = card;
  OpdockDevices* table = &card->table.known;
  *table = (OpdockDevices){.struct_size = sizeof *table,
                           .device_type = kDLCUDA,
                           .count = 2,
                           .describe = describe,
                           .allocate = allocate,
                           .free = free_buffer,
                           .upload = upload,
                           .download = download};
  const char* change = host->option(registrar, "table");
  if (change == NULL) return NULL;
  if (strcmp(change, "larger") == 0) table->struct_size = sizeof card->table;
  if (strcmp(change, "smaller") == 0) {
    table->struct_size = offsetof(OpdockDevices, copy_from_peer);
    memset(&table->copy_from_peer, 0xFF, sizeof *table - table->struct_size);
  }
  if (strcmp(change, "unsized") == 0) table->struct_size = 0;
  if (strcmp(change, "cpu") == 0) table->device_type = kDLCPU;
  if (strcmp(change, "empty") == 0) table->count = 0;
  if (strcmp(change, "preferred") == 0) table->preferred = 2;
  if (strcmp(change, "no_upload") == 0) table->upload = NULL;
  if (strcmp(change, "some_streams") == 0) table->synchronize_stream = synchronize_stream;
  if (strcmp(change, "some_events") == 0) table->destroy_event = destroy_event;
  if (strcmp(change, "alignment") == 0) card->alignment = 24;
  card->gives_null = strcmp(change, "null_handle") == 0;
  return NULL;
}

static const void* extension(void* state, const char* name) {
  return strcmp(name, OPDOCK_DEVICE_EXTENSION) == 0 ? &((const Card*)state)->table : NULL;
}

const OpdockPlugin* opdock_plugin_entry(const OpdockHost* host) {
  (void)host;
  static const OpdockPlugin plugin = {.struct_size = sizeof plugin,
                                      .abi_version = OPDOCK_ABI_VERSION,
                                      .name = "card",
                                      .open = open_backend,
                                      .close = free,
                                      .extension = extension};
  return &plugin;
}
