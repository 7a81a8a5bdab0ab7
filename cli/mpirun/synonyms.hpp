#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/common/command_line.hpp"
#include "launch/mpirun_options.hpp"

// The options of Open MPI's, Hydra's and Intel MPI's launchers that are not also berth's own.
namespace berth::cli {

// The parser knows these, and the help leaves them out.
std::vector<Option> other_launchers_options();

// Turns an option that is another spelling of one of berth's own into that. The name becomes empty if berth
// does anyway what the option asks for.
void translate_synonym(std::string& name, std::string& value);

// Returns an option that has no meaning for berth, in the form in which its own launcher takes it.
std::optional<launch::ForeignOption> foreign_option(const std::string& name, const std::string& value);

}  // namespace berth::cli
