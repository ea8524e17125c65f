/* The entry point, and what the host learns when it opens a backend. */
#include <stdlib.h>
#include <string.h>

#include "families.h"
#include "transfers.h"

static void describe(void* state, int32_t device, OpdockDeviceInfo* info) {
  (void)device;
  const Options* options = &((Sim*)state)->options;
  info->name = "simulated accelerator";
  info->memory_bytes = options->memory;
  info->max_buffer_bytes = options->max_buffer;
  if (OPDOCK_HAS(OpdockDeviceInfo, info, max_rank)) info->max_rank = options->max_rank;
  if (OPDOCK_HAS(OpdockDeviceInfo, info, alignment)) info->alignment = options->alignment;
  if (options->contiguous) info->flags |= OPDOCK_DEVICE_CONTIGUOUS;
  if (options->int64_as_int32) info->flags |= OPDOCK_DEVICE_INT64_AS_INT32;
  if (options->flush_to_zero) info->flags |= OPDOCK_DEVICE_FLUSH_TO_ZERO;
  if (options->relaxed_division) info->flags |= OPDOCK_DEVICE_RELAXED_DIVISION;
}

static OpdockDevices device_extension(const Options* options) {
  OpdockDevices table = {
      .struct_size = sizeof table,
      .device_type = kDLExtDev,
      .count = kDeviceCount,
      .preferred = (int32_t)options->device,
      .describe = describe,
      .allocate = allocate_buffer,
      .free = free_buffer,
      .upload = upload,
      .download = download,
  };
  if (options->peer_copies) table.copy_from_peer = copy_from_peer;
  if (options->streams) {
    table.create_stream = create_stream;
    table.destroy_stream = destroy_stream;
    table.synchronize_stream = synchronize_stream;
  }
  if (options->events) {
    table.record_event = record_event;
    table.destroy_event = destroy_event;
    table.wait_event = wait_event;
    table.query_event = query_event;
    table.synchronize_event = synchronize_event;
  }
  return table;
}

static const char kSeparators[] = ", ";

/* How many of the names in `list` are `wanted`, or, if that is null, how many there are. */
static int count_names(const char* list, const char* wanted) {
  int count = 0;
  while (list != NULL && *(list += strspn(list, kSeparators)) != 0) {
    const size_t length = strcspn(list, kSeparators);
    count += wanted == NULL || (strlen(wanted) == length && memcmp(list, wanted, length) == 0);
    list += length;
  }
  return count;
}

void add_kernel(Registry* registry, unsigned dtypes, OpdockKernel kernel) {
  const int mentions = count_names(registry->without, kernel.signature->op);
  registry->left_out += mentions;
  if (mentions > 0 || kernel.typed == NULL) return;

  const Options* options = &registry->sim->options;
  DLDataType list[kDTypeCount];
  for (DType dtype = kBool; dtype < kDTypeCount; ++dtype) {
    if ((dtypes >> dtype & 1U) == 0 || !has_dtype(options, dtype)) continue;
    list[kernel.dtype_count++] = kDLPackTypes[dtype];
  }
  kernel.dtypes = list;
  if (options->host_numbers) kernel.flags |= OPDOCK_KERNEL_HOST_NUMBERS;
  registry->sim->host->add_kernel(registry->registrar, &kernel);
}

static void add_kernels(const Sim* sim, OpdockRegistrar* registrar, Fault* fault) {
  Registry registry = {sim, registrar, sim->host->option(registrar, "without"), 0};
  add_copies(&registry);
  add_pointwise(&registry);
  add_reductions(&registry);
  add_indexing(&registry);
  add_matmul(&registry);
  add_sorting(&registry);
  add_random(&registry);
  if (registry.left_out < count_names(registry.without, NULL)) {
    fail(fault, OPDOCK_INVALID_ARGUMENT,
         "option without is \"%.100s\"; give the full names of primitives, such as "
         "\"aten::erf, aten::add.Tensor\"",
         registry.without);
  }
}

static OpdockStatus open_backend(const OpdockHost* host, OpdockRegistrar* registrar, void** state) {
  if (!OPDOCK_HAS(OpdockHost, host, late_error)) {
    return host->error(OPDOCK_UNSUPPORTED, "the host has no devices; use a newer Opdock");
  }
  Sim* sim = calloc(1, sizeof *sim);
  if (sim == NULL) return host->error(OPDOCK_OUT_OF_MEMORY, "there is no room for the backend");
  Fault fault = {0};
  sim->host = host;
  sim->options = read_options(host, registrar, &fault);
  sim->extension = device_extension(&sim->options);
  add_kernels(sim, registrar, &fault);
  if (fault.code != 0) {
    free(sim);
    return status_of(host, &fault);
  }
  pthread_mutex_init(&sim->lock, NULL);
  pthread_cond_init(&sim->progress, NULL);
  *state = sim;
  return NULL;
}

static void close_backend(void* state) {
  Sim* sim = state;
  close_memory(sim);
  pthread_cond_destroy(&sim->progress);
  pthread_mutex_destroy(&sim->lock);
  free(sim);
}

static const void* extension(void* state, const char* name) {
  return strcmp(name, OPDOCK_DEVICE_EXTENSION) == 0 ? &((Sim*)state)->extension : NULL;
}

const OpdockPlugin* opdock_plugin_entry(const OpdockHost* host) {
  (void)host;
  static const OpdockPlugin plugin = {
      .struct_size = sizeof plugin,
      .abi_version = OPDOCK_ABI_VERSION,
      .name = SIM_NAME,
      .description = "A simulated accelerator that has only the primitives",
      .open = open_backend,
      .close = close_backend,
      .extension = extension,
  };
  return &plugin;
}
