/* What the config can change. docs/plugins.md describes each option. */
#ifndef SIM_OPTIONS_H
#define SIM_OPTIONS_H

#include "fault.h"

enum { kDeviceCount = 2 };

typedef struct Options {
  int64_t device;

  /* The limits that the devices declare and enforce. A number is 0 where there is no limit. */
  int64_t memory;
  int64_t max_buffer;
  int64_t max_rank;
  int64_t alignment;
  bool contiguous;
  bool int64_as_int32;
  bool float64;
  bool flush_to_zero;
  bool relaxed_division;

  /* The optional parts of the ABI. */
  bool streams;
  bool events;
  bool peer_copies;
  bool host_numbers;

  int64_t delay_us;
  bool lazy;
  /* Which one fails, counted from 1. */
  int64_t fail_allocation;
  int64_t fail_copy;
  int64_t fail_kernel;
} Options;

Options read_options(const OpdockHost* host, OpdockRegistrar* registrar, Fault* fault);

#endif
