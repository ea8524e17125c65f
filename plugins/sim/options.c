#include "options.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct Reader {
  const OpdockHost* host;
  OpdockRegistrar* registrar;
  Fault* fault;
} Reader;

static bool flag(const Reader* reader, const char* name, bool unset) {
  const char* text = reader->host->option(reader->registrar, name);
  if (text == NULL) return unset;
  if (strcmp(text, "true") == 0) return true;
  if (strcmp(text, "false") == 0) return false;
  return fail(reader->fault, OPDOCK_INVALID_ARGUMENT, "option %s is \"%s\"; give true or false",
              name, text);
}

/* 0 if the option is not set. */
static int64_t number(const Reader* reader, const char* name, int64_t most) {
  const char* text = reader->host->option(reader->registrar, name);
  if (text == NULL) return 0;
  char* end = NULL;
  errno = 0;
  const int64_t value = strtoll(text, &end, 10);
  if (end != text && *end == 0 && errno == 0 && value >= 0 && value <= most) return value;
  fail(reader->fault, OPDOCK_INVALID_ARGUMENT,
       "option %s is \"%s\"; give a whole number from 0 to %" PRId64, name, text, most);
  return 0;
}

Options read_options(const OpdockHost* host, OpdockRegistrar* registrar, Fault* fault) {
  const Reader reader = {host, registrar, fault};
  const bool narrow = flag(&reader, "narrow", false);
  const bool streams = flag(&reader, "streams", true);
  const Options options = {
      .device = number(&reader, "device", kDeviceCount - 1),
      .memory = number(&reader, "memory", INT64_MAX),
      .max_buffer = number(&reader, "max_buffer", INT64_MAX),
      .max_rank = number(&reader, "max_rank", OPDOCK_MAX_RANK),
      .alignment = number(&reader, "alignment", 4096),
      .contiguous = flag(&reader, "contiguous", narrow),
      .int64_as_int32 = flag(&reader, "int64_as_int32", narrow),
      .float64 = flag(&reader, "float64", !narrow),
      .flush_to_zero = flag(&reader, "flush_to_zero", false),
      .relaxed_division = flag(&reader, "relaxed_division", false),
      .streams = streams,
      .events = flag(&reader, "events", streams),
      .peer_copies = flag(&reader, "peer_copies", true),
      .host_numbers = flag(&reader, "host_numbers", true),
      .delay_us = number(&reader, "delay_us", 60000000),
      .lazy = flag(&reader, "lazy", false),
      .fail_allocation = number(&reader, "fail_allocation", INT64_MAX),
      .fail_copy = number(&reader, "fail_copy", INT64_MAX),
      .fail_kernel = number(&reader, "fail_kernel", INT64_MAX),
  };
  if ((options.alignment & (options.alignment - 1)) != 0) {
    fail(fault, OPDOCK_INVALID_ARGUMENT, "option alignment is %" PRId64 "; give a power of two",
         options.alignment);
  }
  if (!streams && (options.events || options.lazy)) {
    fail(fault, OPDOCK_INVALID_ARGUMENT, "option %s needs streams; leave one of the two out",
         options.lazy ? "lazy" : "events");
  }
  return options;
}
