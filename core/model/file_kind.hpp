// What to say of a file that is damaged, or of another kind than was asked for.
#pragma once

#include <opdock/fail.hpp>

#include <fmt/format.h>

#include <string_view>

namespace opdock {

enum class FileKind : uint8_t { kUnknown, kZip, kSafetensors, kPickle, kLfsPointer, kNumpy, kGguf };

/// Judges by the first bytes alone.
FileKind kind_of(std::string_view bytes);

/// "a pickle, as from an old torch.save"
std::string_view describe(FileKind kind);

template <class... Args>
[[noreturn, gnu::cold]] void fail_damaged(fmt::format_string<Args...> format, Args&&... args) {
  fail("the file is damaged: {}; save or copy it again",
       fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace opdock
