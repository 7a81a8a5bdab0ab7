#include "launch/statistics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launch/rank_map.hpp"

namespace berth::launch {
namespace {

constexpr std::array<std::string_view, 5> statistic_names = {"mpi", "ipath", "p2p", "counters", "devstats"};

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

using Source = const Counters& (*)(const RankStatistics&);

// Gives the minimum, maximum and median of a counter, over the ranks that have it. Of two middle values, the
// median is the lower.
std::string spread_line(const std::string& label, const std::string& counter, Source source,
                        const std::vector<RankStatistics>& ranks) {
  std::vector<std::pair<std::int64_t, std::size_t>> values;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const Counters& counters = source(ranks[rank]);
    if (const auto found = counters.find(counter); found != counters.end())
      values.emplace_back(found->second, rank);
  }
  if (values.empty()) return "";
  std::ranges::sort(values);
  const auto most = std::ranges::lower_bound(values, std::pair(values.back().first, std::size_t{0}));
  return fmt::format("MPIRUN: {} (min={} @ {}, max={} @ {}, med={})\n", label, values.front().first,
                     values.front().second, most->first, most->second, values[(values.size() - 1) / 2].first);
}

std::string unavailable_line(Statistic kind, Source source, const std::vector<RankStatistics>& ranks,
                             std::string_view cause) {
  std::vector<int> lacking;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (source(ranks[rank]).empty()) lacking.push_back(static_cast<int>(rank));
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
  const Source source = [](const RankStatistics& rank) -> const Counters& { return rank.runtime; };
  std::string text;
  for (const Row& row : runtime_rows) {
    if (row.kind == kind) text += spread_line(row.label, row.counter, source, ranks);
  }
  if (kind == Statistic::p2p) {
    text += spread_line("Peers sent to", "peers", source, ranks);
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      if (!ranks[rank].runtime.empty()) text += rank_line(rank, ranks[rank].node, ranks[rank].runtime);
    }
  }
  return text + unavailable_line(kind, source, ranks, "no MPI_Finalize was called in berth's library");
}

std::string adapter_lines(Statistic kind, const std::vector<RankStatistics>& ranks) {
  const bool counters = kind == Statistic::counters;
  const Source port = [](const RankStatistics& rank) -> const Counters& { return rank.adapter.counters; };
  const Source driver = [](const RankStatistics& rank) -> const Counters& { return rank.adapter.driver; };
  const Source source = counters ? port : driver;
  std::set<std::string> names;
  for (const RankStatistics& rank : ranks) {
    for (const auto& [name, value] : source(rank)) names.insert(name);
  }
  std::string text;
  for (const std::string& name : names)
    text += spread_line((counters ? "Counter " : "Driver ") + printable(name), name, source, ranks);
  return text + unavailable_line(kind, source, ranks,
                                 counters ? "the node shows no adapter's counters"
                                          : "the node shows no driver's statistics");
}

}  // namespace

std::set<Statistic> parse_statistics(std::string_view list) {
  if (list.empty()) return {Statistic::mpi};
  std::set<Statistic> wanted;
  for (const std::string_view name : split(list, ',')) {
    if (const auto kind = find_enum<Statistic>(statistic_names, name)) {
      wanted.insert(*kind);
    } else if (same_ignoring_case(name, "all")) {
      wanted = {Statistic::mpi, Statistic::ipath, Statistic::p2p, Statistic::counters, Statistic::devstats};
    } else if (!same_ignoring_case(name, "none")) {
      throw Error(fmt::format("the statistics {} are not supported.", quote(name)),
                  fmt::format("Write {}, all or none.", fmt::join(statistic_names, ", ")));
    }
  }
  return wanted;
}

std::string statistics_text(const std::set<Statistic>& wanted, const std::vector<RankStatistics>& ranks) {
  std::string text;
  for (const Statistic kind : wanted)
    text += kind >= Statistic::counters ? adapter_lines(kind, ranks) : runtime_lines(kind, ranks);
  return text;
}

}  // namespace berth::launch
