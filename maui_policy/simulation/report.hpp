#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "maui_policy/simulation/simulate.hpp"

namespace berth {

// Returns rows of cells. The first row names the policies, and each other row starts with its figure's name.
std::vector<std::vector<std::string>> comparison_table(std::span<const Simulation> simulations);

// Returns a self-contained page with that table and with plots.
std::string html_report(std::span<const Simulation> simulations, std::string_view trace_name);

}  // namespace berth
