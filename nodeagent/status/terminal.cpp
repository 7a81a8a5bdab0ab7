#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "nodeagent/status/views.hpp"

namespace berth {
namespace {

using JobSymbols = std::map<std::string, std::string>;

JobSymbols job_symbols(const Dashboard& dashboard, bool coloured) {
  constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  constexpr std::size_t colours = 6;
  JobSymbols symbols;
  for (const DashboardJob& job : dashboard.jobs) {
    if (!job.running) continue;
    const char letter = letters[symbols.size() % letters.size()];
    symbols.emplace(job.id, coloured
                                ? fmt::format("\033[30;{}m{}\033[0m", 41 + symbols.size() % colours, letter)
                                : std::string(1, letter));
  }
  return symbols;
}

std::string holders_text(const Holders& holders, const JobSymbols& symbols, bool usable,
                         Contexts outside = {}) {
  std::string text;
  for (const std::string& job : holders) {
    if (job.empty()) outside -= Contexts{1};
    text += symbols.contains(job)                   ? symbols.at(job)
            : !usable                               ? "!"
            : !job.empty() || outside >= Contexts{} ? "#"
                                                    : ".";
  }
  return text;
}

// Joins at most `most` lines. If there are more, the last line says how many are left out. `absent` counts
// further lines that the caller lacks.
std::string first_lines(std::vector<std::string> lines, std::size_t most, std::size_t absent = 0) {
  if (lines.size() > most) {
    const std::size_t hidden = lines.size() + absent - most + 1;
    lines.resize(most);
    lines.back() = fmt::format("and {} more", hidden);
  }
  return lines.empty() ? "" : fmt::format("\n{}\n", fmt::join(lines, "\n"));
}

}  // namespace

std::string dashboard_text(const Dashboard& dashboard, std::size_t rows, bool coloured) {
  const JobSymbols symbols = job_symbols(dashboard, coloured);
  std::size_t name_width = 0;
  std::size_t most_cores = 0;
  for (const DashboardNode& node : dashboard.nodes) {
    name_width = std::max(name_width, node.name.size());
    most_cores = std::max(most_cores, node.cores.size());
  }
  std::vector<std::string> nodes;
  for (const DashboardNode& node : dashboard.nodes) {
    std::string line = fmt::format("{:{}}  cores {}", printable(node.name), name_width,
                                   holders_text(node.cores, symbols, !node.offline));
    if (!node.units.empty()) line += std::string(most_cores - node.cores.size(), ' ') + "  contexts";
    for (const DashboardUnit& unit : node.units)
      line += " " + holders_text(unit.contexts, symbols, unit.active && !node.offline, unit.held_outside);
    nodes.push_back(std::move(line));
  }
  std::vector<std::string> running;
  std::vector<std::string> waiting;
  for (const DashboardJob& job : dashboard.jobs) {
    const std::string what =
        printable(fmt::format("{:14} {:16} {}", job.id, job.name, counted(job.slots.count, "slot")));
    if (job.running)
      running.push_back(fmt::format("{} {}, {}{}", symbols.at(job.id), what,
                                    counted(job.contexts.count, "context"),
                                    job.suspended ? ", suspended" : ""));
    if (!job.running) waiting.push_back(fmt::format("  {}: {}", what, printable(job.reason)));
  }
  const std::size_t all_waiting =
      std::max(waiting.size(), static_cast<std::size_t>(count_waiting(dashboard)));
  std::string head = fmt::format("{}: {} running, {} waiting    . free  # held outside  ! down\n",
                                 printable(dashboard.title), running.size(), all_waiting);
  for (const std::string& fault : dashboard.faults) head += fault + "\n";

  // The three lists share the rows, and one that is short leaves more to the next.
  std::size_t left = std::max<std::size_t>(rows, 12) - 5 - dashboard.faults.size();
  const std::size_t for_waiting = std::min(waiting.size(), left / 3);
  const std::size_t for_running = std::min(running.size(), (left - for_waiting) / 2);
  const std::size_t for_nodes = std::min(nodes.size(), left - for_waiting - for_running);
  left -= for_nodes + for_running;
  return head + first_lines(nodes, for_nodes) + first_lines(running, for_running) +
         first_lines(waiting, left, all_waiting - waiting.size());
}

}  // namespace berth
