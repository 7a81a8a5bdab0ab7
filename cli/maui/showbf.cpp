#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "base/environment.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/command_line.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/maui_text.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

BackfillQuery backfill_query(const CommandLine& line) {
  BackfillQuery query{{{passwd_entry().name, group_name(::getegid()), "", default_queue}}};
  std::vector<std::string> resources;
  for (const auto& [option, value] : line.options) {
    if (const auto kind = find_enum<Credential>(credential_names.values, option))
      query.credentials[*kind] = value;
    if (option == "partition" && same_ignoring_case(value, "ALL")) continue;
    if (option == "feature" || option == "partition")
      resources.push_back(fmt::format("{}={}", option, value));
  }
  query.resources = fmt::to_string(fmt::join(resources, ","));
  return query;
}

Json window_json(const BackfillWindow& window) {
  return {{"slots", window.slots},
          {"duration_s", window.duration},
          {"hosts", json_list(window.hosts, [](const auto& host) {
             return Json{{"name", host.first}, {"slots", host.second}};
           })}};
}

}  // namespace

int showbf(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "showbf [OPTION...]",
             .summary = "Show how many slots a job could have at once, and for how long, without delaying "
                        "another. It does not count\n"
                        "the user's limits.",
             .example = "showbf -d 1:00:00",
             .options = {{"user,u", "NAME", "for a job of this user; by default you"},
                         {"group,g", "NAME", "for a job of this group"},
                         {"account,a", "NAME", "for a job of this account"},
                         {"class,c", "NAME", "for a job in this queue; by default batch"},
                         {"qos,q", "NAME", "for a job with this quality of service"},
                         {"feature,f", "NAME", "only nodes with this property"},
                         {"partition,p", "NAME", "only nodes of this partition"},
                         {"duration,d", "DURATION", "only windows that are at least this long"},
                         {"procs,r", "N", "only windows with at least this many slots"},
                         {"nodes,n", "N", "only windows with at least this many nodes"},
                         {"hosts,S", nullptr, "list the nodes of each window"},
                         json_option}},
            arguments);
  const Seconds shortest = parse_duration(line.value("duration").value_or("0"), "-d");
  const Slots fewest_slots{parse_count(line.value("procs").value_or("1"), "-r")};
  const std::int64_t fewest_nodes = parse_count(line.value("nodes").value_or("1"), "-n");
  const BackfillQuery query = backfill_query(line);
  std::vector<BackfillWindow> windows =
      open_scheduling_engine("showbf", "Use sinfo, or `sbatch --test-only`.")->backfill_windows(query);
  std::erase_if(windows, [&](const BackfillWindow& window) {
    return window.duration.value_or(shortest) < shortest || window.slots < fewest_slots ||
           std::ssize(window.hosts) < fewest_nodes;
  });
  if (line.has("json")) {
    print_json(json_list(windows, window_json));
    return 0;
  }
  fmt::print("backfill window (user: '{}' group: '{}' partition: {}) {}\n\n",
             query.credentials[Credential::user], query.credentials[Credential::group],
             line.value("partition").value_or("ALL"), maui_date(seconds_now()));
  if (windows.empty()) fmt::print("no procs available\n");
  for (const BackfillWindow& window : std::vector(windows.rbegin(), windows.rend())) {
    fmt::print(
        "{:>9} available {}\n", counted(window.slots.count, "proc"),
        window.duration ? fmt::format("for {:>11}", maui_duration(window.duration)) : "with no timelimit");
    if (!line.has("hosts")) continue;
    for (const auto& [name, slots] : window.hosts) fmt::print("    {}:{}\n", name, slots);
  }
  return 0;
}

}  // namespace berth::cli
