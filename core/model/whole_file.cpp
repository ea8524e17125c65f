#include <opdock/fail.hpp>
#include <opdock/whole_file.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <random>

namespace opdock {
namespace {

namespace fs = std::filesystem;

/// Returns 0 or an errno.
int write_parts(const fs::path& file, bool is_new, std::span<const std::string_view> parts) {
  std::FILE* stream = std::fopen(file.c_str(), is_new ? "wbxe" : "wbe");
  if (stream == nullptr) return errno;
  bool written = true;
  for (const std::string_view part : parts) {
    written = written && (part.empty() || std::fwrite(part.data(), part.size(), 1, stream) == 1);
  }
  written = written && std::fflush(stream) == 0 && (!is_new || fsync(fileno(stream)) == 0);
  const int cause = written ? 0 : errno;
  return std::fclose(stream) == 0 || cause != 0 ? cause : errno;
}

int replace(const fs::path& file, std::span<const std::string_view> parts) {
  std::error_code error;
  fs::path target = fs::canonical(file, error);  // a link stays a link
  if (error) target = file;
  const fs::path draft = target.parent_path() / fmt::format(".opdock-{:x}", std::random_device()());
  int cause = write_parts(draft, true, parts);
  if (cause == 0) {
    const fs::file_status old = fs::status(target, error);
    if (fs::exists(old)) fs::permissions(draft, old.permissions(), error);
    fs::rename(draft, target, error);
    cause = error.value();
  }
  if (cause != 0 && cause != EEXIST) fs::remove(draft, error);
  return cause;
}

}  // namespace

void write_whole_file(const fs::path& file, std::span<const std::string_view> parts) {
  std::error_code ignored;
  // A rename would replace a device or a pipe itself.
  const int cause =
      fs::is_other(file, ignored) ? write_parts(file, false, parts) : replace(file, parts);
  if (cause != 0) fail("cannot write it: {}; choose another path", std::strerror(cause));
}

}  // namespace opdock
