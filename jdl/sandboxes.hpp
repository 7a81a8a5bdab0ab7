#pragma once

#include <filesystem>
#include <string>

#include "jdl/parameters.hpp"

// Shell lines that copy a job's files into its current directory, and out of it. Relative paths start from
// `directory`. A remote URL throws.
namespace berth::jdl {

// Throws if a file is missing now.
std::string input_lines(const Document& document, const Parameters& parameters,
                        const std::filesystem::path& directory);
// Also for StdOutput and StdError. They set $status if a copy fails.
std::string output_lines(const Document& document, const Parameters& parameters,
                         const std::filesystem::path& directory);

}  // namespace berth::jdl
