#include "launch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct Job {
  Task task;
  Work work;
  bool doomed;
  Attributes attributes;
  View views[kMaxOperands];
  Number numbers[kMaxOperands]; /* the element of each operand that came from host memory */
} Job;

static void run_job(Task* task, Fault* fault) {
  const Job* job = (Job*)task;
  if (job->doomed) {
    fail(fault, OPDOCK_INTERNAL, "the kernel failed, as fail_kernel asks");
  } else {
    job->work(job->views, &job->attributes, fault);
  }
}

bool has_dtype(const Options* options, DType dtype) {
  if (dtype == kInt64) return !options->int64_as_int32;
  if (dtype == kFloat64) return options->float64;
  return dtype != kDTypeCount;
}

/* Fills in all of `view` but its data. */
static bool describe(const Options* options, const OpdockTensor* tensor, View* view, Fault* fault) {
  const DLTensor* dl = &tensor->dl;
  const DType dtype = dtype_of(dl->dtype);
  if (!has_dtype(options, dtype)) {
    return fail(fault, OPDOCK_UNSUPPORTED, "the device has no dtype of DLPack code %d with %d bits",
                dl->dtype.code, dl->dtype.bits);
  }
  const int64_t max_rank = options->max_rank != 0 ? options->max_rank : OPDOCK_MAX_RANK;
  if (dl->ndim > max_rank) {
    return fail(fault, OPDOCK_UNSUPPORTED,
                "a tensor has %d dimensions, over the device's limit of %" PRId64, dl->ndim,
                max_rank);
  }
  *view = (View){.format = {dtype, (tensor->flags & OPDOCK_TENSOR_NARROWED) != 0, false},
                 .rank = dl->ndim == 0 ? 1 : dl->ndim,
                 .sizes = {1}};
  for (int d = 0; d < dl->ndim; ++d) {
    view->sizes[d] = dl->shape[d];
    view->steps[d] = dl->shape[d] > 1 && tensor->numel > 0 ? dl->strides[d] * size_of(dtype) : 0;
  }
  return true;
}

/* The bytes from the start of the first element to the end of the last. */
static uint64_t span_of(const View* view) {
  uint64_t span = size_of(view->format.dtype);
  for (int d = 0; d < view->rank; ++d) {
    if (view->steps[d] < 0) return UINT64_MAX;
    span += (uint64_t)(view->sizes[d] - 1) * view->steps[d];
  }
  return span;
}

static bool check_layout(const Options* options, const View* view, uint64_t offset, Fault* fault) {
  if (options->contiguous && !is_contiguous(view)) {
    return fail(fault, OPDOCK_UNSUPPORTED, "a tensor is not contiguous, as the device needs");
  }
  const int64_t element = size_of(view->format.dtype);
  const int64_t alignment = options->alignment > element ? options->alignment : element;
  if (offset % alignment != 0) {
    return fail(fault, OPDOCK_UNSUPPORTED,
                "a tensor starts at byte %" PRIu64 ", and the device needs a multiple of %" PRId64,
                offset, alignment);
  }
  return true;
}

/* Makes `tensor` operand `i` of the job. This is the bounds check of every access but those that
 * depend on an index. */
static bool bind(const OpdockCall* call, const OpdockTensor* tensor, Job* job, int i,
                 Fault* fault) {
  Sim* sim = call->state;
  const DLTensor* dl = &tensor->dl;
  View* view = &job->views[i];
  if (!describe(&sim->options, tensor, view, fault)) return false;
  if (count_elements(view) == 0) {
    view->data = (char*)&job->numbers[i];
    return true;
  }

  const uint64_t span = span_of(view);
  if (dl->device.device_type == kDLCPU) {
    if (!sim->options.host_numbers || span != (uint64_t)size_of(view->format.dtype)) {
      return fail(fault, OPDOCK_INVALID_ARGUMENT, "a tensor is in host memory");
    }
    view->data = memcpy(&job->numbers[i], opdock_host_data(tensor), span);
    return true;
  }

  if (!check_layout(&sim->options, view, dl->byte_offset, fault)) return false;
  Buffer* buffer = hold_buffer(sim, call->device, dl->data, dl->byte_offset, span, fault);
  if (buffer == NULL) return false;
  job->task.buffers[i] = buffer;
  view->data = buffer->data + dl->byte_offset;
  return true;
}

OpdockStatus launch(OpdockCall* call, const Launch* request) {
  Sim* sim = call->state;
  Job* job = malloc(sizeof *job);
  if (job == NULL) return sim->host->error(OPDOCK_OUT_OF_MEMORY, "there is no room to queue work");
  /* If the work fails, the host will be elsewhere. The name says which call was at fault. */
  job->task = (Task){.run = run_job, .operator_name = sim->host->operator_name(call)};
  job->work = request->work;
  job->doomed = is_turn(&sim->kernels, sim->options.fail_kernel);
  job->attributes = request->attributes;

  Fault fault = {0};
  const bool flushes = request->arithmetic && sim->options.flush_to_zero;
  for (int i = 0; i < kMaxOperands && request->tensors[i] != NULL; ++i) {
    if (!bind(call, request->tensors[i], job, i, &fault)) break;
    Format* format = &job->views[i].format;
    format->flushed = flushes && is_floating(format->dtype);
  }
  return submit(sim, call->device, call->stream, &job->task, &fault);
}
