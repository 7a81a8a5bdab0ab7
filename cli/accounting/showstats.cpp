#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/accounting/usage_report.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/maui_text.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

// The cluster now, beside the totals of its ended jobs.
void print_summary(const UsageReport& report, bool as_json) {
  Slots slots;
  Slots free;
  for (const NodeStatus& node : open_engine()->nodes()) {
    if (node.down || node.mark.offline) continue;
    slots += node.cores;
    free += node.free;
  }
  const UsageTotals& all = report.all;
  if (as_json) {
    Json summary = totals_json(all);
    summary["slots"] = slots;
    summary["free_slots"] = free;
    summary["since"] = report.span ? Json(report.span->start) : Json();
    return print_json(summary);
  }
  const auto percent = [](double part, double whole) {
    return fmt::format("({:.1f}%)", whole > 0 ? 100 * part / whole : 0);
  };
  constexpr const char* row = "{:30} {:>20} {}\n";
  if (report.span)
    fmt::print("Jobs that ran from {} to {}\n\n", date_text(report.span->start), date_text(report.span->end));
  fmt::print(row, "Successful/Completed Jobs:", fmt::format("{}/{}", all.succeeded(), all.jobs()),
             percent(static_cast<double>(all.succeeded()), static_cast<double>(all.jobs())));
  fmt::print(row, "Avg/Max QTime:", maui_duration(all.mean_wait()) + "/" + maui_duration(all.longest_wait()),
             "");
  fmt::print(row, "Dedicated ProcHours:", fmt::format("{:.2f}", all.core_hours()), "");
  fmt::print(row, "Dedicated GPUHours:", fmt::format("{:.2f}", all.gpu_hours()), "");
  fmt::print(row, "Current Active/Total Procs:", fmt::format("{}/{}", slots - free, slots),
             percent(static_cast<double>((slots - free).count), static_cast<double>(slots.count)));
}

}  // namespace

int showstats(const Arguments& arguments) {
  const CommandLine line = parse({.synopsis = "showstats [-u|-g|-a|-c] [--from DATE] [--to DATE]",
                                  .summary = "Show how many jobs have ended and what they have used, in "
                                             "total, or by user, group, account or queue.",
                                  .example = "showstats -u",
                                  .options = {{"user,u", nullptr, "a row for each user"},
                                              {"group,g", nullptr, "a row for each group"},
                                              {"account,a", nullptr, "a row for each account"},
                                              {"class,c", nullptr, "a row for each queue"},
                                              from_option,
                                              to_option,
                                              json_option}},
                                 arguments);
  std::optional<Credential> key;
  for (const auto& [option, value] : line.options) {
    if (const auto kind = find_enum<Credential>(credential_names.values, option)) key = kind;
  }
  const UsageReport report = usage_by(key.value_or(Credential::user), period_of(line));
  if (key) {
    print_usage(report, *key, line.has("json"));
  } else {
    print_summary(report, line.has("json"));
  }
  return report.faults == 0 ? 0 : 1;
}

}  // namespace berth::cli
