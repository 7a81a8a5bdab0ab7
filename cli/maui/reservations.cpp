#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/calendar.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_actions.hpp"
#include "cli/common/job_views.hpp"
#include "cli/common/maui_text.hpp"
#include "maui_policy/request.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

std::vector<std::string> colon_list(std::string_view option, std::string_view list) {
  std::vector<std::string> names;
  for (const std::string_view name : split(list, ':')) {
    if (!is_name(name))
      throw Error(fmt::format("--{} is {}.", option, quote(list)), "Give names, with colons between them.");
    names.emplace_back(name);
  }
  return names;
}

TimeSpan reserved_span(const CommandLine& line) {
  const Time now = seconds_now();
  const auto start = line.value("start");
  const auto end = line.value("end");
  const auto duration = line.value("duration");
  if (end && duration) throw Error("-e and -d are both given.", "Use one.");
  TimeSpan span{start ? parse_maui_time(*start, now, "-s") : now};
  if (end) span.end = parse_maui_time(*end, now, "-e");
  if (duration && !same_ignoring_case(*duration, "INFINITY"))
    span.end = span.start + parse_duration(*duration, "-d");
  if (span.end <= span.start) throw Error("the reservation would not end after it starts.");
  return span;
}

ReservationRules reservation_rules(const CommandLine& line) {
  ReservationRules rules{.span = reserved_span(line)};
  for (const auto& [option, value] : line.options) {
    if (option == "features") rules.features = colon_list(option, value);
    const auto kind = find_enum<Credential>(credential_names.values, option);
    for (const std::string& name : kind ? colon_list(option, value) : Arguments{})
      rules.acl.push_back({*kind, name});
  }
  rules.name = line.value("name").value_or(rules.acl.empty() ? "SYSTEM" : rules.acl.front().name);
  if (!is_name(rules.name))
    throw Error(fmt::format("-n {} is not a name.", quote(rules.name)), "Use letters, digits, - and _.");
  if (const auto size = line.value("resources")) {
    const auto [name, value] = split_assignment(*size);
    if (!same_ignoring_case(name, "PROCS"))
      throw Error(fmt::format("-r {} is not supported.", quote(*size)), "Write PROCS=N.");
    rules.task_size = Slots{parse_count(value.value_or(""), "PROCS")};
  }
  const std::string& what = line.operands.front();
  if (const std::string upper = upper_case(what);
      upper.starts_with("TASKS==") || upper.starts_with("TASKS>=")) {
    rules.tasks = parse_count(what.substr(what.rfind('=') + 1), "TASKS");
  } else if (trim(what).empty()) {
    throw Error("no host is named.", "ALL reserves every node.");
  } else {
    rules.hosts = what;
  }
  return rules;
}

Slots reserved_slots(const ReservationStatus& reservation) {
  Slots slots;
  for (const ExecHost& host : reservation.hosts) slots += host.slots;
  return slots;
}

std::optional<Time> reservation_end(const ReservationStatus& reservation) {
  return reservation.window.end == forever ? std::nullopt : std::optional(reservation.window.end);
}

Json reservation_json(const ReservationStatus& reservation) {
  return {{"name", reservation.rules.name},
          {"standing", reservation.standing},
          {"start", reservation.window.start},
          {"end", reservation_end(reservation)},
          {"hosts", json_list(reservation.hosts,
                              [](const ExecHost& host) {
                                return Json{{"name", host.name}, {"slots", host.slots}};
                              })},
          {"admits", json_list(reservation.rules.acl, [](const AclEntry& each) {
             return Json{{"kind", lower_case(credential_names[each.kind])}, {"name", each.name}};
           })}};
}

