/* The primitives, by family. Each file has its kernels, their work, and a function that adds them
 * to a backend. */
#ifndef SIM_FAMILIES_H
#define SIM_FAMILIES_H

#include <opdock/kernels.h>

#include "launch.h"

/* Sets of dtypes, with a bit for each. */
enum {
  kBools = 1 << kBool,
  kIntegers = 1 << kUInt8 | 1 << kInt8 | 1 << kInt16 | 1 << kInt32 | 1 << kInt64,
  kFloats = 1 << kFloat16 | 1 << kBFloat16 | 1 << kFloat32 | 1 << kFloat64,
  kNumbers = kIntegers | kFloats,
  kAll = kBools | kNumbers
};

/* A backend while it opens. */
typedef struct Registry {
  const Sim* sim;
  OpdockRegistrar* registrar;
  const char* without; /* the option: names of operators, with commas between them */
  int left_out;
} Registry;

/* Starts an OpdockKernel. It has no function if a selective build leaves the operator out. */
#define KERNEL(op, function) OPDOCK_TYPED_KERNEL(op, opdock_##op##_built ? (function) : NULL)

/* Adds a kernel for those of `dtypes` that the device has. */
void add_kernel(Registry* registry, unsigned dtypes, OpdockKernel kernel);

void add_copies(Registry* registry);
void add_indexing(Registry* registry);
void add_matmul(Registry* registry);
void add_pointwise(Registry* registry);
void add_random(Registry* registry);
void add_reductions(Registry* registry);
void add_sorting(Registry* registry);

/* The work of aten::copy, which other kernels use too. */
void convert(const View* from, const View* to, Fault* fault);

#endif
