#include "suites/linkage.hpp"

#include <opdock/fail.hpp>

#include <elf.h>
#include <link.h>

#include <fstream>

namespace opdock::conformance {
namespace {

class ElfFile {
 public:
  explicit ElfFile(const std::filesystem::path& path)
      : path_(path), file_(path, std::ios::binary) {}

  template <class T>
  std::vector<T> read(uint64_t offset, uint64_t bytes) {
    if (bytes > std::filesystem::file_size(path_)) fail_damaged();
    std::vector<T> items(bytes / sizeof(T));
    file_.seekg(static_cast<std::streamoff>(offset));
    file_.read(reinterpret_cast<char*>(items.data()),
               static_cast<std::streamsize>(items.size() * sizeof(T)));
    if (!file_) fail_damaged();
    return items;
  }

  [[noreturn]] void fail_damaged() const {
    fail("cannot read the symbols of {}; build it again", path_.string());
  }

 private:
  std::filesystem::path path_;
  std::ifstream file_;
};

}  // namespace

Linkage Linkage::read(const std::filesystem::path& library) {
  ElfFile file(library);
  const ElfW(Ehdr) header = file.read<ElfW(Ehdr)>(0, sizeof(ElfW(Ehdr))).front();
  const auto sections = file.read<ElfW(Shdr)>(header.e_shoff, header.e_shnum * sizeof(ElfW(Shdr)));
  Linkage linkage;
  for (const ElfW(Shdr) & section : sections) {
    if (section.sh_type != SHT_DYNSYM && section.sh_type != SHT_DYNAMIC) continue;
    if (section.sh_link >= sections.size()) file.fail_damaged();
    const ElfW(Shdr) & table = sections[section.sh_link];
    std::vector<char> names = file.read<char>(table.sh_offset, table.sh_size);
    names.push_back(0);
    const auto name_at = [&](size_t offset) { return &names[std::min(offset, names.size() - 1)]; };
    if (section.sh_type == SHT_DYNAMIC) {
      for (const ElfW(Dyn) & entry : file.read<ElfW(Dyn)>(section.sh_offset, section.sh_size)) {
        if (entry.d_tag == DT_NEEDED) linkage.needed.emplace_back(name_at(entry.d_un.d_val));
      }
      continue;
    }
    for (const ElfW(Sym) & symbol : file.read<ElfW(Sym)>(section.sh_offset, section.sh_size)) {
      // An absolute symbol names a version.
      if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS &&
          ELF64_ST_BIND(symbol.st_info) != STB_LOCAL) {
        linkage.exported.emplace_back(name_at(symbol.st_name));
      }
    }
  }
  return linkage;
}

}  // namespace opdock::conformance
