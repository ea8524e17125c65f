#include "pt2/literals.hpp"

#include <opdock/device.hpp>

#include <algorithm>
#include <limits>

#include "file_kind.hpp"

namespace opdock::pt2 {
namespace {

// The schema numbers its enums otherwise than c10 does.
constexpr int64_t kStridedLayout = 7;
constexpr std::pair<int64_t, DType> kDTypeCodes[] = {
    {1, kUInt8},   {2, kInt8},    {3, kInt16},   {4, kInt32}, {5, kInt64},
    {6, kFloat16}, {7, kFloat32}, {8, kFloat64}, {12, kBool}, {13, kBFloat16}};
constexpr std::pair<int64_t, const char*> kForeignDTypeCodes[] = {
    {9, "complex32"},       {10, "complex64"},   {11, "complex128"},      {28, "uint16"},
    {29, "float8_e4m3fn"},  {30, "float8_e5m2"}, {31, "float8_e4m3fnuz"}, {32, "float8_e5m2fnuz"},
    {33, "float8_e8m0fnu"}, {34, "uint32"},      {35, "uint64"}};
constexpr std::pair<int64_t, MemoryFormat> kFormatCodes[] = {{1, MemoryFormat::kContiguous},
                                                             {2, MemoryFormat::kChannelsLast},
                                                             {3, MemoryFormat::kChannelsLast3d},
                                                             {4, MemoryFormat::kPreserve}};

template <class T, size_t kCount>
std::optional<T> decode(const std::pair<int64_t, T> (&table)[kCount], const Json& code) {
  for (const auto& [number, meaning] : table) {
    if (number == code.integer()) return meaning;
  }
  return std::nullopt;
}

DType read_dtype(const Json& code) {
  if (const std::optional<DType> dtype = known_dtype(code)) return *dtype;
  fail(ErrorCode::kUnsupported, "the dtype {} is not supported; convert the model to another",
       foreign_dtype_name(code));
}

Layout read_layout(const Json& code) {
  if (code.integer() == kStridedLayout) return Layout::kStrided;
  fail(ErrorCode::kUnsupported, "sparse and MKL-DNN tensors are not supported; make them dense");
}

MemoryFormat read_memory_format(const Json& code) {
  if (const std::optional<MemoryFormat> format = decode(kFormatCodes, code)) return *format;
  fail_damaged("there is no memory format {}", code.integer());
}

double read_float(const Json& number) {
  using Limits = std::numeric_limits<double>;
  if (number.is_text()) {
    if (number.text() == "Infinity") return Limits::infinity();
    if (number.text() == "-Infinity") return -Limits::infinity();
    if (number.text() == "NaN") return Limits::quiet_NaN();
  }
  return number.real();
}

/// Some numbers would be taken for the names of symbolic sizes.
SymInt read_size(const Json& number) {
  const SymInt size = number.integer();
  if (size.is_symbolic()) fail_damaged("{} is out of range for a size", size.bits());
  return size;
}

std::vector<SymInt> read_sym_ints(const Json& list) {
  std::vector<SymInt> sizes;
  for (const Json& item : list.items()) sizes.push_back(read_size(item["as_int"]));
  return sizes;
}

}  // namespace

std::optional<DType> known_dtype(const Json& code) { return decode(kDTypeCodes, code); }

std::string foreign_dtype_name(const Json& code) {
  const std::optional<const char*> name = decode(kForeignDTypeCodes, code);
  return name ? *name : fmt::format("number {}", code.integer());
}

bool is_symbolic(const Json& meta) {
  const auto symbolic = [](const Json& size) { return size.only().key() == "as_expr"; };
  return std::ranges::any_of(meta["sizes"].items(), symbolic) ||
         std::ranges::any_of(meta["strides"].items(), symbolic) || symbolic(meta["storage_offset"]);
}

ir::TensorMeta read_meta(const Json& meta) {
  read_layout(meta["layout"]);
  return {.dtype = read_dtype(meta["dtype"]),
          .sizes = read_sym_ints(meta["sizes"]),
          .strides = read_sym_ints(meta["strides"]),
          .offset = read_size(meta["storage_offset"]["as_int"]),
          .device = default_device()};
}

Value read_literal(const Json& member) {
  const std::string_view kind = member.key();
  if (kind == "as_sym_int" || kind == "as_sym_float" || kind == "as_sym_bool") {
    if (!member.only().key().starts_with("as_sym")) return read_literal(member.only());
  }
  if (kind == "as_none") return {};
  if (kind == "as_int") return Value(member.integer());
  if (kind == "as_float") return Value(read_float(member));
  if (kind == "as_bool") return Value(member.flag());
  if (kind == "as_string") return Value(std::string_view(member.text()));
  if (kind == "as_ints") return Value(IntList(member.integers()));
  if (kind == "as_sym_ints") return Value(SymIntList(read_sym_ints(member)));
  if (kind == "as_scalar_type") return Value(read_dtype(member));
  if (kind == "as_layout") return Value(read_layout(member));
  if (kind == "as_memory_format") return Value(read_memory_format(member));
  if (kind == "as_device") return Value(default_device());
  fail(ErrorCode::kUnsupported, "values of the kind \"{}\" are not supported; rewrite this call",
       kind);
}

}  // namespace opdock::pt2
