/* Device memory. A handle is a number that is no address, so reading through one crashes. */
#ifndef SIM_MEMORY_H
#define SIM_MEMORY_H

#include "sim.h"

/* It outlives its handle while queued work holds it. So a host that frees it too early gets an
 * error, and corrupts nothing. */
typedef struct Buffer {
  void* handle;
  int32_t device;
  uint64_t bytes;
  char* data;
  atomic_int holders;
  atomic_bool freed;
} Buffer;

OpdockStatus allocate_buffer(void* state, int32_t device, uint64_t bytes, void** handle);
void free_buffer(void* state, int32_t device, void* handle);
/* Frees the buffers that are left. */
void close_memory(Sim* sim);

/* The buffer of a handle, if it is on `device` and has these bytes. Otherwise null, and a fault. */
Buffer* hold_buffer(Sim* sim, int32_t device, void* handle, uint64_t offset, uint64_t bytes,
                    Fault* fault);
/* Ends a hold. Null is allowed. */
void drop_buffer(Buffer* buffer);

#endif
