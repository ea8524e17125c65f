#include "fault.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(Fault* fault, int32_t code, const char* format, ...) {
  if (fault->code != 0) return false;
  fault->code = code;
  va_list args;
  va_start(args, format);
  vsnprintf(fault->message, sizeof fault->message, format, args);
  va_end(args);
  return false;
}

OpdockStatus status_of(const OpdockHost* host, const Fault* fault) {
  if (fault->code == 0) return NULL;
  if (fault->operator_name == NULL) return host->error(fault->code, fault->message);
  return host->late_error(fault->operator_name, fault->code, fault->message);
}
