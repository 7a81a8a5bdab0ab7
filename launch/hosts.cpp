#include "launch/hosts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <unordered_map>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "managers/site_file.hpp"
#include "maui_policy/cluster.hpp"
#include "maui_policy/request.hpp"

namespace berth::launch {
namespace {

Host parse_host(std::string_view entry) {
  const auto colon = entry.find(':');
  const std::string_view name = trim(entry.substr(0, colon));
  if (!is_name(name))
    throw Error(fmt::format("{} is not a host.", quote(entry)), "Write NAME or NAME:SLOTS.");
  return {std::string(name), Slots{colon == std::string_view::npos
                                       ? 1
                                       : parse_count(trim(entry.substr(colon + 1)), "the number of slots")}};
}

// As in Open MPI, max_slots gives the slots if nothing else does.
Host parse_host_line(std::string_view line) {
  if (line.find('=') == std::string_view::npos) return parse_host(line);
  const std::vector<std::string_view> fields = words(line);
  Host host = parse_host(fields.front());
  bool has_slots = false;
  for (const std::string_view field : std::span(fields).subspan(1)) {
    const auto [name, value] = split_assignment(field);
    const bool is_maximum = same_ignoring_case(name, "max_slots") || same_ignoring_case(name, "max-slots");
    if (!value || (!is_maximum && !same_ignoring_case(name, "slots")))
      throw Error(fmt::format("{} is not supported after a host.", quote(field)), "Write NAME slots=SLOTS.");
    const Slots slots{parse_count(*value, "the number of slots")};
    if (!is_maximum || !has_slots) host.slots = slots;
    has_slots = true;
  }
  return host;
}

}  // namespace

std::vector<Host> merge_repeats(const std::vector<Host>& entries) {
  std::vector<Host> hosts;
  std::unordered_map<std::string, std::size_t> position_of;
  for (const Host& entry : entries) {
    const auto [position, is_new] = position_of.emplace(lower_case(entry.name), hosts.size());
    if (is_new) hosts.push_back({entry.name, {}});
    hosts[position->second].slots += entry.slots;
  }
  return hosts;
}

std::vector<Host> parse_host_file(std::string_view text, const std::string& file) {
  std::vector<Host> entries;
  for (const Line& line : content_lines(text)) {
    entries.push_back(at_position({file, line.number}, [&] { return parse_host_line(line.text); }));
  }
  if (entries.empty())
    throw Error(fmt::format("{} lists no hosts.", file), "Write NAME or NAME:SLOTS on each line.");
  return merge_repeats(entries);
}

std::vector<Host> parse_host_list(std::string_view list) { return merge_repeats(parse_host_runs(list)); }

std::vector<Host> parse_host_runs(std::string_view list) {
  std::vector<Host> runs;
  for (const std::string_view entry : split(list, ',')) runs.push_back(parse_host(entry));
  return runs;
}

std::string host_list(const std::vector<Host>& runs) {
  std::string list;
  for (const Host& run : runs) list += fmt::format("{}{}:{}", list.empty() ? "" : ",", run.name, run.slots);
  return list;
}

void append_run(std::vector<Host>& runs, const Host& run) {
  if (runs.empty() || runs.back().name != run.name) runs.push_back({run.name, {}});
  runs.back().slots += run.slots;
}

bool on_virtual_nodes() {
  const auto manager = manager_of_job();
  return manager && !traits_of(*manager).is_cluster;
}

void refuse_overfull_machine(Slots ranks) {
  if (ranks > most_slots_per_node)
    throw Error(fmt::format("{} ranks are past the limit of {} on one machine.", ranks, most_slots_per_node));
}

RoundRobinHosts::RoundRobinHosts(std::vector<Host> hosts, bool by_node)
    : hosts_(std::move(hosts)), by_node_(by_node) {}

std::vector<Host> RoundRobinHosts::take(std::optional<Slots> ranks) {
  Slots slots;
  for (const Host& host : hosts_) slots += host.slots;
  Slots left = ranks.value_or(slots);
  refuse_overfull_machine(Slots{divide_rounding_up(left.count, std::ssize(hosts_))});
  std::vector<Host> runs;
  while (left > Slots{}) {
    if (unfilled_.empty()) unfilled_.assign(hosts_.begin(), hosts_.end());
    Host host = std::move(unfilled_.front());
    unfilled_.pop_front();
    const Slots here = by_node_ ? Slots{1} : std::min(left, host.slots);
    append_run(runs, {host.name, here});
    left = left - here;
    host.slots = host.slots - here;
    if (host.slots > Slots{})
      unfilled_.insert(by_node_ ? unfilled_.end() : unfilled_.begin(), std::move(host));
  }
  return runs;
}

}  // namespace berth::launch
