#include "host.hpp"

#include <opdock/dispatch.hpp>
#include <opdock/log.hpp>

#include <omp.h>

#include <algorithm>
#include <memory>
#include <new>

#include "device/launch.hpp"
#include "pool.hpp"
#include "prepared_cache.hpp"

namespace opdock {
namespace {

/// Stands in for an error that there is no memory to record.
OpdockError no_memory{OPDOCK_OUT_OF_MEMORY, "out of memory"};

/// Something that a call holds until its kernel returns. It starts a pooled block, and scratch
/// memory follows it.
struct alignas(kBlockAlignment) Held {
  Held* next;
  size_t block_bytes;
  PreparedCache::State state;
};

Held* hold(OpdockCall& call, size_t scratch_bytes, PreparedCache::State state) {
  const size_t bytes = sizeof(Held) + scratch_bytes;
  auto* held = new (allocate_block(bytes))
      Held{static_cast<Held*>(call.host_private), bytes, std::move(state)};
  call.host_private = held;
  return held;
}

OpdockStatus make_late_error(const char* op, int32_t code, const char* message) noexcept try {
  return new OpdockError{code, message != nullptr ? message : "the plugin gave no message",
                         op != nullptr ? op : ""};
} catch (const std::exception&) {
  return &no_memory;
}

OpdockStatus make_error(int32_t code, const char* message) noexcept {
  return make_late_error(nullptr, code, message);
}

void log(int32_t level, const char* message) noexcept {
  if (message == nullptr) return;
  log_message(level == OPDOCK_LOG_INFO ? LogLevel::kInfo : LogLevel::kWarning, message);
}

const char* option(OpdockRegistrar* registrar, const char* name) noexcept {
  if (name == nullptr) return nullptr;
  registrar->asked_for.insert(name);
  const auto found = registrar->options.find(name);
  return found == registrar->options.end() ? nullptr : found->second.c_str();
}

void offer_kernel(OpdockRegistrar* registrar, const OpdockKernel* kernel) noexcept {
  if (kernel != nullptr) add_kernel(registrar->backend, *kernel);
}

void define_operators(OpdockRegistrar* registrar, const OpdockSchemas* schemas) noexcept {
  if (schemas != nullptr) registrar->operators.offer(registrar->backend, read_struct(*schemas));
}

void parallel_for(int64_t count, int64_t grain, int32_t max_threads,
                  void (*body)(void*, int64_t, int64_t), void* context) noexcept {
  if (count <= 0) return;
  const int64_t threads = std::min<int64_t>(max_threads > 0 ? max_threads : omp_get_max_threads(),
                                            count / std::max<int64_t>(grain, 1));
  if (threads <= 1 || omp_in_parallel() != 0) {
    body(context, 0, count);
    return;
  }
#pragma omp parallel num_threads(static_cast<int>(threads))
  {
    const int64_t share = count / omp_get_num_threads();
    const int64_t extra = count % omp_get_num_threads();
    const auto start = [&](int64_t thread) { return (thread * share) + std::min(thread, extra); };
    body(context, start(omp_get_thread_num()), start(omp_get_thread_num() + 1));
  }
}

void* scratch(OpdockCall* call, size_t bytes) noexcept try {
  return bytes > SIZE_MAX - sizeof(Held) ? nullptr : hold(*call, bytes, nullptr) + 1;
} catch (const std::exception&) {
  return nullptr;
}

/// Each backend has its own copy of the host's table, whose address tells it from the others.
PreparedCache::Key key_of(const OpdockCall& call, const void* key, size_t key_bytes,
                          const OpdockStorage* source) {
  return {
      call.host, source != nullptr ? source->id : 0, {static_cast<const char*>(key), key_bytes}};
}

/// What comes from a storage that can change serves one call alone.
bool is_lasting(const OpdockStorage* source) {
  return source == nullptr || (source->flags & OPDOCK_STORAGE_CONSTANT) != 0;
}

void* find_prepared(OpdockCall* call, const void* key, size_t key_bytes,
                    const OpdockStorage* source) noexcept try {
  if (!is_lasting(source)) return nullptr;
  PreparedCache::State state =
      PreparedCache::instance().find(key_of(*call, key, key_bytes, source));
  return state ? hold(*call, 0, std::move(state))->state.get() : nullptr;
} catch (const std::exception&) {
  return nullptr;
}

bool keep_prepared(OpdockCall* call, const void* key, size_t key_bytes,
                   const OpdockPrepared* given) noexcept try {
  const OpdockPrepared prepared = read_struct(*given);
  const auto end = [destroy = prepared.destroy, driver = device::running_driver()](void* old) {
    if (destroy == nullptr) return;
    if (driver != nullptr) device::drain(*driver);  // queued work may still use the state
    destroy(old);
  };
  const PreparedCache::State state(prepared.state, end);
  if (is_lasting(prepared.source)) {
    PreparedCache::instance().keep(key_of(*call, key, key_bytes, prepared.source), state);
  }
  hold(*call, 0, state);
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace

const OpdockHost kHostTable{
    .struct_size = sizeof(OpdockHost),
    .abi_min = OPDOCK_ABI_VERSION,
    .abi_max = OPDOCK_ABI_VERSION,
    .error = make_error,
    .log = log,
    .option = option,
    .add_kernel = offer_kernel,
    .parallel_for = parallel_for,
    .scratch = scratch,
    .find_prepared = find_prepared,
    .keep_prepared = keep_prepared,
    .device_scratch = device::scratch_for_kernel,
    .operator_name = device::called_operator,
    .late_error = make_late_error,
    .define_operators = define_operators,
};

Error take_error(OpdockStatus status) {
  const std::unique_ptr<OpdockError> owner(status == &no_memory ? nullptr : status);
  const bool known = status->code >= OPDOCK_INVALID_ARGUMENT && status->code <= OPDOCK_INTERNAL;
  return {known ? static_cast<ErrorCode>(status->code) : ErrorCode::kInternal, status->message};
}

void finish_call(OpdockCall& call, OpdockStatus status) {
  for (auto* held = static_cast<Held*>(std::exchange(call.host_private, nullptr));
       held != nullptr;) {
    Held* next = held->next;
    const size_t bytes = held->block_bytes;
    held->~Held();
    free_block(held, bytes);
    held = next;
  }
  if (status != nullptr) throw take_error(status);
}

}  // namespace opdock
