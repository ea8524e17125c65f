/* Streams and events. Each stream is a thread that takes tasks from a queue. */
#ifndef SIM_STREAMS_H
#define SIM_STREAMS_H

#include "memory.h"

enum { kMaxOperands = 4 };

/* A piece of queued work. It is the first member of a larger struct that holds its arguments. */
typedef struct Task {
  void (*run)(struct Task* task, Fault* fault);
  const char* operator_name;     /* null unless a kernel queued it */
  Buffer* buffers[kMaxOperands]; /* held until it has run; any may be null */
  struct Task* next;
} Task;

/* Queues a task that came from malloc, and frees it later. With no streams, it runs the task at
 * once. If `fault` holds an error already, it only frees the task and returns that. */
OpdockStatus submit(Sim* sim, int32_t device, void* stream, Task* task, Fault* fault);

OpdockStatus create_stream(void* state, int32_t device, void** stream);
void destroy_stream(void* state, void* stream);
OpdockStatus synchronize_stream(void* state, void* stream);

OpdockStatus record_event(void* state, void* stream, void** event);
void destroy_event(void* state, void* event);
OpdockStatus wait_event(void* state, void* stream, void* event);
OpdockStatus query_event(void* state, void* event, bool* done);
OpdockStatus synchronize_event(void* state, void* event);

#endif
