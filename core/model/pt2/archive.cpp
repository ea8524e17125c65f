#include "pt2/archive.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "file_kind.hpp"

namespace opdock::pt2 {
namespace {

constexpr std::string_view kHowToExport =
    "write one with torch.export.save(torch.export.export(model.eval(), example_inputs), "
    "\"model.pt2\")";

[[noreturn]] void fail_foreign(std::string_view kind) {
  fail("this is no .pt2 model: it is {}; {}", kind, kHowToExport);
}

[[noreturn]] void fail_old(std::string_view version) {
  fail(ErrorCode::kUnsupported,
       "the file is from PyTorch {}, which pickles its weights; export it again with PyTorch 2.9 "
       "or newer",
       version);
}

std::shared_ptr<const MappedFile> map_zip(const std::filesystem::path& file) {
  auto mapped = std::make_shared<const MappedFile>(file);
  if (const FileKind kind = kind_of(mapped->text()); kind != FileKind::kZip) {
    fail_foreign(describe(kind));
  }
  return mapped;
}

/// The outermost folder that holds a file of this name.
std::optional<std::string> folder_of(const Zip& zip, std::string_view file) {
  std::optional<std::string> outermost;
  for (const auto& [name, entry] : zip.entries()) {
    const size_t folder = name.rfind('/') + 1;
    if (std::string_view(name).substr(folder) != file) continue;
    if (!outermost || folder < outermost->size()) outermost = name.substr(0, folder);
  }
  return outermost;
}

std::string find_root(const Zip& zip) {
  if (std::optional<std::string> root = folder_of(zip, "archive_format")) return *root;
  if (folder_of(zip, "serialized_exported_program.json")) fail_old("2.7 or older");
  if (folder_of(zip, "constants.pkl")) fail_foreign("TorchScript, from torch.jit.save");
  if (folder_of(zip, "data.pkl")) fail_foreign("a pickle from torch.save");
  fail_foreign("some other zip archive");
}

/// The quote that closes the string which opens at `at`.
size_t closing_quote(std::string_view json, size_t at) {
  size_t backslashes = 0;
  do {
    at = json.find('"', at + 1);
    if (at == json.npos) return at;
    backslashes = at - 1 - json.find_last_not_of('\\', at - 1);
  } while (backslashes % 2 != 0);
  return at;
}

/// Where the object ends whose members start at `at`, if all of them are strings.
size_t end_of_strings(std::string_view json, size_t at) {
  while ((at = json.find_first_not_of(":, ", at)) != json.npos && json[at] == '"') {
    at = closing_quote(json, at);
    if (at == json.npos) return at;
    ++at;
  }
  return at != json.npos && json[at] == '}' ? at : json.npos;
}

/// Of a node's metadata, the one member that is read, cut down to its innermost module.
std::string innermost_module(std::string_view members) {
  constexpr std::string_view kKey = R"("nn_module_stack": ")";
  const size_t key = members.find(kKey);
  if (key == members.npos) return {};
  const size_t start = key + kKey.size();
  const std::string_view stack = members.substr(start, closing_quote(members, start - 1) - start);
  return fmt::format("{}{}\"", kKey, stack.substr(stack.rfind(';') + 1));
}

/// Searching for quotes is many times faster than parsing. A tensor that is named "metadata" stays,
/// because its members are not strings.
std::string without_metadata(std::string_view json) {
  constexpr std::string_view kStart = "\"metadata\": {";
  std::string kept;
  for (size_t at = 0; (at = json.find(kStart)) != json.npos;) {
    at += kStart.size();
    kept += json.substr(0, at);
    const size_t end = end_of_strings(json, at);
    if (end != json.npos) kept += innermost_module(json.substr(at, end - at));
    json.remove_prefix(end != json.npos ? end : at);
  }
  return kept += json;
}

}  // namespace

Archive::Archive(const std::filesystem::path& file, std::string_view program)
    : zip_(map_zip(file)), root_(find_root(zip_)) {
  check_markers();
  program_ = choose_program(program);
  if (has(table_name("weights"))) return;
  if (has("data/weights/" + program_ + ".pt")) fail_old("2.8");
  fail_damaged("it has no entry {}", table_name("weights"));
}

void Archive::check_markers() const {
  if (zip_.text(root_ + "archive_format") != "pt2") fail_foreign("an archive of another format");
  if (zip_.text(root_ + "archive_version") != "0") {
    fail(ErrorCode::kUnsupported,
         "the archive's version is newer than this Opdock knows; upgrade Opdock");
  }
  if (has("byteorder") && zip_.text(root_ + "byteorder") != "little") {
    fail(ErrorCode::kUnsupported, "the file is big-endian; export it on a little-endian machine");
  }
}

std::string Archive::choose_program(std::string_view wanted) const {
  std::vector<std::string> programs;
  bool compiled = false;
  for (const auto& [name, entry] : zip_.entries()) {
    compiled |= name.starts_with(root_ + "data/aotinductor/");
    const std::filesystem::path path = name;
    if (name.starts_with(root_ + "models/") && path.extension() == ".json") {
      programs.push_back(path.stem().string());
    }
  }
  if (programs.empty() && compiled) {
    fail(ErrorCode::kUnsupported,
         "this is an AOTInductor package, with compiled code and no graph; {}", kHowToExport);
  }
  if (programs.empty()) {
    fail(
        "the export is incomplete: torch.export.save failed before it wrote the program; mend the "
        "error that it raised, and save again");
  }
  if (wanted.empty() && programs.size() > 1) {
    fail("the file has several programs: {}; name the one to run (--program)",
         fmt::join(programs, ", "));
  }
  if (wanted.empty()) return programs.front();
  if (std::ranges::find(programs, wanted) == programs.end()) {
    fail("unknown program \"{}\"; {}", wanted, suggest(wanted, programs));
  }
  return std::string(wanted);
}

std::string Archive::program_json() const {
  return without_metadata(zip_.text(fmt::format("{}models/{}.json", root_, program_)));
}

std::string Archive::table_name(std::string_view group) const {
  return fmt::format("data/{0}/{1}_{0}_config.json", group, program_);
}

std::optional<std::string> Archive::payload_table(std::string_view group) const {
  if (!has(table_name(group))) return std::nullopt;
  return zip_.text(root_ + table_name(group));
}

SharedBytes Archive::payload(std::string_view group, std::string_view name) const {
  return zip_.bytes(fmt::format("{}data/{}/{}", root_, group, name));
}

}  // namespace opdock::pt2
