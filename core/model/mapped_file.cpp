#include "mapped_file.hpp"

#include <opdock/fail.hpp>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace opdock {

MappedFile::MappedFile(const std::filesystem::path& file) {
  // Without O_NONBLOCK, opening a pipe would wait for its writer.
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) fail("cannot open it: {}; check the path", std::strerror(errno));
  struct stat status{};
  const bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  const auto size = static_cast<size_t>(status.st_size);
  void* data = regular && size > 0 ? mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_NORESERVE, descriptor, 0)
                                   : MAP_FAILED;
  const int cause = errno;
  close(descriptor);
  if (!regular) {
    fail("it is {}; give the path of a file",
         S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
  }
  if (size == 0) fail("the file is empty; save or copy it again");
  if (data == MAP_FAILED) fail("cannot map it into memory: {}", std::strerror(cause));
  bytes_ = {static_cast<char*>(data), size};
}

MappedFile::~MappedFile() { munmap(bytes_.data(), bytes_.size()); }

}  // namespace opdock
