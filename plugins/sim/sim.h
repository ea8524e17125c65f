/* A simulated accelerator, and the worked example of a device plugin.
 *
 * plugin.c is the entry. memory.c, streams.c and transfers.c are the device extension: where they
 * simulate, a real plugin calls its driver. launch.c leads from a kernel to a stream. The other
 * files hold the primitives, and the loops that they share.
 */
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include <opdock/abi/device.h>

#include <pthread.h>
#include <stdatomic.h>

#include "options.h"

/* One open backend: the `state` that every callback gets. */
typedef struct Sim {
  const OpdockHost* host;
  Options options;
  OpdockDevices extension;

  /* How many have been asked for, to find the one that an option makes fail. */
  atomic_int_least64_t allocations;
  atomic_int_least64_t copies;
  atomic_int_least64_t kernels;

  /* Guards the fields below, and all streams and events. No work runs under it. */
  pthread_mutex_t lock;
  pthread_cond_t progress; /* a stream has reached a point that someone waits for */
  struct Slot* slots;      /* what the handles stand for */
  uint32_t slot_count;
  uint32_t free_slot; /* `slot_count` if there is none */
  uint64_t used_bytes[kDeviceCount];
} Sim;

/* Counts one more, and says whether it is number `chosen`. */
static inline bool is_turn(atomic_int_least64_t* count, int64_t chosen) {
  return atomic_fetch_add(count, 1) + 1 == chosen;
}

#endif
