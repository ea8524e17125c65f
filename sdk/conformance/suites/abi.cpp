// Loading and opening, with the kit in the place of an older, a newer or an unusual host.
#include <opdock/fail.hpp>

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <cctype>
#include <fstream>

#include "run/float_state.hpp"
#include "suites/families.hpp"
#include "suites/linkage.hpp"
#include "suites/own_backend.hpp"

namespace opdock::conformance {
namespace {

bool description(const Target& target) {
  const auto entry = entry_of(target.backend());
  const OpdockPlugin* first = entry(&OwnBackend::core_host(target));
  const OpdockPlugin plugin = at_our_size(*first);
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  const std::string_view name = plugin.name;
  if (name.empty() || !std::ranges::all_of(name, is_plain)) {
    fail("the plugin's name is {:?}; use only letters, digits, '_' and '-'", name);
  }
  if (target.backend().description.find('\n') != std::string::npos) {
    fail("the plugin's description has more than one line; shorten it");
  }
  const OpdockPlugin* second = entry(&OwnBackend::core_host(target));
  if (second == nullptr || second->abi_version != plugin.abi_version || name != second->name) {
    fail("a second call of the entry gave another answer; it may be called any number of times");
  }
  return true;
}

bool kernels(const Target& target) {
  const std::vector<std::string>& refused = target.backend().refused;
  if (!refused.empty()) fail("{}", fmt::join(refused, "; "));
  return true;
}

bool exports(const Target& target) {
  Linkage linkage = Linkage::read(target.backend().library);
  if (linkage.exported.empty()) return false;
  for (const char* own :
       {"opdock_plugin_entry", "_init", "_fini", "_edata", "_end", "__bss_start"}) {
    std::erase(linkage.exported, own);
  }
  if (!linkage.exported.empty()) {
    fail(
        "the library exports {} and {} more besides its entry, which other libraries' may clash "
        "with; build it with opdock_add_plugin, or with a version script",
        linkage.exported.front(), linkage.exported.size() - 1);
  }
  for (const std::string& library : linkage.needed) {
    if (library.starts_with("libopdock_")) {
      fail("the library needs {}; a plugin links no Opdock library", library);
    }
  }
  return true;
}

bool unknown_extensions(const Target& target) {
  const OwnBackend own(target);
  if (own.plugin().extension == nullptr) return false;
  for (const char* name :
       {"", "opdock.device", "opdock.device/", "opdock.device/1000", "unknown.device/1"}) {
    if (own.plugin().extension(own.state(), name) != nullptr) {
      fail("`extension` gave a table for \"{}\"; compare the whole name, and else give null", name);
    }
  }
  return true;
}

void require_same_kernels(const OwnBackend& usual, const OwnBackend& other, std::string_view when) {
  if (usual.kernels() == other.kernels()) return;
  fail("`open` added {} kernels, and {} {}", usual.kernels().size(), other.kernels().size(), when);
}

bool newer_host(const Target& target) try {
  const OwnBackend newer(target, [](OpdockHost& host) {
    host.struct_size += OwnBackend::kRoom;
    host.abi_max += 3;
  });
  if (newer.plugin().abi_version < target.backend().abi_version ||
      newer.plugin().abi_version > OwnBackend::core_host(target).abi_max + 3) {
    fail("the plugin chose ABI {}", newer.plugin().abi_version);
  }
  require_same_kernels(OwnBackend(target), newer, "for this host");
  return true;
} catch (const Error& error) {
  fail("with a host whose table is larger, and that speaks later versions too, {}", error.what());
}

/// The plugin may refuse such a host, but must not call what its table lacks.
bool older_host(const Target& target) {
  static bool strayed;
  strayed = false;
  try {
    const OwnBackend older(target, [](OpdockHost& host) {
      host.struct_size = offsetof(OpdockHost, define_operators);
      host.define_operators = [](OpdockRegistrar*, const OpdockSchemas*) { strayed = true; };
    });
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kInternal) throw;
  }
  if (strayed) {
    fail("`open` called `define_operators` past the end of the host's table; check OPDOCK_HAS");
  }
  return true;
}

bool reopening(const Target& target) {
  const OwnBackend first(target);
  for (int i = 0; i < 2; ++i) require_same_kernels(first, OwnBackend(target), "when called again");
  return true;
}

/// The core undoes what a library does as it loads, on the thread that loads it. So this loads a
/// copy, which the loader takes for another library.
bool float_state(const Target& target) {
  {
    const OwnBackend own(target);
  }
  if (const std::string_view change = repair_float_state(); !change.empty()) {
    fail("`open` or `close` {}; restore the floating-point environment", change);
  }
  // It stays open, so that its path never names another copy.
  const int file = memfd_create("plugin", MFD_CLOEXEC);
  const std::string path = fmt::format("/proc/self/fd/{}", file);
  const bool copied =
      file >= 0 && std::ofstream(path, std::ios::binary)
                       << std::ifstream(target.backend().library, std::ios::binary).rdbuf();
  if (!copied || dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) return false;
  if (const std::string_view change = repair_float_state(); !change.empty()) {
    fail("loading the library {}; link it without -Ofast and -ffast-math", change);
  }
  return true;
}

/// `describe` must stop at the end of an older host's struct, and leave a newer one's end alone.
bool info_sizes(const Target& target) {
  if (target.device().is_host()) return false;
  for (const size_t size : {offsetof(OpdockDeviceInfo, max_rank), sizeof(OpdockDeviceInfo) + 64}) {
    const OwnBackend own(target, [](OpdockHost& /*host*/) {});
    const DeviceTable device = own.device(target.device().index);
    if (device.functions().describe == nullptr) return false;
    struct {
      OpdockDeviceInfo info;
      std::byte later[64];
    } padded{};
    const auto beyond =
        std::as_writable_bytes(std::span(&padded, 1)).subspan(std::min(size, sizeof padded.info));
    const std::byte mark{size < sizeof padded.info ? uint8_t{0xF5} : uint8_t{0}};
    std::ranges::fill(beyond, mark);
    padded.info.struct_size = static_cast<uint32_t>(size);
    device.functions().describe(own.state(), device.index(), &padded.info);
    if (std::ranges::count(beyond, mark) != std::ssize(beyond)) {
      fail("`describe` wrote past the fields that a struct_size of {} holds; check OPDOCK_HAS",
           size);
    }
    if (padded.info.max_buffer_bytes != target.limits().max_buffer_bytes) {
      fail("`describe` gave other limits for a struct_size of {}; fill in all that fits", size);
    }
  }
  return true;
}

}  // namespace

void add_abi_cases(std::vector<SuiteCase>& cases) {
  const std::pair<const char*, bool (*)(const Target&)> all[] = {
      {"abi/description", description}, {"abi/kernels", kernels},
      {"abi/exports", exports},         {"abi/unknown-extensions", unknown_extensions},
      {"abi/newer-host", newer_host},   {"abi/older-host", older_host},
      {"abi/info-sizes", info_sizes},   {"abi/reopening", reopening},
      {"abi/float-state", float_state}};
  for (const auto& [id, check] : all) {
    cases.push_back({id, [run = check](const Target& target, uint64_t /*seed*/) {
                       return Outcome{run(target) ? Verdict::kNative : Verdict::kNoCase};
                     }});
  }
}

}  // namespace opdock::conformance
