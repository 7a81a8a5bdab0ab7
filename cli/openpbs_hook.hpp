#pragma once

#include <string>

#include "managers/site_file.hpp"

namespace berth::cli {

// Reads the event of that name from standard input, and prints the answer.
void answer_openpbs_event(const SiteFile& site, const std::string& name);

}  // namespace berth::cli
