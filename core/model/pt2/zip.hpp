#pragma once

#include <opdock/tensor.hpp>

#include <map>
#include <memory>
#include <string>

#include "mapped_file.hpp"

namespace opdock::pt2 {

/// Memory that lasts as long as a copy of `owner`.
struct SharedBytes {
  std::span<char> bytes;
  std::shared_ptr<const void> owner;
};

/// The entries of a zip file, stored or deflated.
class Zip {
 public:
  struct Entry {
    uint64_t header_offset;
    uint64_t packed_size;
    uint64_t size;
    uint32_t crc;
    uint16_t method;
    bool encrypted;
  };

  explicit Zip(std::shared_ptr<const MappedFile> file);

  const std::map<std::string, Entry>& entries() const { return entries_; }

  /// Aligned for any element. A stored entry that is aligned stays in the mapping, and is not read,
  /// so its checksum goes unchecked.
  SharedBytes bytes(const std::string& name) const;

  /// A copy, checked against its checksum.
  std::string text(const std::string& name) const;

 private:
  const Entry& entry(const std::string& name) const;
  std::span<char> packed(const std::string& name) const;
  void extract(const std::string& name, char* into) const;

  std::shared_ptr<const MappedFile> file_;
  std::map<std::string, Entry> entries_;
};

}  // namespace opdock::pt2
