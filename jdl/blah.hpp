#pragma once

#include <string>
#include <string_view>
#include <vector>

// The site's side. BLAH writes its own request after the output of the hook in contrib/blah, so the hook
// leaves only a marker, which is settled here once the script is whole.
namespace berth::jdl {

enum class Dialect { pbs, slurm };

struct Settled {
  std::string script;
  // The attributes of the terms that berth cannot honour.
  std::vector<std::string> unhonoured;
};

// A script without a marker stays as it is. No text of the marker reaches a directive, only its numbers.
Settled settle_marker(std::string_view script, Dialect dialect);

}  // namespace berth::jdl
