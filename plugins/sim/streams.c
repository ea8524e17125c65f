#include "streams.h"

#include <stdlib.h>
#include <time.h>

typedef struct Stream {
  Sim* sim;
  int32_t device;
  pthread_t worker;
  pthread_cond_t wake;
  Task* first;
  Task* last;
  /* Counts of tasks. All that are queued are allowed to run, unless the device is lazy. */
  uint64_t queued;
  uint64_t allowed;
  uint64_t done;
  uint64_t awaited; /* the nearest count that someone waits for */
  Fault fault;      /* the first since the last synchronisation */
  bool closing;
  int holders; /* the host, and each event */
} Stream;

/* It is done when its stream has done `count` tasks. */
typedef struct Event {
  Stream* stream;
  uint64_t count;
} Event;

/* The four functions below run under the lock. */

static void allow(Stream* stream, uint64_t count) {
  if (count <= stream->allowed) return;
  stream->allowed = count;
  pthread_cond_signal(&stream->wake);
}

static void await(Stream* stream, uint64_t count) {
  allow(stream, count);
  while (stream->done < count) {
    if (stream->awaited <= stream->done || count < stream->awaited) stream->awaited = count;
    pthread_cond_wait(&stream->sim->progress, &stream->sim->lock);
  }
}

static void enqueue(Stream* stream, Task* task) {
  task->next = NULL;
  *(stream->first == NULL ? &stream->first : &stream->last->next) = task;
  stream->last = task;
  ++stream->queued;
  if (!stream->sim->options.lazy) allow(stream, stream->queued);
}

static void drop_stream(Stream* stream) {
  if (--stream->holders > 0) return;
  pthread_cond_destroy(&stream->wake);
  free(stream);
}

static void discard(Task* task) {
  for (int i = 0; i < kMaxOperands; ++i) drop_buffer(task->buffers[i]);
  free(task);
}

static void perform(const Sim* sim, Task* task, Fault* fault) {
  const int64_t delay = sim->options.delay_us;
  if (delay > 0) nanosleep(&(struct timespec){delay / 1000000, delay % 1000000 * 1000}, NULL);
  task->run(task, fault);
  for (int i = 0; i < kMaxOperands; ++i) {
    if (task->buffers[i] != NULL && task->buffers[i]->freed) {
      fail(fault, OPDOCK_INTERNAL, "a buffer was freed before the work on it was done");
    }
  }
  discard(task);
}

static void* work(void* erased) {
  Stream* stream = erased;
  Sim* sim = stream->sim;
  pthread_mutex_lock(&sim->lock);
  while (!stream->closing) {
    if (stream->done == stream->allowed) {
      pthread_cond_wait(&stream->wake, &sim->lock);
      continue;
    }
    Task* task = stream->first;
    stream->first = task->next;
    pthread_mutex_unlock(&sim->lock);
    Fault fault = {.operator_name = task->operator_name};
    perform(sim, task, &fault);
    pthread_mutex_lock(&sim->lock);
    if (fault.code != 0 && stream->fault.code == 0) stream->fault = fault;
    if (++stream->done == stream->awaited) pthread_cond_broadcast(&sim->progress);
  }
  pthread_mutex_unlock(&sim->lock);
  return NULL;
}

OpdockStatus submit(Sim* sim, int32_t device, void* stream, Task* task, Fault* fault) {
  Stream* queue = stream;
  if (sim->options.streams && (queue == NULL || queue->sim != sim || queue->device != device)) {
    fail(fault, OPDOCK_INVALID_ARGUMENT, "the stream is not one of device %d", device);
  }
  if (fault->code != 0) {
    discard(task);
  } else if (!sim->options.streams) {
    perform(sim, task, fault);
  } else {
    pthread_mutex_lock(&sim->lock);
    enqueue(queue, task);
    pthread_mutex_unlock(&sim->lock);
  }
  return status_of(sim->host, fault);
}

