#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "maui_policy/request.hpp"

// PBS Pro's select= and place=.
namespace berth {

// Reads a value such as "2:ncpus=8:mpiprocs=8:mem=4gb+1:ncpus=1:ngpus=1".
std::vector<RequestPart> parse_select(std::string_view text);
std::string select_text(const std::vector<RequestPart>& parts);

// Reads a value such as "scatter:excl:group=switch".
Place parse_place(std::string_view text);
std::string to_string(const Place& place);

}  // namespace berth
