#include "fixtures.hpp"

#include <miniz.h>

#include <stdexcept>

namespace opdock::test {
namespace {

void require(bool holds, const std::string& what) {
  if (!holds) throw std::logic_error("the test cannot " + what);
}

}  // namespace

std::string fixture(const std::string& name) { return FIXTURES "/" + name; }

Entries entries_of(const std::string& model) {
  mz_zip_archive zip{};
  require(mz_zip_reader_init_file(&zip, fixture(model).c_str(), 0) != 0, "open " + model);
  Entries entries;
  for (mz_uint i = 0; i < mz_zip_reader_get_num_files(&zip); ++i) {
    mz_zip_archive_file_stat stat;
    mz_zip_reader_file_stat(&zip, i, &stat);
    const std::string name = stat.m_filename;
    std::string& bytes = entries[name.substr(name.find('/') + 1)];
    bytes.resize(stat.m_uncomp_size);
    require(mz_zip_reader_extract_to_mem(&zip, i, bytes.data(), bytes.size(), 0) != 0,
            "extract " + name);
  }
  mz_zip_reader_end(&zip);
  return entries;
}

std::string zipped(const Entries& entries, const ZipOptions& options) {
  mz_zip_archive zip{};
  mz_zip_writer_init_heap_v2(&zip, 0, 0, options.zip64 ? MZ_ZIP_FLAG_WRITE_ZIP64 : 0);
  for (const auto& [name, bytes] : entries) {
    require(mz_zip_writer_add_mem(&zip, (options.root + name).c_str(), bytes.data(), bytes.size(),
                                  options.deflated ? MZ_BEST_SPEED : MZ_NO_COMPRESSION) != 0,
            "add " + name);
  }
  void* data = nullptr;
  size_t size = 0;
  mz_zip_writer_finalize_heap_archive(&zip, &data, &size);
  std::string bytes(static_cast<const char*>(data), size);
  mz_free(data);
  mz_zip_writer_end(&zip);
  return bytes;
}

Entries edited(const std::string& model, const std::string& entry, std::string_view from,
               std::string_view to) {
  Entries entries = entries_of(model);
  std::string& text = entries.at(entry);
  size_t at = text.find(from);
  require(at != text.npos, "find " + std::string(from));
  for (; at != text.npos; at = text.find(from, at + to.size())) text.replace(at, from.size(), to);
  return entries;
}

}  // namespace opdock::test
