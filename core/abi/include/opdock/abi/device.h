/* The extension "opdock.device/1", for a backend whose tensors do not lie in host memory.
 *
 * OpdockPlugin.extension returns an OpdockDevices for this name. Every kernel of the backend then
 * gets tensors in the memory of the device OpdockCall.device: `dl.data` is a handle from
 * `allocate`, and `dl.byte_offset` leads from the start of that buffer to the first element. The
 * host never reads through a handle.
 *
 * A kernel may queue its work on OpdockCall.stream and return. It must first copy what it needs of
 * its arguments' descriptions. The host keeps each buffer until the work that was queued on it is
 * done, and orders the streams that share a buffer.
 *
 * Each function gets the state that `open` stored, and may be called on many threads at once, for
 * one stream too.
 */
#ifndef OPDOCK_ABI_DEVICE_H
#define OPDOCK_ABI_DEVICE_H

#include <opdock/abi.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OPDOCK_DEVICE_EXTENSION "opdock.device/1"

enum {
  /* Every kernel is OPDOCK_KERNEL_CONTIGUOUS. For `copy` too: the host then moves strided elements
   * with `gather` and `scatter`, on vectors. */
  OPDOCK_DEVICE_CONTIGUOUS = 1U << 0U,
  /* The host stores int64 tensors as int32, checks the range of what it uploads, and gives kernels
   * int32 tensors that have OPDOCK_TENSOR_NARROWED. Indices are among them. A kernel that has int32
   * thereby serves int64. */
  OPDOCK_DEVICE_INT64_AS_INT32 = 1U << 1U,
  /* Arithmetic may take a subnormal number for zero, and may give zero for one. */
  OPDOCK_DEVICE_FLUSH_TO_ZERO = 1U << 2U,
  /* Floating division and square roots may be off by 2.5 ulps. */
  OPDOCK_DEVICE_RELAXED_DIVISION = 1U << 3U
};

/* One device and its limits. The host adapts a call to them where it can, and else falls back. Zero
 * means that there is no limit. */
typedef struct OpdockDeviceInfo {
  uint32_t struct_size;
  uint32_t flags;   /* OPDOCK_DEVICE_* */
  const char* name; /* optional, such as the model of the card; the host copies it */
  uint64_t memory_bytes;
  uint64_t max_buffer_bytes;
  uint32_t max_rank;
  uint32_t alignment; /* a power of two that divides the byte_offset of every kernel's tensor */
} OpdockDeviceInfo;

typedef struct OpdockDevices {
  uint32_t struct_size;
  int32_t device_type; /* a DLDeviceType; kDLExtDev if none fits */
  int32_t count;       /* from 1 to 255 */
  int32_t preferred;   /* where factories and models go by default */

  /* Optional. Fills in `info`, which comes as zeros, up to its struct_size. Called once for each
   * device, right after `open`. */
  void (*describe)(void* state, int32_t device, OpdockDeviceInfo* info);

  /* `bytes` is not 0, and a handle is not null. When memory is short, return OPDOCK_OUT_OF_MEMORY:
   * the host then frees what it has cached, and tries again. */
  OpdockStatus (*allocate)(void* state, int32_t device, uint64_t bytes, void** handle);
  /* No queued work uses the buffer. */
  void (*free)(void* state, int32_t device, void* handle);

  /* These queue a copy of `bytes`, which is not 0. Offsets count bytes, and need not have the
   * device's alignment. `upload` must have read `from` when it returns. For `download`, `to` stays
   * valid and is not read until the stream has been synchronised. */
  OpdockStatus (*upload)(void* state, int32_t device, void* stream, void* handle, uint64_t offset,
                         const void* from, uint64_t bytes);
  OpdockStatus (*download)(void* state, int32_t device, void* stream, void* handle, uint64_t offset,
                           void* to, uint64_t bytes);
  /* Optional. The same from another of this backend's devices. `stream` is one of `device`, which
   * receives. Without it the bytes go through host memory. */
  OpdockStatus (*copy_from_peer)(void* state, int32_t device, void* stream, void* handle,
                                 uint64_t offset, int32_t from_device, void* from_handle,
                                 uint64_t from_offset, uint64_t bytes);

  /* Optional, all three or none. A stream runs its work in the order in which it was queued.
   * Without them the stream is null, and work is done when the call that asks for it returns. */
  OpdockStatus (*create_stream)(void* state, int32_t device, void** stream);
  /* It has been synchronised. */
  void (*destroy_stream)(void* state, void* stream);
  /* Returns when all work that was queued so far is done, or has been given up. The status is the
   * first error of that work which no earlier call has returned: see OpdockHost.late_error. The
   * stream should then work again. */
  OpdockStatus (*synchronize_stream)(void* state, void* stream);

  /* Optional, all five or none. An event marks a point in a stream. Without them the host
   * synchronises one stream where another would wait for it. */
  /* A new event, which is done when all that `stream` has been given so far is. */
  OpdockStatus (*record_event)(void* state, void* stream, void** event);
  /* The event may not be done, and streams may still wait for it. */
  void (*destroy_event)(void* state, void* event);
  /* What is queued on `stream` from now on starts after the event, which may be of another of this
   * backend's devices. It does not block. */
  OpdockStatus (*wait_event)(void* state, void* stream, void* event);
  OpdockStatus (*query_event)(void* state, void* event, bool* done);
  /* Returns when the event is done. Errors of queued work stay with their stream. */
  OpdockStatus (*synchronize_event)(void* state, void* event);
} OpdockDevices;

#ifdef __cplusplus
}
#endif

#endif
