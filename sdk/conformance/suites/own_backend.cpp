#include "suites/own_backend.hpp"

#include <opdock/fail.hpp>

#include <deque>

namespace opdock::conformance {
namespace {

/// A plugin may keep a table's address for as long as the process lives.
OpdockHost& lasting_copy(const OpdockHost& host) {
  struct Padded {
    OpdockHost host;
    std::byte room[OwnBackend::kRoom];
  };
  static auto* const tables = new std::deque<Padded>;
  return tables->emplace_back(Padded{host, {}}).host;
}

}  // namespace

const OpdockHost& OwnBackend::core_host(const Target& target) {
  return *target.reference().backends().front()->kernels.begin()->second.call.host;
}

OwnBackend::OwnBackend(const Target& target, Edit edit) : target_(target) {
  OpdockHost& host = lasting_copy(core_host(target));
  host.option = [](OpdockRegistrar* registrar, const char* name) -> const char* {
    const auto& settings = reinterpret_cast<OwnBackend*>(registrar)->target_.settings();
    const auto found = settings.find(name);
    return found == settings.end() ? nullptr : found->second.c_str();
  };
  host.add_kernel = [](OpdockRegistrar* registrar, const OpdockKernel* kernel) {
    const OpdockSignature* signature = at_our_size(*kernel).signature;
    if (signature == nullptr || signature->op == nullptr) return;
    reinterpret_cast<OwnBackend*>(registrar)->kernels_.insert(signature->op);
  };
  host.define_operators = [](OpdockRegistrar* /*registrar*/, const OpdockSchemas* /*schemas*/) {};
  if (edit != nullptr) edit(host);

  const OpdockPlugin* offered = entry_of(target.backend())(&host);
  if (offered == nullptr) fail(ErrorCode::kUnsupported, "the entry gave null");
  plugin_ = at_our_size(*offered);
  check_status(plugin_.open(&host, reinterpret_cast<OpdockRegistrar*>(this), &state_), "open");
  if (target.device().is_host()) return;
  // A backend may count on being asked.
  const DeviceTable first = device(0);
  const OpdockDevices& table = first.functions();
  for (int32_t i = 0; edit == nullptr && table.describe != nullptr && i < table.count; ++i) {
    OpdockDeviceInfo info{};
    info.struct_size = sizeof info;
    table.describe(state_, i, &info);
  }
}

OwnBackend::~OwnBackend() {
  if (plugin_.close != nullptr) plugin_.close(state_);
}

}  // namespace opdock::conformance
