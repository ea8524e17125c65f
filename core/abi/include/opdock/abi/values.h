/* The values that cross between the host and a kernel.
 *
 * A struct that is passed by pointer starts with its size and only grows at the end: check a later
 * field with OPDOCK_HAS before reading it. The four that are passed by value (OpdockScalar,
 * OpdockInts, OpdockTensors, OpdockValue) never change.
 */
#ifndef OPDOCK_ABI_VALUES_H
#define OPDOCK_ABI_VALUES_H

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the other side's `*pointer`, a `Type`, is large enough to hold `field`. */
#define OPDOCK_HAS(Type, pointer, field) \
  ((pointer)->struct_size >= offsetof(Type, field) + sizeof(((Type*)0)->field))

/* No tensor has more dimensions. */
#define OPDOCK_MAX_RANK 16

enum {
  /* The contents never change, so a kernel may keep what it derives from them, such as packed
   * weights. Borrowed memory is constant only if its owner has promised so. */
  OPDOCK_STORAGE_CONSTANT = 1U << 0U
};

/* The memory that a tensor and its views share. */
typedef struct OpdockStorage {
  uint32_t struct_size;
  uint32_t flags;   /* OPDOCK_STORAGE_*; ignore other bits */
  uint64_t id;      /* never used again in this process; 0 for a number made for one call */
  uint64_t version; /* grows with each operator that writes to the storage */
  uint64_t bytes;   /* counted from DLTensor.data */
} OpdockStorage;

enum {
  /* Row-major with no gaps. The stride of a dimension of size 1 may be anything. */
  OPDOCK_TENSOR_CONTIGUOUS = 1U << 0U,
  /* An int32 tensor that stands for an int64 one: see OPDOCK_DEVICE_INT64_AS_INT32. In an output,
   * a value that does not fit is an OPDOCK_OUT_OF_RANGE error, where int32 would wrap. */
  OPDOCK_TENSOR_NARROWED = 1U << 1U
};

/* A tensor, lent to a kernel until it returns.
 *
 * `dl.data` is the start of the storage and `dl.byte_offset` leads to the first element, which is
 * aligned for its dtype and no more. `dl.strides` is never null, counts elements and is never
 * negative. An input may have strides of 0 and may be empty. No two elements of an output share an
 * address. A bool is one byte, 0 or 1. */
typedef struct OpdockTensor {
  uint32_t struct_size;
  uint32_t flags; /* OPDOCK_TENSOR_*; ignore other bits */
  DLTensor dl;
  int64_t numel;
  const OpdockStorage* storage;
} OpdockTensor;

enum {
  OPDOCK_NONE = 0,
  OPDOCK_BOOL = 1,
  OPDOCK_INT = 2,
  OPDOCK_FLOAT = 3,
  OPDOCK_INTS = 4,
  OPDOCK_TENSOR = 5,
  OPDOCK_TENSORS = 6
};

/* A number at full width, or none where the operator makes it optional. */
typedef struct OpdockScalar {
  int64_t kind; /* OPDOCK_NONE, OPDOCK_BOOL, OPDOCK_INT or OPDOCK_FLOAT */
  union {
    int64_t i; /* a bool too, as 0 or 1 */
    double f;
  } as;
} OpdockScalar;

typedef struct OpdockInts {
  const int64_t* data;
  int64_t size;
} OpdockInts;

/* An entry is null where the list holds None. */
typedef struct OpdockTensors {
  const OpdockTensor* const* data;
  int64_t size;
} OpdockTensors;

/* One argument of a boxed kernel. An absent tensor or number is OPDOCK_NONE. */
typedef struct OpdockValue {
  int64_t kind;
  union {
    int64_t i; /* a bool too, as 0 or 1 */
    double f;
    OpdockInts ints;
    const OpdockTensor* tensor;
    OpdockTensors tensors;
  } as;
} OpdockValue;

/* The first element of a tensor in host memory. */
static inline void* opdock_host_data(const OpdockTensor* tensor) {
  return (char*)tensor->dl.data + tensor->dl.byte_offset;
}

#endif
