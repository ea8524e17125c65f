#include "transfers.h"

#include <stdlib.h>
#include <string.h>

#include "streams.h"

typedef struct Transfer {
  Task task;
  bool doomed;
  void* to;
  const void* from;
  uint64_t bytes;
  char staged[];
} Transfer;

static void run_transfer(Task* task, Fault* fault) {
  const Transfer* transfer = (Transfer*)task;
  if (transfer->doomed) {
    fail(fault, OPDOCK_INTERNAL, "a copy failed, as fail_copy asks");
  } else {
    memmove(transfer->to, transfer->from, transfer->bytes);
  }
}

static Transfer* new_transfer(Sim* sim, uint64_t bytes, bool stages) {
  Transfer* transfer =
      bytes > SIZE_MAX / 2 ? NULL : malloc(sizeof *transfer + (stages ? bytes : 0));
  if (transfer == NULL) return NULL;
  *transfer = (Transfer){.task.run = run_transfer,
                         .doomed = is_turn(&sim->copies, sim->options.fail_copy),
                         .bytes = bytes};
  return transfer;
}

static OpdockStatus no_room(const Sim* sim) {
  return sim->host->error(OPDOCK_OUT_OF_MEMORY, "there is no room to queue a copy");
}

/* Where one side of a transfer starts, which holds that buffer as number `side`. */
static char* locate(Sim* sim, Transfer* transfer, int side, int32_t device, void* handle,
                    uint64_t offset, Fault* fault) {
  if (transfer->bytes == 0) fail(fault, OPDOCK_INVALID_ARGUMENT, "a copy cannot be empty");
  Buffer* buffer = hold_buffer(sim, device, handle, offset, transfer->bytes, fault);
  transfer->task.buffers[side] = buffer;
  return buffer == NULL ? NULL : buffer->data + offset;
}

OpdockStatus upload(void* state, int32_t device, void* stream, void* handle, uint64_t offset,
                    const void* from, uint64_t bytes) {
  Fault fault = {0};
  Transfer* transfer = new_transfer(state, bytes, true);
  if (transfer == NULL) return no_room(state);
  transfer->to = locate(state, transfer, 0, device, handle, offset, &fault);
  /* The host may change or free `from` as soon as this returns. */
  if (fault.code == 0) transfer->from = memcpy(transfer->staged, from, bytes);
  return submit(state, device, stream, &transfer->task, &fault);
}

OpdockStatus download(void* state, int32_t device, void* stream, void* handle, uint64_t offset,
                      void* to, uint64_t bytes) {
  Fault fault = {0};
  Transfer* transfer = new_transfer(state, bytes, false);
  if (transfer == NULL) return no_room(state);
  transfer->to = to;
  transfer->from = locate(state, transfer, 0, device, handle, offset, &fault);
  return submit(state, device, stream, &transfer->task, &fault);
}

OpdockStatus copy_from_peer(void* state, int32_t device, void* stream, void* handle,
                            uint64_t offset, int32_t from_device, void* from_handle,
                            uint64_t from_offset, uint64_t bytes) {
  Fault fault = {0};
  Transfer* transfer = new_transfer(state, bytes, false);
  if (transfer == NULL) return no_room(state);
  transfer->to = locate(state, transfer, 0, device, handle, offset, &fault);
  transfer->from = locate(state, transfer, 1, from_device, from_handle, from_offset, &fault);
  return submit(state, device, stream, &transfer->task, &fault);
}
