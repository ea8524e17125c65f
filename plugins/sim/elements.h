/* The only code that knows of dtypes. A kernel loads a run of elements as Numbers, computes on
 * those and stores them, so it has one loop for floats and one for integers. */
#ifndef SIM_ELEMENTS_H
#define SIM_ELEMENTS_H

#include "fault.h"

typedef enum DType {
  kBool,
  kUInt8,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kDTypeCount
} DType;

extern const DLDataType kDLPackTypes[kDTypeCount];

/* kDTypeCount for any other. */
DType dtype_of(DLDataType type);
static inline bool is_floating(DType dtype) { return dtype >= kFloat16; }
static inline int64_t size_of(DType dtype) { return kDLPackTypes[dtype].bits / 8; }

/* `f` for a floating dtype and `i` for the others. Sums and products use `u`, which wraps. */
typedef union Number {
  double f;
  int64_t i;
  uint64_t u;
} Number;

/* How the elements of one tensor are read and written. */
typedef struct Format {
  DType dtype;
  bool narrowed; /* int32 that stands for int64: storing what does not fit is an error */
  bool flushed;  /* subnormal numbers load and store as zeros */
} Format;

/* Evenly spaced elements. */
typedef struct Run {
  char* data;
  int64_t step; /* in bytes */
  Format format;
} Run;

/* The run that starts at element `i`. */
static inline Run run_from(Run run, int64_t i) {
  run.data += i * run.step;
  return run;
}

void load(Run from, int64_t count, Number* to);
/* These convert to any dtype, as aten::copy does. */
void store_floats(Run to, int64_t count, const Number* from, Fault* fault);
void store_integers(Run to, int64_t count, const Number* from, Fault* fault);
/* Stores the kind of Number that `load` would give. */
void store(Run to, int64_t count, const Number* from, Fault* fault);
/* Copies bit for bit, within one dtype. */
void move(Run to, Run from, int64_t count);

#endif
