/* A C plugin with an operator of its own. Its option `fault` makes the load fail in several ways.
 */
#include <echo/kernels.h>
#include <string.h>

static OpdockStatus arguments(OpdockCall* call, OpdockTensors list, bool flag, OpdockInts ints,
                              OpdockScalar number, OpdockScalar maybe, int64_t mode,
                              const OpdockTensor* out) {
  (void)call;
  double* seen = opdock_host_data(out);
  seen[0] = (double)list.data[list.size - 1]->numel;
  seen[1] = flag;
  seen[2] = (double)ints.data[ints.size - 1];
  seen[3] = number.kind == OPDOCK_FLOAT ? number.as.f : (double)number.as.i;
  seen[4] = maybe.kind == OPDOCK_NONE ? -1 : maybe.as.f;
  seen[5] = (double)mode;
  return NULL;
}

static bool is(const char* fault, const char* name) {
  return fault != NULL && strcmp(fault, name) == 0;
}

static OpdockStatus open_backend(const OpdockHost* host, OpdockRegistrar* registrar, void** state) {
  (void)state;
  const char* fault = host->option(registrar, "fault");
  const char* text = host->option(registrar, "text");
  OpdockSchemas schemas = opdock_echo_schemas;
  if (text != NULL) {
    schemas.texts = &text;
    schemas.caller_count = 0;
  }
  if (is(fault, "callers")) schemas.caller_count = 0;
  if (is(fault, "empty")) schemas.texts = NULL;
  host->define_operators(registrar, &schemas);
  if (is(fault, "twice")) host->define_operators(registrar, &schemas);
  if (is(fault, "late")) return host->error(OPDOCK_UNAVAILABLE, "no driver");

  const DLDataType float32 = {kDLFloat, 32, 1};
  const OpdockKernel kernel = {OPDOCK_TYPED_KERNEL(echo_arguments, arguments), .dtypes = &float32,
                               .dtype_count = 1};
  host->add_kernel(registrar, &kernel);
  return NULL;
}

const OpdockPlugin* opdock_plugin_entry(const OpdockHost* host) {
  (void)host;
  static const OpdockPlugin plugin = {.struct_size = sizeof plugin,
                                      .abi_version = OPDOCK_ABI_VERSION,
                                      .name = "echo",
                                      .open = open_backend};
  return &plugin;
}
