#include "suites/device_table.hpp"

#include <opdock/dispatch.hpp>
#include <opdock/fail.hpp>

#include <dlfcn.h>

namespace opdock::conformance {
namespace {

OpdockDevices table_of(const OpdockPlugin& plugin, void* state) {
  const auto extension = at_our_size(plugin).extension;
  const void* table = extension != nullptr ? extension(state, OPDOCK_DEVICE_EXTENSION) : nullptr;
  if (table == nullptr) fail("`extension` gave no table for " OPDOCK_DEVICE_EXTENSION);
  return at_our_size(*static_cast<const OpdockDevices*>(table));
}

}  // namespace

decltype(&opdock_plugin_entry) entry_of(const Backend& backend) {
  void* library = dlopen(backend.library.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
  if (library == nullptr) fail(ErrorCode::kInternal, "{} is not loaded", backend.library.string());
  return reinterpret_cast<decltype(&opdock_plugin_entry)>(dlsym(library, "opdock_plugin_entry"));
}

void check_status(OpdockStatus status, std::string_view function) try {
  OpdockCall holds_nothing{};
  finish_call(holds_nothing, status);
} catch (const Error& error) {
  fail(error.code(), "`{}` failed: {}", function, error.what());
}

DeviceTable::DeviceTable(const OpdockPlugin& plugin, void* state, int32_t index)
    : table_(table_of(plugin, state)), state_(state), index_(index) {}

DeviceTable::Owned DeviceTable::allocate(uint64_t bytes) const {
  void* handle = nullptr;
  check_status(table_.allocate(state_, index_, bytes, &handle), "allocate");
  if (handle == nullptr) fail("`allocate` gave no error and a null handle for {} bytes", bytes);
  return {handle, [this](void* old) { table_.free(state_, index_, old); }};
}

DeviceTable::Owned DeviceTable::make_stream() const {
  if (!has_streams()) return nullptr;
  void* stream = nullptr;
  check_status(table_.create_stream(state_, index_, &stream), "create_stream");
  return {stream, [this](void* old) {
            try {
              check_status(table_.synchronize_stream(state_, old), "synchronize_stream");
            } catch (const Error&) {  // NOLINT(bugprone-empty-catch): an earlier one is on its way
            }
            table_.destroy_stream(state_, old);
          }};
}

DeviceTable::Owned DeviceTable::record(const Owned& stream) const {
  void* event = nullptr;
  check_status(table_.record_event(state_, stream.get(), &event), "record_event");
  return {event, [this](void* old) { table_.destroy_event(state_, old); }};
}

void DeviceTable::upload(const Owned& stream, void* handle, uint64_t offset,
                         std::span<const std::byte> from) const {
  check_status(
      table_.upload(state_, index_, stream.get(), handle, offset, from.data(), from.size()),
      "upload");
}

void DeviceTable::download(const Owned& stream, void* handle, uint64_t offset,
                           std::span<std::byte> to) const {
  check_status(table_.download(state_, index_, stream.get(), handle, offset, to.data(), to.size()),
               "download");
}

void DeviceTable::synchronize(const Owned& stream) const {
  if (!has_streams()) return;
  check_status(table_.synchronize_stream(state_, stream.get()), "synchronize_stream");
}

}  // namespace opdock::conformance
