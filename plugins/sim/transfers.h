/* Copies of bytes to, from and between devices. Like kernels, they are queued on a stream. */
#ifndef SIM_TRANSFERS_H
#define SIM_TRANSFERS_H

#include <opdock/abi.h>

OpdockStatus upload(void* state, int32_t device, void* stream, void* handle, uint64_t offset,
                    const void* from, uint64_t bytes);
OpdockStatus download(void* state, int32_t device, void* stream, void* handle, uint64_t offset,
                      void* to, uint64_t bytes);
OpdockStatus copy_from_peer(void* state, int32_t device, void* stream, void* handle,
                            uint64_t offset, int32_t from_device, void* from_handle,
                            uint64_t from_offset, uint64_t bytes);

#endif
