#include "file_kind.hpp"

namespace opdock {

FileKind kind_of(std::string_view bytes) {
  using namespace std::string_view_literals;
  // A header's length comes first, so this goes before the marks that a length could resemble.
  if (bytes.size() > 8 && bytes.substr(4, 5) == "\0\0\0\0{"sv) return FileKind::kSafetensors;
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6")) return FileKind::kZip;
  if (bytes.size() > 1 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5) {
    return FileKind::kPickle;
  }
  if (bytes.starts_with("version https://git-lfs")) return FileKind::kLfsPointer;
  if (bytes.starts_with("\x93NUMPY")) return FileKind::kNumpy;
  return bytes.starts_with("GGUF") ? FileKind::kGguf : FileKind::kUnknown;
}

std::string_view describe(FileKind kind) {
  constexpr std::string_view kNames[] = {
      "of an unknown kind",
      "a zip archive, as from torch.save, torch.export.save or numpy.savez",
      "a safetensors file, which holds tensors and no program",
      "a pickle, as from an old torch.save",
      "a Git LFS pointer, which `git lfs pull` replaces with the real file",
      "a NumPy array",
      "a GGUF file"};
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace opdock
