#include "memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct Slot {
  Buffer* buffer;
  uint32_t next_free;
} Slot;

enum { kSlotBits = 24, kMaxSlots = 1 << kSlotBits };

/* The top bits put a handle outside every address space. The serial number is counted for the
 * process, so a handle that is stale, has had an offset added or is another backend's finds no
 * buffer. */
static void* make_handle(uint32_t slot) {
  static atomic_uint serials;
  const uint64_t serial = atomic_fetch_add(&serials, 1) % kMaxSlots;
  const uintptr_t bits = UINT64_C(0x51D5) << 48U | serial << kSlotBits | slot;
  return (void*)bits; /* NOLINT(performance-no-int-to-ptr) */
}

static uint32_t slot_of(void* handle) { return (uintptr_t)handle % kMaxSlots; }

/* Under the lock. */
static Buffer* find_buffer(Sim* sim, int32_t device, void* handle, Fault* fault) {
  Buffer* buffer = slot_of(handle) < sim->slot_count ? sim->slots[slot_of(handle)].buffer : NULL;
  if (buffer == NULL || buffer->handle != handle) {
    fail(fault, OPDOCK_INVALID_ARGUMENT, "%p is not the handle of a live buffer", handle);
    return NULL;
  }
  if (buffer->device != device) {
    fail(fault, OPDOCK_INVALID_ARGUMENT, "a buffer of device %d was given to device %d",
         buffer->device, device);
    return NULL;
  }
  return buffer;
}

/* Under the lock. */
static bool grow_slots(Sim* sim) {
  const uint32_t count = sim->slot_count == 0 ? 64 : 2 * sim->slot_count;
  Slot* slots = count > kMaxSlots ? NULL : realloc(sim->slots, count * sizeof(Slot));
  if (slots == NULL) return false;
  for (uint32_t i = sim->slot_count; i < count; ++i) slots[i] = (Slot){NULL, i + 1};
  sim->slots = slots;
  sim->slot_count = count;
  return true;
}

/* Under the lock. */
static Buffer* add_buffer(Sim* sim, int32_t device, uint64_t bytes, Fault* fault) {
  const uint64_t limit = sim->options.memory;
  if (limit != 0 && bytes > limit - sim->used_bytes[device]) {
    fail(fault, OPDOCK_OUT_OF_MEMORY,
         "device %d has %" PRIu64 " of its %" PRIu64 " bytes free, and %" PRIu64 " are needed",
         device, limit - sim->used_bytes[device], limit, bytes);
    return NULL;
  }
  Buffer* buffer = malloc(sizeof *buffer);
  char* data = malloc(bytes);
  if (buffer == NULL || data == NULL || (sim->free_slot == sim->slot_count && !grow_slots(sim))) {
    free(buffer);
    free(data);
    fail(fault, OPDOCK_OUT_OF_MEMORY, "there is no room to simulate %" PRIu64 " bytes", bytes);
    return NULL;
  }
  *buffer = (Buffer){make_handle(sim->free_slot), device, bytes, data, 1, false};
  sim->slots[sim->free_slot].buffer = buffer;
  sim->free_slot = sim->slots[sim->free_slot].next_free;
  sim->used_bytes[device] += bytes;
  return buffer;
}

static bool may_allocate(Sim* sim, int32_t device, uint64_t bytes, Fault* fault) {
  const Options* options = &sim->options;
  if (device < 0 || device >= kDeviceCount) {
    return fail(fault, OPDOCK_INVALID_ARGUMENT, "there is no device %d", device);
  }
  if (bytes == 0) return fail(fault, OPDOCK_INVALID_ARGUMENT, "a buffer cannot be empty");
  if (options->max_buffer != 0 && bytes > (uint64_t)options->max_buffer) {
    return fail(fault, OPDOCK_INVALID_ARGUMENT,
                "a buffer of %" PRIu64 " bytes is over the device's limit of %" PRId64, bytes,
                options->max_buffer);
  }
  if (is_turn(&sim->allocations, options->fail_allocation)) {
    return fail(fault, OPDOCK_OUT_OF_MEMORY,
                "allocation %" PRId64 " fails, as fail_allocation asks", options->fail_allocation);
  }
  return true;
}

OpdockStatus allocate_buffer(void* state, int32_t device, uint64_t bytes, void** handle) {
  Sim* sim = state;
  Fault fault = {0};
  if (!may_allocate(sim, device, bytes, &fault)) return status_of(sim->host, &fault);
  pthread_mutex_lock(&sim->lock);
  const Buffer* buffer = add_buffer(sim, device, bytes, &fault);
  pthread_mutex_unlock(&sim->lock);
  if (buffer == NULL) return status_of(sim->host, &fault);
  /* An element that nothing has written reads as NaN, or as a bad index. */
  memset(buffer->data, 0xFF, bytes);
  *handle = buffer->handle;
  return NULL;
}

void free_buffer(void* state, int32_t device, void* handle) {
  Sim* sim = state;
  Fault fault = {0};
  pthread_mutex_lock(&sim->lock);
  Buffer* buffer = find_buffer(sim, device, handle, &fault);
  if (buffer != NULL) {
    buffer->freed = true;
    sim->used_bytes[device] -= buffer->bytes;
    sim->slots[slot_of(handle)] = (Slot){NULL, sim->free_slot};
    sim->free_slot = slot_of(handle);
  }
  pthread_mutex_unlock(&sim->lock);
  if (buffer == NULL) sim->host->log(OPDOCK_LOG_WARNING, fault.message);
  drop_buffer(buffer);
}

void close_memory(Sim* sim) {
  for (uint32_t i = 0; i < sim->slot_count; ++i) drop_buffer(sim->slots[i].buffer);
  free(sim->slots);
}

Buffer* hold_buffer(Sim* sim, int32_t device, void* handle, uint64_t offset, uint64_t bytes,
                    Fault* fault) {
  pthread_mutex_lock(&sim->lock);
  Buffer* buffer = find_buffer(sim, device, handle, fault);
  if (buffer != NULL && (offset > buffer->bytes || bytes > buffer->bytes - offset)) {
    fail(fault, OPDOCK_INVALID_ARGUMENT,
         "%" PRIu64 " bytes from offset %" PRIu64 " do not fit in a buffer of %" PRIu64, bytes,
         offset, buffer->bytes);
    buffer = NULL;
  }
  if (buffer != NULL) ++buffer->holders;
  pthread_mutex_unlock(&sim->lock);
  return buffer;
}

void drop_buffer(Buffer* buffer) {
  if (buffer == NULL || --buffer->holders > 0) return;
  free(buffer->data);
  free(buffer);
}
