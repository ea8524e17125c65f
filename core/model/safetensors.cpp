#include <opdock/describe.hpp>
#include <opdock/host_data.hpp>
#include <opdock/ops.hpp>
#include <opdock/safetensors.hpp>
#include <opdock/whole_file.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "file_kind.hpp"
#include "json.hpp"
#include "mapped_file.hpp"

namespace opdock {
namespace {

static_assert(std::endian::native == std::endian::little, "the files' bytes are used as they are");

/// In the order of DType.
constexpr std::string_view kDTypeNames[] = {"BOOL", "U8",  "I8",   "I16", "I32",
                                            "I64",  "F16", "BF16", "F32", "F64"};
static_assert(std::size(kDTypeNames) == std::size(kDTypes));

constexpr std::string_view kMetadataKey = "__metadata__";

Tensor read_tensor(const Json& entry, std::string_view data) {
  const std::string& dtype_name = entry["dtype"].text();
  const auto* found = std::ranges::find(kDTypeNames, dtype_name);
  if (found == std::end(kDTypeNames)) {
    fail(ErrorCode::kUnsupported, "\"{}\" has the dtype {}; convert it to one of {}", entry.key(),
         dtype_name, fmt::join(kDTypeNames, ", "));
  }
  const DType dtype = kDTypes[found - kDTypeNames];
  const std::vector<int64_t> range = entry["data_offsets"].integers();
  if (range.size() != 2 || range[0] < 0 || range[1] < range[0] ||
      (range[1] - range[0]) % element_size(dtype) != 0) {
    fail_damaged("\"{}\" has the offsets {}", entry.key(), describe_list(range));
  }
  if (std::cmp_greater(range[1], data.size())) {
    fail_damaged("it is cut short before the end of \"{}\"", entry.key());
  }
  const std::string_view bytes = data.substr(range[0], range[1] - range[0]);
  if (dtype == kBool && bytes.find_first_not_of(std::string_view("\0\1", 2)) != bytes.npos) {
    fail_damaged("\"{}\" has a bool that is neither 0 nor 1", entry.key());
  }
  const std::vector<int64_t> sizes = entry["shape"].integers();
  try {
    return from_elements(bytes.data(), bytes.size() / element_size(dtype), sizes, dtype);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kOutOfMemory) throw;
    fail_damaged("in \"{}\", {}", entry.key(), error.what());
  }
}

}  // namespace

NamedTensors read_safetensors(const std::filesystem::path& file) try {
  const MappedFile mapped(file);
  const std::string_view bytes = mapped.text();
  if (const FileKind kind = kind_of(bytes); kind != FileKind::kSafetensors) {
    fail("this is no safetensors file: it is {}; write one with safetensors.torch.save_file",
         describe(kind));
  }
  uint64_t length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  if (length > bytes.size() - sizeof length) fail_damaged("it is cut short within its header");
  const JsonDocument header(bytes.substr(sizeof length, length), "the header");
  NamedTensors tensors;
  for (const Json& entry : header.root().members()) {
    if (entry.key() == kMetadataKey) continue;
    tensors.emplace(entry.key(), read_tensor(entry, bytes.substr(sizeof length + length)));
  }
  return tensors;
} catch (const Error& error) {
  fail(error.code(), "{}: {}", file.string(), error.what());
}

void write_safetensors(const std::filesystem::path& file, const NamedTensors& tensors) try {
  std::vector<Tensor> dense;
  std::vector<std::string> entries;
  std::vector<std::string_view> parts(2);
  size_t end = 0;
  // The widest elements go first, which aligns every tensor with no gap.
  for (const int64_t width : {8, 4, 2, 1}) {
    for (const auto& [name, tensor] : tensors) {
      if (!tensor.defined()) fail("\"{}\" is None; leave it out", name);
      if (name == kMetadataKey) fail("the format reserves the name \"{}\"; choose another", name);
      if (element_size(tensor.dtype()) != width) continue;
      const auto bytes = static_cast<size_t>(tensor.numel() * width);
      dense.push_back(contiguous(to(tensor, kHost, tensor.dtype())));
      parts.emplace_back(static_cast<const char*>(dense.back().data()), bytes);
      entries.push_back(fmt::format(R"({}:{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})",
                                    json_quoted(name),
                                    kDTypeNames[static_cast<size_t>(tensor.dtype())],
                                    describe_list(tensor.sizes()), end, end + bytes));
      end += bytes;
    }
  }
  std::string header = fmt::format("{{{}}}", fmt::join(entries, ","));
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const uint64_t length = header.size();
  parts[0] = {reinterpret_cast<const char*>(&length), sizeof length};
  parts[1] = header;
  write_whole_file(file, parts);
} catch (const Error& error) {
  fail(error.code(), "{}: {}", file.string(), error.what());
}

}  // namespace opdock
