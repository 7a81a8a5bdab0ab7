#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "jdl/document.hpp"
#include "resources/amounts.hpp"

namespace berth::jdl {

struct JobWrapper {
  // A script for /bin/sh. It copies the input sandbox to a scratch directory, runs the job there, and copies
  // the output sandbox back.
  std::string text;
  // For a parametric job: the script is for an array with indices from 0 to one less than this.
  std::int64_t members = 0;
  // Tells the user which attributes the job runs without.
  std::vector<std::string> notices;
};

// Relative paths start from `directory`. `commands` comes first in the job's PATH. With several slots
// the scratch directory is in `directory`, where other nodes can see it. Throws if an input is missing.
JobWrapper job_wrapper(const Document& document, const std::filesystem::path& directory,
                       const std::filesystem::path& commands, Slots slots);

}  // namespace berth::jdl