OpdockStatus create_stream(void* state, int32_t device, void** stream) {
  Sim* sim = state;
  Stream* made = malloc(sizeof *made);
  if (made == NULL) return sim->host->error(OPDOCK_OUT_OF_MEMORY, "there is no room for a stream");
  *made = (Stream){.sim = sim, .device = device, .holders = 1};
  pthread_cond_init(&made->wake, NULL);
  if (pthread_create(&made->worker, NULL, work, made) != 0) {
    drop_stream(made);
    return sim->host->error(OPDOCK_UNAVAILABLE, "the thread of a new stream cannot start");
  }
  *stream = made;
  return NULL;
}

void destroy_stream(void* state, void* stream) {
  Sim* sim = state;
  Stream* queue = stream;
  pthread_mutex_lock(&sim->lock);
  await(queue, queue->queued);
  queue->closing = true;
  pthread_cond_signal(&queue->wake);
  pthread_mutex_unlock(&sim->lock);
  pthread_join(queue->worker, NULL);
  pthread_mutex_lock(&sim->lock);
  drop_stream(queue);
  pthread_mutex_unlock(&sim->lock);
}

OpdockStatus synchronize_stream(void* state, void* stream) {
  Sim* sim = state;
  Stream* queue = stream;
  pthread_mutex_lock(&sim->lock);
  await(queue, queue->queued);
  const Fault fault = queue->fault;
  queue->fault.code = 0;
  pthread_mutex_unlock(&sim->lock);
  return status_of(sim->host, &fault);
}

OpdockStatus record_event(void* state, void* stream, void** event) {
  Sim* sim = state;
  Stream* queue = stream;
  Event* made = malloc(sizeof *made);
  if (made == NULL) return sim->host->error(OPDOCK_OUT_OF_MEMORY, "there is no room for an event");
  pthread_mutex_lock(&sim->lock);
  *made = (Event){queue, queue->queued};
  ++queue->holders;
  pthread_mutex_unlock(&sim->lock);
  *event = made;
  return NULL;
}

void destroy_event(void* state, void* event) {
  Sim* sim = state;
  pthread_mutex_lock(&sim->lock);
  drop_stream(((Event*)event)->stream);
  pthread_mutex_unlock(&sim->lock);
  free(event);
}

/* It has its own copy of the event, which the host may destroy at once. */
typedef struct Wait {
  Task task;
  Event event;
} Wait;

static void run_wait(Task* task, Fault* fault) {
  (void)fault;
  const Event event = ((Wait*)task)->event;
  Sim* sim = event.stream->sim;
  pthread_mutex_lock(&sim->lock);
  await(event.stream, event.count);
  drop_stream(event.stream);
  pthread_mutex_unlock(&sim->lock);
}

OpdockStatus wait_event(void* state, void* stream, void* event) {
  Sim* sim = state;
  Wait* wait = malloc(sizeof *wait);
  if (wait == NULL) return sim->host->error(OPDOCK_OUT_OF_MEMORY, "there is no room for a wait");
  *wait = (Wait){{.run = run_wait}, *(Event*)event};
  pthread_mutex_lock(&sim->lock);
  ++wait->event.stream->holders;
  enqueue(stream, &wait->task);
  pthread_mutex_unlock(&sim->lock);
  return NULL;
}

OpdockStatus query_event(void* state, void* event, bool* done) {
  Sim* sim = state;
  const Event* point = event;
  pthread_mutex_lock(&sim->lock);
  *done = point->stream->done >= point->count;
  /* A loop that polls must end on a lazy device too. */
  allow(point->stream, point->count);
  pthread_mutex_unlock(&sim->lock);
  return NULL;
}

OpdockStatus synchronize_event(void* state, void* event) {
  Sim* sim = state;
  const Event* point = event;
  pthread_mutex_lock(&sim->lock);
  await(point->stream, point->count);
  pthread_mutex_unlock(&sim->lock);
  return NULL;
}
