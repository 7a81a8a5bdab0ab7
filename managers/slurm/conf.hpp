#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Reads slurm.conf.
namespace berth::slurm {

// A line of slurm.conf, with those that continue it.
struct Statement {
  std::vector<std::string_view> lines;
  // Without comments and backslashes.
  std::string text;
};

std::vector<Statement> statements_in(std::string_view text);
// The value of KEY among the words of a statement. Empty if it has none.
std::string value_in(std::string_view text, std::string_view key);

// slurm.conf first, and then all that it includes.
std::vector<std::filesystem::path> config_files(const std::filesystem::path& slurm_conf);

// False only if the files can be read, and name no TaskPlugin.
bool may_bind_tasks(const std::filesystem::path& slurm_conf);

}  // namespace berth::slurm
