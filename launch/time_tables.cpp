#include "launch/time_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>

namespace berth::launch {
namespace {

constexpr const char* other_functions = "other";
constexpr std::size_t most_function_rows = 20;
// With so many, a rank's row is about 120 characters wide.
constexpr std::size_t most_function_columns = 6;

using TableRow = std::vector<std::string>;

// The first column is aligned to the left, and the others, which hold numbers, to the right.
std::string aligned_table(const std::string& title, const std::vector<TableRow>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const TableRow& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text = fmt::format("MPIRUN: {}\n", title);
  for (const TableRow& row : rows) {
    text += fmt::format("MPIRUN:   {:<{}}", row.front(), widths.front());
    for (std::size_t column = 1; column < row.size(); ++column)
      text += fmt::format("  {:>{}}", row[column], widths[column]);
    text += '\n';
  }
  return text;
}

std::string seconds_cell(double seconds) { return fmt::format("{:.6f}", seconds); }

double total_seconds(const TimesByFunction& times) {
  double total = 0;
  for (const auto& [function, time] : times) total += time.seconds;
  return total;
}

// One function's figures over all ranks.
struct FunctionSummary {
  std::string name;
  double calls = 0;
  double seconds = 0;
  double most_seconds = -1;
  std::size_t slowest_rank = 0;
};

// The costliest by `cost` come first, and "other" comes last.
std::vector<FunctionSummary> summarize(const std::vector<TimesByFunction>& ranks,
                                       double FunctionSummary::*cost) {
  std::map<std::string, FunctionSummary> by_name;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    for (const auto& [function, time] : ranks[rank]) {
      FunctionSummary& summary = by_name.try_emplace(function, FunctionSummary{function}).first->second;
      summary.calls += time.calls;
      summary.seconds += time.seconds;
      if (time.seconds <= summary.most_seconds) continue;
      summary.most_seconds = time.seconds;
      summary.slowest_rank = rank;
    }
  }
  std::vector<FunctionSummary> summaries;
  summaries.reserve(by_name.size());
  for (const auto& [name, summary] : by_name) summaries.push_back(summary);
  std::ranges::sort(summaries, [&](const FunctionSummary& one, const FunctionSummary& two) {
    if ((one.name == other_functions) != (two.name == other_functions)) return two.name == other_functions;
    return one.*cost != two.*cost ? one.*cost > two.*cost : one.name < two.name;
  });
  return summaries;
}

// Keeps the `count` costliest functions, and adds each rank's remaining ones to its "other".
std::vector<TimesByFunction> costliest(const std::vector<TimesByFunction>& ranks, std::size_t count,
                                       double FunctionSummary::*cost) {
  std::vector<FunctionSummary> kept = summarize(ranks, cost);
  kept.resize(std::min(count, kept.size()));
  std::vector<TimesByFunction> merged(ranks.size());
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    for (const auto& [function, time] : ranks[rank]) {
      const bool is_kept = std::ranges::count(kept, function, &FunctionSummary::name) > 0;
      FunctionTime& sum = merged[rank][is_kept ? function : other_functions];
      sum.calls += time.calls;
      sum.seconds += time.seconds;
    }
  }
  return merged;
}

std::string function_table(const std::vector<TimesByFunction>& ranks) {
  constexpr auto cost = &FunctionSummary::seconds;
  double total = 0;
  for (const TimesByFunction& times : ranks) total += total_seconds(times);
  std::vector<TableRow> rows{{"function", "calls", "seconds", "share", "max", "@ rank"}};
  for (const FunctionSummary& function : summarize(costliest(ranks, most_function_rows, cost), cost)) {
    rows.push_back({function.name, fmt::format("{:.0f}", function.calls), seconds_cell(function.seconds),
                    fmt::format("{:.1f}%", total > 0 ? 100 * function.seconds / total : 0),
                    seconds_cell(function.most_seconds), std::to_string(function.slowest_rank)});
  }
  return aligned_table("Time in MPI, summed over the ranks", rows);
}

// The columns go by the most that any one rank has spent, so that many workers do not hide their master.
std::string rank_table(const std::vector<TimesByFunction>& ranks) {
  constexpr auto cost = &FunctionSummary::most_seconds;
  const std::vector<TimesByFunction> shown = costliest(ranks, most_function_columns, cost);
  const std::vector<FunctionSummary> columns = summarize(shown, cost);
  std::vector<TableRow> rows{{"rank", "total"}};
  for (const FunctionSummary& column : columns) rows.front().push_back(column.name);
  for (std::size_t rank = 0; rank < shown.size(); ++rank) {
    if (shown[rank].empty()) continue;
    rows.push_back({std::to_string(rank), seconds_cell(total_seconds(shown[rank]))});
    for (const FunctionSummary& column : columns) {
      const auto found = shown[rank].find(column.name);
      rows.back().push_back(found == shown[rank].end() ? "-" : seconds_cell(found->second.seconds));
    }
  }
  return aligned_table("Seconds in MPI, for each rank", rows);
}

}  // namespace

std::string time_tables(const std::vector<TimesByFunction>& ranks) {
  if (std::ranges::all_of(ranks, [](const TimesByFunction& times) { return times.empty(); })) return "";
  return function_table(ranks) + rank_table(ranks);
}

}  // namespace berth::launch
