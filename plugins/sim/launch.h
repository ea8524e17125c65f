/* From a kernel to a stream. A kernel runs on the caller's thread, and only describes its work.
 * All that it is lent ends when it returns, so `launch` copies what the work will need. */
#ifndef SIM_LAUNCH_H
#define SIM_LAUNCH_H

#include "streams.h"
#include "walk.h"

/* The arguments that are not tensors. Each kernel sets those that it has. */
typedef struct Attributes {
  const void* formula;
  OpdockScalar alpha;
  bool relaxed;
  int64_t dim;
  uint32_t reduced; /* a bit for each dimension */
  int64_t reduce;
  bool include_self;
  bool largest;
  uint64_t key;
  uint64_t counter;
} Attributes;

/* Runs on a stream's thread. Every element of each view lies inside its buffer. */
typedef void (*Work)(const View* views, const Attributes* attributes, Fault* fault);

typedef struct Launch {
  Work work;
  const OpdockTensor* tensors[kMaxOperands]; /* the work's views, in this order */
  Attributes attributes;
  bool arithmetic; /* flush_to_zero applies, as it does not to elements that only move */
} Launch;

/* Queues the work. A call that breaks a limit that the device has declared is an error. */
OpdockStatus launch(OpdockCall* call, const Launch* request);

bool has_dtype(const Options* options, DType dtype);

#endif
