#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "jdl/document.hpp"
#include "resources/amounts.hpp"

namespace berth::jdl {

struct JobScript {
  // For /bin/sh. It runs the job in a scratch directory, between copying its sandboxes in and out.
  std::string text;
  // For a parametric job: the script is for an array with indices from 0 to one less than this.
  std::int64_t members = 0;
  // For the user: what the job runs without.
  std::vector<std::string> notices;
};

// Relative paths start from `directory`. `commands` comes first in the job's PATH. With several slots
// the scratch directory is in `directory`, where other nodes can see it. Throws if an input is missing.
JobScript job_script(const Document& document, const std::filesystem::path& directory,
                     const std::filesystem::path& commands, Slots slots);

}  // namespace berth::jdl
