#pragma once

#include <string_view>

#include "base/arguments.hpp"
#include "managers/site_file.hpp"

// On a Torque site, berth's PBS commands hand over to Torque's own. These are the exceptions.
namespace berth::cli {

// Whether this call of qsub, qstat or pbsdsh is in PBS Pro's dialect, and so is berth's to serve. It reports
// no fault in the arguments or the script, since Torque may accept what berth would not. If it has to read a
// script from standard input, it leaves the same bytes there to be read again.
bool is_in_pbs_pro_dialect(std::string_view command, const Arguments& arguments);

// Whether the call is one that this PBS's own command would not understand. On OpenPBS, those are the calls
// in Torque's dialect.
bool is_in_other_dialect(Manager manager, std::string_view command, const Arguments& arguments);

}  // namespace berth::cli
