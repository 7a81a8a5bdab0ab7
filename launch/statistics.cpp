#include "launch/statistics.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launch/rank_map.hpp"

namespace berth::launch {
namespace {

constexpr std::array<std::string_view, 7> statistic_names = {"mpi",  "ipath",    "p2p",     "memory",
                                                             "time", "counters", "devstats"};

struct Row {
  Statistic kind;
  const char* counter;
  const char* label;
};
constexpr auto runtime_rows = std::to_array<Row>({
    {Statistic::mpi, "eager_count", "Eager messages sent"},
    {Statistic::mpi, "eager_bytes", "Eager bytes sent"},
    {Statistic::mpi, "rendezvous_count", "Rendezvous messages sent"},
    {Statistic::mpi, "rendezvous_bytes", "Rendezvous bytes sent"},
    {Statistic::mpi, "expected_count", "Expected messages received"},
    {Statistic::mpi, "expected_bytes", "Expected bytes received"},
    {Statistic::mpi, "unexpected_count", "Unexpected messages received"},
    {Statistic::mpi, "unexpected_bytes", "Unexpected bytes received"},
    {Statistic::ipath, "network_sent_count", "Interconnect messages sent"},
    {Statistic::ipath, "network_sent_bytes", "Interconnect bytes sent"},
    {Statistic::ipath, "network_received_count", "Interconnect messages received"},
    {Statistic::ipath, "network_received_bytes", "Interconnect bytes received"},
});

// Gives one figure of a rank, if the rank has it.
using Figure = std::function<std::optional<std::int64_t>(const RankStatistics&)>;

std::optional<std::int64_t> counter_value(const Counters& counters, const std::string& name) {
  const auto found = counters.find(name);
  return found != counters.end() ? std::optional(found->second) : std::nullopt;
}

// Gives the minimum, maximum and median of a figure, over the ranks that have it. Of two middle values, the
// median is the lower.
std::string spread_line(const std::string& label, const std::vector<RankStatistics>& ranks,
                        const Figure& figure) {
  std::vector<std::pair<std::int64_t, std::size_t>> values;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (const auto value = figure(ranks[rank])) values.emplace_back(*value, rank);
  }
  if (values.empty()) return "";
  std::ranges::sort(values);
  const auto most = std::ranges::lower_bound(values, std::pair(values.back().first, std::size_t{0}));
  return fmt::format("MPIRUN: {} (min={} @ {}, max={} @ {}, med={})\n", label, values.front().first,
                     values.front().second, most->first, most->second, values[(values.size() - 1) / 2].first);
}

std::string unavailable_line(Statistic kind, const std::vector<RankStatistics>& ranks, std::string_view cause,
                             const std::function<bool(const RankStatistics&)>& lacks_it) {
  std::vector<int> lacking;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (lacks_it(ranks[rank])) lacking.push_back(static_cast<int>(rank));
  }
  if (lacking.empty()) return "";
  return fmt::format("MPIRUN: {} unavailable for {}: {}\n", statistic_names[static_cast<std::size_t>(kind)],
                     ranks_text(lacking), cause);
}

std::string rank_line(std::size_t rank, const std::string& node, Counters counters) {
  const auto traffic = [&](const std::string& one, const std::string& other) {
    return fmt::format("{} of {}", counted(counters[one + "_count"] + counters[other + "_count"], "message"),
                       counted(counters[one + "_bytes"] + counters[other + "_bytes"], "byte"));
  };
  const std::string busiest = counters["peers"] == 0
                                  ? ""
                                  : fmt::format(", most to rank {} ({})", counters["busiest_peer"],
                                                counted(counters["busiest_bytes"], "byte"));
  return fmt::format("MPIRUN: rank {} on {} sent {} to {}{}, and received {}\n", rank, node,
                     traffic("eager", "rendezvous"), counted(counters["peers"], "peer"), busiest,
                     traffic("expected", "unexpected"));
}

std::string runtime_lines(Statistic kind, const std::vector<RankStatistics>& ranks) {
  const auto counter_line = [&](const char* label, const char* name) {
    return spread_line(
        label, ranks, [&](const RankStatistics& rank) { return counter_value(rank.runtime.counters, name); });
  };
  std::string text;
  for (const Row& row : runtime_rows) {
    if (row.kind == kind) text += counter_line(row.label, row.counter);
  }
  if (kind == Statistic::p2p) {
    text += counter_line("Peers sent to", "peers");
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      const Counters& counters = ranks[rank].runtime.counters;
      if (!counters.empty()) text += rank_line(rank, ranks[rank].node, counters);
    }
  }
  return text + unavailable_line(kind, ranks, "no MPI_Finalize was called in berth's library",
                                 [](const RankStatistics& rank) { return rank.runtime.counters.empty(); });
}

std::string device_lines(const std::vector<RankStatistics>& ranks) {
  std::map<std::string, std::vector<int>> users;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const RuntimeStatistics& runtime = ranks[rank].runtime;
    if (!runtime.provider.empty())
      users[runtime.provider + " on " + runtime.device].push_back(static_cast<int>(rank));
  }
  std::string text;
  for (const auto& [device, its_ranks] : users)
    text += fmt::format("MPIRUN: Interconnect of {}: {}\n", ranks_text(its_ranks), device);
  return text;
}

