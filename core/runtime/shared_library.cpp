#include "shared_library.hpp"

#include <opdock/fail.hpp>

#include <elf.h>
#include <link.h>
#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>

#include <cfenv>
#include <cstring>
#include <fstream>

namespace opdock {
namespace {

namespace fs = std::filesystem;

constexpr const char* kEntryName = "opdock_plugin_entry";

/// The dynamic loader maps a file that was cut short without a check, and then dies of SIGBUS.
void check_whole(const fs::path& library) {
  std::ifstream file(library, std::ios::binary);
  ElfW(Ehdr) header{};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  if (file.is_open() && std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    fail("{} is not a shared library; name a plugin's library or its manifest", library.string());
  }
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  const uintmax_t size = fs::file_size(library);
  ElfW(Phdr) segment{};
  for (int i = 0; i < header.e_phnum && header.e_phentsize == sizeof segment; ++i) {
    if (!file.read(reinterpret_cast<char*>(&segment), sizeof segment) ||
        segment.p_offset + segment.p_filesz > size) {
      fail("{} is cut short; copy or build it again", library.string());
    }
  }
}

/// A library built with -Ofast switches on flush-to-zero as it loads.
class KeepFloatEnvironment {
 public:
  KeepFloatEnvironment() { std::fegetenv(&saved_); }
  KeepFloatEnvironment(const KeepFloatEnvironment&) = delete;
  KeepFloatEnvironment& operator=(const KeepFloatEnvironment&) = delete;
  ~KeepFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace

decltype(&opdock_plugin_entry) load_entry(const fs::path& library) {
  namespace dll = boost::dll;
  std::error_code error;
  if (fs::is_directory(library, error)) {
    fail("{} is a folder; name the library or the manifest in it, or add it to plugin_paths",
         library.string());
  }
  if (!fs::is_regular_file(library, error)) {
    fail(ErrorCode::kUnavailable, "there is no library file {}; build it or correct the path",
         library.string());
  }
  check_whole(library);
  const KeepFloatEnvironment keep;
  const auto mode = static_cast<dll::load_mode::type>(RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  const dll::shared_library loaded(library, mode, error);
  if (error) {
    const char* reason = dlerror();
    fail(ErrorCode::kUnavailable, "cannot load {}: {}; install what it needs, or rebuild it here",
         library.string(), reason != nullptr ? reason : error.message());
  }
  if (!loaded.has(kEntryName)) {
    fail("{} is not an Opdock plugin: it does not export {}; define that with OPDOCK_PLUGIN",
         library.string(), kEntryName);
  }
  return &loaded.get<const OpdockPlugin*(const OpdockHost*)>(kEntryName);
}

fs::path core_library_folder() {
  return fs::weakly_canonical(boost::dll::this_line_location()).parent_path();
}

}  // namespace opdock
