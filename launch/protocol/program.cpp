#include "launch/protocol/program.hpp"

#include <unistd.h>

#include "base/text.hpp"

namespace berth::launch {
namespace fs = std::filesystem;

std::optional<fs::path> find_program(const std::string& name, const Environment& environment,
                                     const fs::path& directory) {
  std::vector<fs::path> candidates;
  if (name.find('/') == std::string::npos) {
    const std::string path = variable(environment, "PATH").value_or("/usr/bin:/bin");
    for (const std::string_view entry : split(path, ':')) candidates.push_back(directory / entry / name);
  }
  candidates.insert(candidates.end(), {directory / name, name});
  for (const fs::path& candidate : candidates) {
    if (::access(candidate.c_str(), X_OK) == 0 && !fs::is_directory(candidate))
      return fs::absolute(candidate);
  }
  return std::nullopt;
}

std::vector<std::string> after_rcfile(const std::string& rcfile, const std::vector<std::string>& command) {
  // The file can neither change the command nor touch rank 0's input and the connection to mpirun.
  std::vector<std::string> shell{
      "bash", "--norc", "-c",
      R"(berth_next=("$@"); set --; . "$0" </dev/null >&2 3>&-; exec "${berth_next[@]}")", rcfile};
  shell.insert(shell.end(), command.begin(), command.end());
  return shell;
}

}  // namespace berth::launch
