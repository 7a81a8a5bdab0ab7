#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "maui_policy/simulation/simulate.hpp"

namespace berth {

// Returns rows of cells. The first row names the policies, and each other row starts with its figure's name.
std::vector<std::vector<std::string>> comparison_table(std::span<const Simulation> simulations);

// How the trace's records became jobs.
struct TraceUse {
  // The argument of simulate() with this name.
  Slots least_ppn{1};
  // As in Trace::unusable.
  std::size_t skipped_records = 0;
};

// Returns a self-contained page with that table and with plots.
std::string html_report(std::span<const Simulation> simulations, std::string_view trace_name,
                        const TraceUse& use = {});

}  // namespace berth
