#pragma once

#include <string>
#include <vector>

#include "jdl/document.hpp"

namespace berth::jdl {

// Gives a warning for each attribute that has no effect, but looks as if it was meant to ask for cores or
// hosts.
std::vector<std::string> spelling_warnings(const Document& document);

}  // namespace berth::jdl