std::string memory_lines(const std::vector<RankStatistics>& ranks) {
  std::string text = spread_line("Peak resident bytes", ranks, [](const RankStatistics& rank) {
    return rank.peak_memory ? std::optional(rank.peak_memory->count) : std::nullopt;
  });
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (const auto peak = ranks[rank].peak_memory) {
      text += fmt::format("MPIRUN: rank {} on {} had a peak of {:.1f} MiB resident\n", rank, ranks[rank].node,
                          static_cast<double>(peak->count) / (1 << 20));
    }
  }
  return text + unavailable_line(Statistic::memory, ranks, "the job was ended first",
                                 [](const RankStatistics& rank) { return !rank.peak_memory; });
}

std::string time_lines(const std::vector<RankStatistics>& ranks) {
  std::vector<TimesByFunction> times;
  times.reserve(ranks.size());
  for (const RankStatistics& rank : ranks) times.push_back(rank.runtime.times);
  return time_tables(times) +
         unavailable_line(Statistic::time, ranks, "berth's MPI_Finalize has reported no calls",
                          [](const RankStatistics& rank) { return rank.runtime.times.empty(); });
}

std::string adapter_lines(Statistic kind, const std::vector<RankStatistics>& ranks) {
  const bool counters = kind == Statistic::counters;
  const auto source = counters ? &AdapterCounters::counters : &AdapterCounters::driver;
  std::set<std::string> names;
  for (const RankStatistics& rank : ranks) {
    for (const auto& [name, value] : rank.adapter.*source) names.insert(name);
  }
  std::string text;
  for (const std::string& name : names) {
    text +=
        spread_line((counters ? "Counter " : "Driver ") + printable(name), ranks,
                    [&](const RankStatistics& rank) { return counter_value(rank.adapter.*source, name); });
  }
  return text + unavailable_line(kind, ranks,
                                 counters ? "the node shows no adapter's counters"
                                          : "the node shows no driver's statistics",
                                 [&](const RankStatistics& rank) { return (rank.adapter.*source).empty(); });
}

std::string statistic_lines(Statistic kind, const std::vector<RankStatistics>& ranks) {
  if (kind == Statistic::memory) return memory_lines(ranks);
  if (kind == Statistic::time) return time_lines(ranks);
  return kind >= Statistic::counters ? adapter_lines(kind, ranks) : runtime_lines(kind, ranks);
}

// The upper limit lets any two counts be added.
std::optional<std::int64_t> parse_rank_count(std::string_view text) {
  const auto count = parse_integer(text);
  return count && *count >= 0 && *count <= std::numeric_limits<std::int64_t>::max() / 2 ? count
                                                                                        : std::nullopt;
}

// A function's name goes to the user's terminal, and sets the width of a column.
bool is_function_name(std::string_view name) {
  constexpr std::size_t longest = 64;
  return !name.empty() && name.size() <= longest &&
         name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_") ==
             std::string_view::npos;
}

std::optional<FunctionTime> parse_function_time(std::string_view text) {
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos) return std::nullopt;
  const auto calls = parse_rank_count(text.substr(0, comma));
  const auto nanoseconds = parse_rank_count(text.substr(comma + 1));
  if (!calls || !nanoseconds || *calls == 0) return std::nullopt;
  return FunctionTime{static_cast<double>(*calls), static_cast<double>(*nanoseconds) / 1e9};
}

}  // namespace

std::set<Statistic> parse_statistics(std::string_view list) {
  if (list.empty()) return {Statistic::mpi, Statistic::memory, Statistic::time};
  std::set<Statistic> wanted;
  for (const std::string_view name : split(list, ',')) {
    if (const auto kind = find_enum<Statistic>(statistic_names, name)) {
      wanted.insert(*kind);
    } else if (same_ignoring_case(name, "all")) {
      for (std::size_t each = 0; each < statistic_names.size(); ++each)
        wanted.insert(static_cast<Statistic>(each));
    } else if (!same_ignoring_case(name, "none")) {
      throw Error(fmt::format("the statistics {} are not supported.", quote(name)),
                  fmt::format("Write {}, all or none.", fmt::join(statistic_names, ", ")));
    }
  }
  return wanted;
}

RuntimeStatistics parse_runtime_statistics(std::string_view text) {
  constexpr std::string_view time_prefix = "time:";
  RuntimeStatistics statistics;
  for (const std::string_view word : words(text)) {
    const auto [name, value] = split_assignment(word);
    if (name == "provider" || name == "device") {
      (name == "provider" ? statistics.provider : statistics.device) = printable(value.value_or(""));
    } else if (!name.starts_with(time_prefix)) {
      if (const auto count = parse_rank_count(value.value_or(""))) statistics.counters.emplace(name, *count);
    } else if (const auto function = name.substr(time_prefix.size()); is_function_name(function)) {
      if (const auto time = parse_function_time(value.value_or("")))
        statistics.times.emplace(function, *time);
    }
  }
  return statistics;
}

std::string statistics_text(const std::set<Statistic>& wanted, const std::vector<RankStatistics>& ranks) {
  std::string text =
      wanted.contains(Statistic::mpi) || wanted.contains(Statistic::ipath) ? device_lines(ranks) : "";
  for (const Statistic kind : wanted) text += statistic_lines(kind, ranks);
  return text;
}

}  // namespace berth::launch
