#include "pt2/zip.hpp"

#include <miniz.h>

#include <algorithm>
#include <cstring>

#include "file_kind.hpp"

namespace opdock::pt2 {
namespace {

constexpr size_t kLocalHeaderBytes = 30;
constexpr size_t kNameLengthAt = 26;
/// No deflated stream grows more than this.
constexpr uint64_t kMostInflation = 1032;

}  // namespace

Zip::Zip(std::shared_ptr<const MappedFile> file) : file_(std::move(file)) {
  mz_zip_archive zip{};
  const std::unique_ptr<mz_zip_archive, decltype(&mz_zip_reader_end)> closer(&zip,
                                                                             mz_zip_reader_end);
  if (mz_zip_reader_init_mem(&zip, file_->bytes().data(), file_->bytes().size(),
                             MZ_ZIP_FLAG_DO_NOT_SORT_CENTRAL_DIRECTORY) == 0) {
    fail_damaged("it is cut short, or its zip directory is broken");
  }
  for (mz_uint i = 0; i < mz_zip_reader_get_num_files(&zip); ++i) {
    mz_zip_archive_file_stat stat;
    if (mz_zip_reader_file_stat(&zip, i, &stat) == 0) fail_damaged("its zip directory is broken");
    entries_[stat.m_filename] = {stat.m_local_header_ofs, stat.m_comp_size,
                                 stat.m_uncomp_size,      stat.m_crc32,
                                 stat.m_method,           stat.m_is_encrypted != 0};
  }
}

const Zip::Entry& Zip::entry(const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) fail_damaged("it has no entry {}", name);
  const Entry& entry = found->second;
  if (entry.encrypted || (entry.method != 0 && entry.method != MZ_DEFLATED)) {
    fail(ErrorCode::kUnsupported,
         "{} is encrypted, or compressed with another method than deflate; use the file as "
         "torch.export.save wrote it",
         name);
  }
  if (entry.packed_size > file_->bytes().size() ||
      (entry.method == 0 ? entry.size != entry.packed_size
                         : entry.size > entry.packed_size * kMostInflation)) {
    fail_damaged("{} has an impossible size", name);
  }
  return entry;
}

// PyTorch pads the local header to align the data, and leaves the sizes in it as zeros.
std::span<char> Zip::packed(const std::string& name) const {
  const Entry& found = entry(name);
  const std::string_view rest =
      file_->text().substr(std::min<uint64_t>(found.header_offset, file_->bytes().size()));
  if (rest.size() < kLocalHeaderBytes || !rest.starts_with("PK\3\4")) {
    fail_damaged("{} is not where the zip directory says", name);
  }
  uint16_t lengths[2];  // of the name and of the extra field
  std::memcpy(lengths, rest.data() + kNameLengthAt, sizeof lengths);
  const size_t start = kLocalHeaderBytes + lengths[0] + lengths[1];
  if (start + found.packed_size > rest.size()) fail_damaged("{} runs past the end", name);
  return file_->bytes().subspan(found.header_offset + start, found.packed_size);
}

void Zip::extract(const std::string& name, char* into) const {
  const Entry& found = entry(name);
  const std::span<const char> source = packed(name);
  if (found.method == 0 || found.size == 0) {
    std::copy_n(source.data(), found.size, into);
  } else if (tinfl_decompress_mem_to_mem(into, found.size, source.data(), source.size(), 0) !=
             found.size) {
    fail_damaged("{} does not inflate", name);
  }
  // PyTorch can be told to write no checksums.
  if (found.crc != 0 &&
      mz_crc32(MZ_CRC32_INIT, reinterpret_cast<unsigned char*>(into), found.size) != found.crc) {
    fail_damaged("{} does not match its checksum", name);
  }
}

SharedBytes Zip::bytes(const std::string& name) const {
  const Entry& found = entry(name);
  const std::span<char> source = packed(name);
  if (found.method == 0 && reinterpret_cast<uintptr_t>(source.data()) % alignof(int64_t) == 0) {
    return {source, file_};
  }
  const auto copy =
      std::make_shared<Tensor>(allocate_tensor(static_cast<int64_t>(found.size), kUInt8));
  auto* data = static_cast<char*>(copy->mutable_data());
  extract(name, data);
  return {{data, found.size}, copy};
}

std::string Zip::text(const std::string& name) const {
  std::string text(entry(name).size, '\0');
  extract(name, text.data());
  return text;
}

}  // namespace opdock::pt2
