/* A plugin in C, with a typed and a boxed kernel. Each build of it has its own NAME and may have
 * one fault in its entry. The option `fault` plants one in `open`. */
#include <opdock/kernels.h>
#include <string.h>

#ifndef ABI
#define ABI OPDOCK_ABI_VERSION
#endif

static OpdockStatus relu(OpdockCall* call, const OpdockTensor* self, const OpdockTensor* out) {
  (void)call;
  const float* x = opdock_host_data(self);
  float* y = opdock_host_data(out);
  for (int64_t i = 0; i < out->numel; ++i) y[i] = x[i] < 0 ? 0 : x[i];
  return NULL;
}

static OpdockStatus add(OpdockCall* call, const OpdockValue* args, size_t count) {
  if (count != 4 || args[2].kind != OPDOCK_INT) {
    return call->host->error(OPDOCK_UNSUPPORTED, "alpha must be an int");
  }
  const float* x = opdock_host_data(args[0].as.tensor);
  const float* y = opdock_host_data(args[1].as.tensor);
  float* sum = opdock_host_data(args[3].as.tensor);
  const float alpha = (float)args[2].as.i;
  for (int64_t i = 0; i < args[3].as.tensor->numel; ++i) sum[i] = x[i] + (alpha * y[i]);
  return NULL;
}

static OpdockStatus open_backend(const OpdockHost* host, OpdockRegistrar* registrar, void** state) {
  (void)state;
  /* The host lacks the second. */
  static const DLDataType dtypes[] = {{kDLFloat, 32, 1}, {kDLFloat8_e4m3fn, 8, 1}};
  const char* fault = host->option(registrar, "fault");
  if (fault == NULL) fault = "";

  OpdockKernel boxed = {.struct_size = offsetof(OpdockKernel, accepts), /* an older, smaller one */
                        .flags = OPDOCK_KERNEL_CONTIGUOUS,
                        .signature = &opdock_aten_add_Tensor,
                        .boxed = add,
                        .dtypes = dtypes,
                        .dtype_count = 2};
  memset(&boxed.accepts, 0xFF, sizeof boxed.accepts);
  host->add_kernel(registrar, &boxed);

  struct {
    OpdockKernel known;
    int64_t newer;
  } typed = {{OPDOCK_TYPED_KERNEL(aten_relu, relu), .flags = OPDOCK_KERNEL_CONTIGUOUS,
              .dtypes = dtypes, .dtype_count = 2},
             -1};
  typed.known.struct_size = sizeof typed;
  const OpdockSignature other = {sizeof other, "aten::relu", "(OpdockCall* call, int x)", 1};
  const OpdockSignature unknown = {sizeof unknown, "aten::of_the_future", "()", 1};
  if (strcmp(fault, "signature") == 0) typed.known.signature = &other;
  if (strcmp(fault, "unknown") == 0) typed.known.signature = &unknown;
  if (strcmp(fault, "unnamed") == 0) typed.known.signature = NULL;
  if (strcmp(fault, "no_function") == 0) typed.known.typed = NULL;
  if (strcmp(fault, "no_dtypes") == 0) typed.known.dtype_count = 0;
  if (strcmp(fault, "twice") == 0) host->add_kernel(registrar, &typed.known);
  host->add_kernel(registrar, &typed.known);

  if (strcmp(fault, "driver") == 0) return host->error(OPDOCK_UNAVAILABLE, "no driver was found");
  return NULL;
}

#ifdef MISSING_SYMBOL
void opdock_test_missing_symbol(void);
#endif

#ifdef FLUSH_TO_ZERO
#include <xmmintrin.h>
__attribute__((constructor)) static void flush_to_zero(void) { _mm_setcsr(_mm_getcsr() | 0x8040U); }
#endif

#ifdef NO_ENTRY
#define opdock_plugin_entry another_function
#endif

const OpdockPlugin* opdock_plugin_entry(const OpdockHost* host) {
  (void)host;
#ifdef MISSING_SYMBOL
  opdock_test_missing_symbol();
#endif
  static const OpdockPlugin plugin = {
      .struct_size = sizeof plugin, .abi_version = ABI, .name = NAME, .open = open_backend};
  return &plugin;
}
