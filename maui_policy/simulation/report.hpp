#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "maui_policy/simulation/simulate.hpp"

namespace berth {

// Rows of cells. The first row names the policies, and the first cell of each other row its figure.
std::vector<std::vector<std::string>> comparison_table(std::span<const Simulation> simulations);

// A page with that table and plots, which needs no other file.
std::string html_report(std::span<const Simulation> simulations, std::string_view trace_name);

}  // namespace berth
