/* The Opdock plugin ABI, in C11. This header and abi/values.h are its specification.
 *
 * A plugin is a shared library that exports one symbol, opdock_plugin_entry, and links no Opdock
 * library. The host calls the entry, agrees a version, then calls `open` to make a backend, which
 * adds its kernels. <opdock/kernels.h> has the C type and the signature of each operator's kernel.
 *
 * No exception or longjmp may leave a callback. Strings are UTF-8 and end in a zero. Unless a
 * comment says otherwise, a pointer is lent until the function that receives it returns. The host
 * never unmaps a plugin.
 */
#ifndef OPDOCK_ABI_H
#define OPDOCK_ABI_H

#include <opdock/abi/values.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OPDOCK_ABI_VERSION 1

/* Null for success. Otherwise an error from OpdockHost.error, to be returned to the host, which
 * frees it. */
typedef struct OpdockError* OpdockStatus;

enum {
  OPDOCK_INVALID_ARGUMENT = 1,
  OPDOCK_OUT_OF_RANGE = 2, /* a bad index */
  OPDOCK_OUT_OF_MEMORY = 3,
  OPDOCK_UNSUPPORTED = 4,
  OPDOCK_UNAVAILABLE = 5, /* no driver, no hardware, no such file */
  OPDOCK_INTERNAL = 6
};

enum { OPDOCK_LOG_INFO = 0, OPDOCK_LOG_WARNING = 1 };

/* The host's record of a backend while it opens. */
typedef struct OpdockRegistrar OpdockRegistrar;
typedef struct OpdockHost OpdockHost;

/* One call of one kernel. It belongs to the calling thread. */
typedef struct OpdockCall {
  uint32_t struct_size;
  int32_t device; /* which of the backend's devices; 0 for host memory */
  const OpdockHost* host;
  void* state;        /* what `open` stored */
  void* kernel_data;  /* OpdockKernel.data */
  void* stream;       /* where to queue the work; null for host memory, where work is not queued */
  void* host_private; /* not the plugin's to read or write */
} OpdockCall;

/* A kernel fills its outputs, which the host has allocated, and changes no input. It may run on
 * many threads at once. It is not called when every output is empty. An output overlaps no input,
 * except that a pointwise operator's output may be exactly one of its inputs, and that of `scatter`
 * exactly its `self`.
 *
 * A typed kernel has its operator's type from <opdock/kernels.h>, cast to OpdockTypedKernel. A
 * boxed kernel gets the same arguments, outputs last, as an array. */
typedef void (*OpdockTypedKernel)(void);
typedef OpdockStatus (*OpdockBoxedKernel)(OpdockCall* call, const OpdockValue* args, size_t count);

enum {
  /* The kernel takes only contiguous tensors. The host copies others in and out. */
  OPDOCK_KERNEL_CONTIGUOUS = 1U << 0U,
  /* For pointwise arithmetic whose output has a half type: an input whose strides are all 0 may be
   * float32. That is how a number arrives that the half type cannot hold. For other kernels, the
   * host widens the whole call to float32, as it does for a kernel that is boxed, has `accepts`
   * or is OPDOCK_KERNEL_CONTIGUOUS. */
  OPDOCK_KERNEL_WIDE_NUMBERS = 1U << 1U,
  /* On a device: an input that repeats one element may be in host memory, as its `dl.device` says.
   * The kernel reads it before it returns. For other kernels, the host uploads each number. */
  OPDOCK_KERNEL_HOST_NUMBERS = 1U << 2U
};

/* Which kernel this is, as the plugin's build saw it: <opdock/kernels.h> has one for each operator.
 */
typedef struct OpdockSignature {
  uint32_t struct_size;
  const char* op;   /* "aten::add.Tensor" */
  const char* text; /* the C parameters, shown when the hashes differ */
  uint64_t hash;
} OpdockSignature;

typedef struct OpdockKernel {
  uint32_t struct_size;
  uint32_t flags; /* OPDOCK_KERNEL_* */
  const OpdockSignature* signature;
  /* Set one of the two. */
  OpdockTypedKernel typed;
  OpdockBoxedKernel boxed;
  /* The dtypes that the kernel computes in: at least one. The host skips any that it lacks. */
  const DLDataType* dtypes;
  size_t dtype_count;
  /* Optional. False sends the call on to the next backend. It gets the kernel's arguments before
   * any copy for OPDOCK_KERNEL_CONTIGUOUS, reads no tensor's elements, and may run on many threads
   * at once. */
  bool (*accepts)(OpdockCall* call, const OpdockValue* args, size_t count);
  /* Optional. Handed back as OpdockCall.kernel_data. The plugin keeps it valid until `close`. */
  void* data;
} OpdockKernel;

/* The first designated initialisers of an OpdockKernel for a typed kernel, with a check of the
 * function's type: {OPDOCK_TYPED_KERNEL(aten_relu, my_relu), .dtypes = ..., .dtype_count = ...} */