void print_reservations(const std::vector<ReservationStatus>& reservations, bool with_hosts) {
  constexpr const char* row = "{:18} {:>8} {:>11} {:>11} {:>11} {:>9} {}\n";
  const Time now = seconds_now();
  fmt::print("Reservations\n\n");
  fmt::print(row, "ReservationID", "Type", "Start", "End", "Duration", "N/P", "StartTime");
  fmt::print("\n");
  for (const ReservationStatus& each : reservations) {
    // A permanent reservation has no start of its own, so it is shown as starting now.
    const Time start = each.window.start == Time{} ? now : each.window.start;
    fmt::print(row, each.rules.name, each.standing ? "Standing" : "User", maui_duration(start - now),
               maui_duration(each.window.end - now), maui_duration(each.window.end - start),
               fmt::format("{}/{}", each.hosts.size(), reserved_slots(each)), maui_date(start));
    for (const ExecHost& host : with_hosts ? each.hosts : std::vector<ExecHost>{})
      fmt::print("  {}  {}\n", host.name, counted(host.slots.count, "slot"));
  }
  fmt::print("\n{} located\n", counted(std::ssize(reservations), "reservation"));
}

}  // namespace

int setres(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "setres [OPTION...] HOSTS|ALL|TASKS==N",
       .summary =
           "Reserve nodes for the jobs that the options admit or, if they admit none, for maintenance. HOSTS "
           "is a list of names or regular expressions.\n"
           "A TIME is [HH[:MM[:SS]]][_MO[/DD[/YY]]], or +[[DD:]HH:]MM:SS. Running jobs are not affected.",
       .example = "setres -s 8:00_12/31 -d 4:00:00 -n repairs 'n0[1-4]'",
       .options = {{"start,s", "TIME", "when it begins; by default now"},
                   {"end,e", "TIME", "when it ends; by default never"},
                   {"duration,d", "DURATION", "how long it lasts, in place of --end"},
                   {"name,n", "NAME", "its name, to which a number is added"},
                   {"user,u", "A:B", "admit these users"},
                   {"group,g", "A:B", "admit these groups"},
                   {"account,a", "A:B", "admit these accounts"},
                   {"class,c", "A:B", "admit jobs in these queues"},
                   {"qos,q", "A:B", "admit jobs with these qualities of service"},
                   {"features,f", "A:B", "only nodes with these properties"},
                   {"resources,r", "PROCS=N", "the size of a task; by default a whole node"}},
       .fewest_operands = 1,
       .most_operands = 1},
      arguments);
  const ReservationRules rules = reservation_rules(line);
  const auto engine = open_scheduling_engine("setres", "Use `scontrol create reservation`.");
  const ReservationStatus made = engine->reserve(rules);
  const std::int64_t tasks =
      rules.task_size ? reserved_slots(made) / *rules.task_size : std::ssize(made.hosts);
  fmt::print("reservation '{}' created on {} ({})\n", made.rules.name,
             counted(std::ssize(made.hosts), "node"), counted(tasks, "task"));
  for (const ExecHost& host : made.hosts) fmt::print("{}:{}\n", host.name, host.slots);
  return 0;
}

int showres(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "showres [-n] [NAME]",
       .summary = "List standing and administrative reservations, each with its current or next period.",
       .example = "showres -n",
       .options = {{"hosts,n", nullptr, "add their hosts"}, json_option},
       .most_operands = 1},
      arguments);
  std::vector<ReservationStatus> reservations = open_engine()->reservations();
  if (!line.operands.empty()) {
    std::erase_if(reservations,
                  [&](const ReservationStatus& each) { return each.rules.name != line.operands.front(); });
    if (reservations.empty())
      throw Error(fmt::format("there is no reservation {}.", quote(line.operands.front())));
  }
  if (line.has("json")) {
    print_json(json_list(reservations, reservation_json));
  } else {
    print_reservations(reservations, line.has("hosts"));
  }
  return 0;
}

int releaseres(const Arguments& arguments) {
  const CommandLine line = parse({.synopsis = "releaseres NAME...",
                                  .summary = "Remove reservations that setres made.",
                                  .example = "releaseres repairs.0",
                                  .fewest_operands = 1,
                                  .most_operands = any_number},
                                 arguments);
  const auto engine = open_scheduling_engine("releaseres", "Use `scontrol delete reservation`.");
  return for_each_operand("releaseres", line.operands, [&](const std::string& name) {
    engine->unreserve(name);
    fmt::print("released User reservation '{}'\n", name);
  });
}

}  // namespace berth::cli
