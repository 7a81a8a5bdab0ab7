#pragma once

#include <string>
#include <string_view>
#include <vector>

// Gives a job that comes through BLAH, on a CREAM CE, the request of its CERequirements. BLAH writes its own
// directives after the output of the hook in contrib/blah, and they would override the hook's. So the hook
// leaves only a marker line, which is replaced here once the script is complete.
namespace berth::jdl {

enum class Dialect { pbs, slurm };

struct FilteredScript {
  std::string script;
  // The attributes of the terms that berth cannot honour.
  std::vector<std::string> unhonoured;
};

// A script without a marker stays as it is. No text of the marker reaches a directive, only its numbers.
FilteredScript replace_marker(std::string_view script, Dialect dialect);

}  // namespace berth::jdl