#define OPDOCK_TYPED_KERNEL(op, function)                         \
  .struct_size = sizeof(OpdockKernel), .signature = &opdock_##op, \
  .typed = (OpdockTypedKernel)(1 ? (function) : (opdock_##op##_kernel)0)

/* State that is costly to make and serves many calls, such as a plan for one shape. */
typedef struct OpdockPrepared {
  uint32_t struct_size;
  void* state;
  /* Optional. Called once, on any thread, after all calls and work that use it, before `close`. */
  void (*destroy)(void* state);
  /* Optional. The storage that the state was derived from: they end together. Unless it is
   * constant, the state serves one call. */
  const OpdockStorage* source;
} OpdockPrepared;

/* Calls a typed kernel with the arguments that a boxed one would get. */
typedef OpdockStatus (*OpdockTypedCaller)(OpdockTypedKernel kernel, OpdockCall* call,
                                          const OpdockValue* args);

/* The operators that a plugin defines. opdock_add_plugin(NAME ... SCHEMAS ...) writes this struct,
 * as opdock_NAME_schemas in <NAME/kernels.h>. */
typedef struct OpdockSchemas {
  uint32_t struct_size;
  /* YAML in the language of docs/custom_operators.md, and the names that errors give the files. */
  const char* const* texts;
  const char* const* file_names;
  size_t file_count;
  /* One for each operator that can have a kernel, in the order of the texts. The host keeps the
   * functions, since it cannot make a call of a C type that it was not built with. */
  const OpdockTypedCaller* callers;
  size_t caller_count;
} OpdockSchemas;

/* The host's functions. The table lives as long as the process. */
struct OpdockHost {
  uint32_t struct_size;
  /* The versions that the host speaks. The table starts with these three fields in all of them. */
  uint32_t abi_min;
  uint32_t abi_max;

  /* Any thread. Copies the message, which should name the bad value but not the operator. */
  OpdockStatus (*error)(int32_t code, const char* message);
  /* Any thread. */
  void (*log)(int32_t level, const char* message);

  /* Only inside `open`. The config's value for an option, or null. Ask for every option that the
   * backend knows, in lower case: one that the config sets and nobody asked for is an error. */
  const char* (*option)(OpdockRegistrar* registrar, const char* name);
  /* Only inside `open`. Copies what it needs. The host refuses and reports a kernel whose signature
   * differs from its own, and skips one for an operator that it does not have. */
  void (*add_kernel)(OpdockRegistrar* registrar, const OpdockKernel* kernel);

  /* Any thread. Calls `body` on disjoint ranges that cover [0, count), on at most `max_threads`
   * threads (0 for the host's choice), and returns when all are done. It uses no more threads than
   * count / grain. Inside a body it runs on the calling thread alone. */
  void (*parallel_for)(int64_t count, int64_t grain, int32_t max_threads,
                       void (*body)(void* context, int64_t begin, int64_t end), void* context);

  /* The functions below are for the thread that runs `call`. What they return stays valid until
   * the kernel returns. */

  /* Uninitialised memory, aligned to 64 bytes. Null if there is not enough. */
  void* (*scratch)(OpdockCall* call, size_t bytes);
  /* The state that this backend kept under these key bytes and this source, which may be null, or
   * else null. The cache is bounded, so any entry may be gone. Calls on other threads may be using
   * the same state. */
  void* (*find_prepared)(OpdockCall* call, const void* key, size_t key_bytes,
                         const OpdockStorage* source);
  /* Hands the state to the cache, even on failure. False if memory ran out: it is then destroyed.
   */
  bool (*keep_prepared)(OpdockCall* call, const void* key, size_t key_bytes,
                        const OpdockPrepared* prepared);

  /* For the kernels of a backend that has abi/device.h. */

  /* Like `scratch`, but the handle of a buffer on the call's device. It lasts until the work that
   * the kernel queues is done. */
  void* (*device_scratch)(OpdockCall* call, uint64_t bytes);
  /* The operator that the user called, for `late_error`. It lives as long as the process. */
  const char* (*operator_name)(OpdockCall* call);
  /* Any thread. Like `error`, for queued work that fails after its kernel has returned. */
  OpdockStatus (*late_error)(const char* operator_name, int32_t code, const char* message);

  /* Only inside `open`, at most once, and before the kernels of these operators are added. Copies
   * what it needs. If a schema is wrong or a name is taken, the load fails once `open` returns. */
  void (*define_operators)(OpdockRegistrar* registrar, const OpdockSchemas* schemas);
};

/* A plugin's description. It lives as long as the process. */
typedef struct OpdockPlugin {
  uint32_t struct_size;
  /* The version that the plugin will speak. If the host's range holds none that it knows, this is
   * the nearest, and the host reads no further. These two fields come first in every version. */
  uint32_t abi_version;
  const char* name;        /* letters, digits, '_' and '-'; the same as in the manifest */
  const char* description; /* optional, one line */

  /* Makes a backend: reads its options, adds its kernels and stores its state. It may be called
   * again while others are open, but never on two threads at once. After an error the host keeps
   * nothing, and does not call `close`. */
  OpdockStatus (*open)(const OpdockHost* host, OpdockRegistrar* registrar, void** state);
  /* Optional. Ends a backend. No call is running, and none follows. A process may end without it.
   */
  void (*close)(void* state);
  /* Optional. Any thread. The function table of an extension with this versioned name, such as
   * "opdock.device/1", or null. It lives until `close`. */
  const void* (*extension)(void* state, const char* name);
} OpdockPlugin;

/* The one exported symbol. It may be called more than once, and should do no more than choose a
 * version: work that can fail belongs in `open`. */
__attribute__((visibility("default"))) const OpdockPlugin* opdock_plugin_entry(
    const OpdockHost* host);

#ifdef __cplusplus
}
#endif

#endif
