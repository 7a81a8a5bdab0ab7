#include "managers/slurm/conf.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace berth::slurm {
namespace fs = std::filesystem;
namespace {

void gather_files(const fs::path& file, const fs::path& directory, std::vector<fs::path>& files) {
  if (std::ranges::count(files, file) > 0) return;
  files.push_back(file);
  const std::string text = read_file(file);
  for (const Statement& statement : statements_in(text)) {
    if (const auto fields = words(statement.text);
        fields.size() == 2 && same_ignoring_case(fields[0], "include"))
      gather_files(directory / fields[1], directory, files);
  }
}

}  // namespace

std::vector<Statement> statements_in(std::string_view text) {
  std::vector<Statement> statements;
  bool continued = false;
  for (const std::string_view line : split(text, '\n')) {
    Statement& statement = continued ? statements.back() : statements.emplace_back();
    const std::string_view content = trim(line.substr(0, line.find('#')));
    continued = content.ends_with('\\');
    statement.lines.push_back(line);
    statement.text += (statement.text.empty() ? "" : " ") +
                      std::string(content.substr(0, content.size() - (continued ? 1 : 0)));
  }
  return statements;
}

std::string value_in(std::string_view text, std::string_view key) {
  for (const std::string_view word : words(text)) {
    if (const auto [name, value] = split_assignment(word); value && same_ignoring_case(name, key))
      return std::string(*value);
  }
  return {};
}

std::vector<fs::path> config_files(const fs::path& slurm_conf) {
  if (!fs::exists(slurm_conf))
    throw Error(fmt::format("there is no {}.", slurm_conf.native()), "Name it with --slurm-conf.");
  std::vector<fs::path> files;
  gather_files(slurm_conf, slurm_conf.parent_path(), files);
  return files;
}

bool may_bind_tasks(const fs::path& slurm_conf) {
  try {
    for (const fs::path& file : config_files(slurm_conf)) {
      const std::string text = read_file(file);
      for (const Statement& statement : statements_in(text)) {
        if (lower_case(statement.text).find("taskplugin") != std::string::npos &&
            !value_in(statement.text, "TaskPlugin").ends_with("none"))
          return true;
      }
    }
    return false;
  } catch (const Error&) {
    return true;
  }
}

}  // namespace berth::slurm
