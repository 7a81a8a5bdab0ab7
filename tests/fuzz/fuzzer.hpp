#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace berth::fuzz {

// It may throw an Error. Any other exception is a find, since its message would name no cause.
using Target = void (*)(const std::string& input);
// Each has a file of its name in seeds/.
using Targets = std::map<std::string_view, Target>;

Targets parser_targets();
Targets protocol_targets();
Targets record_targets();

// For a target that takes several texts. The input has a line "%%" between them.
std::vector<std::string> sections(const std::string& input, std::size_t count);

// Ends the run as a find.
void require(bool invariant);

}  // namespace berth::fuzz
