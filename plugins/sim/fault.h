/* An error as plain data. Work on a stream fails long before anyone asks, so the status for the
 * host is made only when there is a call to return it from. */
#ifndef SIM_FAULT_H
#define SIM_FAULT_H

#include <opdock/abi.h>

typedef struct Fault {
  int32_t code;              /* 0 while all is well */
  const char* operator_name; /* only if a kernel's work failed after the kernel had returned */
  char message[240];
} Fault;

/* Records an error, unless there is one already. Always false, so that a check can return it. */
__attribute__((format(printf, 3, 4))) bool fail(Fault* fault, int32_t code, const char* format,
                                                ...);

/* Null if nothing has failed. */
OpdockStatus status_of(const OpdockHost* host, const Fault* fault);

#endif
