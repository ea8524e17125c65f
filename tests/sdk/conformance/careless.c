/* A plugin with no kernels that is built carelessly: it exports too much, changes the
 * floating-point state as it loads, and opens only once. */
#include <fenv.h>
#include <opdock/abi.h>

int careless_opened = 0;

__attribute__((constructor)) static void round_down(void) { fesetround(FE_DOWNWARD); }

static OpdockStatus open_once(const OpdockHost* host, OpdockRegistrar* registrar, void** state) {
  (void)state;
  if (host->option(registrar, "once") == NULL || careless_opened++ == 0) return NULL;
  return host->error(OPDOCK_INTERNAL, "it is open already");
}

const OpdockPlugin* opdock_plugin_entry(const OpdockHost* host) {
  static const OpdockPlugin plugin = {.struct_size = sizeof plugin,
                                      .abi_version = OPDOCK_ABI_VERSION,
                                      .name = "careless",
                                      .description = "two\nlines",
                                      .open = open_once};
  (void)host;
  return &plugin;
}
