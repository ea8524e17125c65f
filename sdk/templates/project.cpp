#include <opdock/fail.hpp>
#include <opdock/manifest.hpp>
#include <opdock/project.hpp>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace opdock {
namespace {

namespace fs = std::filesystem;

struct Template {
  std::string_view path;  ///< "project/..." is in every project
  std::string_view text;
};

constexpr Template kTemplates[] = {
#include "templates.inc"
};

constexpr size_t kLongestName = 64;

void check_name(const std::string& name) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, fits) || name.size() > kLongestName) {
    fail(
        "\"{}\" cannot name a plugin; start with a letter, and use up to {} letters, digits, '_' "
        "and '-'{}",
        name, kLongestName,
        name.find('/') != std::string::npos ? ". The project goes in the working directory" : "");
  }
  if (lower_case(name) == "null")
    fail("a config reads \"{}\" as no value; choose another name", name);
  const std::vector<FoundPlugin> built_in = find_plugins({});
  if (std::ranges::count(built_in, lower_case(name), &FoundPlugin::name) > 0) {
    fail("a plugin that comes with Opdock is called \"{}\"; choose another name", name);
  }
}

std::string language_of(const ProjectOptions& options) {
  std::string language = lower_case(options.language);
  if (language.empty()) return options.device ? "c" : "cpp";
  if (language == "c" || language == "cpp") return language;
  if (language == "c++" || language == "cxx") return "cpp";
  fail("unknown language \"{}\"; give c or cpp", options.language);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// The templates are the project "acme", so that their code can be read and formatted as it is.
std::string filled(std::string_view text, const std::string& name, const std::string& language) {
  std::string result = replaced(std::string(text), "@SOURCE@", "plugin." + language);
  result = replaced(result, "@LANGUAGES@", language == "c" ? "C" : "C CXX");
  return replaced(result, "acme", name);
}

void write_file(const fs::path& file, const std::string& text) {
  std::ofstream stream(file);
  stream << text;
  stream.close();
  if (stream.fail()) fail("cannot write {}: {}", file.string(), std::strerror(errno));
}

}  // namespace

std::vector<std::string> write_project(const ProjectOptions& options, const fs::path& parent) {
  check_name(options.name);
  const std::string language = language_of(options);
  if (options.device && language != "c") {
    fail("the device project is in C; leave out --lang, or give --lang c");
  }
  const std::string own = language + (options.device ? "_device" : "");

  const fs::path folder = parent / options.name;
  std::error_code error;
  const bool existed = fs::exists(fs::symlink_status(folder, error));
  if (existed && !(fs::is_directory(folder, error) && fs::is_empty(folder, error))) {
    fail("{} is there already, and nothing is overwritten; move it, or choose another name",
         folder.string());
  }
  if (!existed && !fs::create_directory(folder, error)) {
    fail("cannot make the folder {}: {}", folder.string(), error.message());
  }
  std::vector<std::string> files;
  try {
    for (const Template& each : kTemplates) {
      const fs::path path = each.path;
      if (path.parent_path() != "project" && path.parent_path() != own) continue;
      write_file(folder / files.emplace_back(path.filename()),
                 filled(each.text, options.name, language));
    }
  } catch (const Error&) {
    for (const std::string& file : files) fs::remove(folder / file, error);
    if (!existed) fs::remove(folder, error);
    throw;
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace opdock
