#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/accounting/usage_report.hpp"
#include "cli/common/commands.hpp"
#include "queue/accounting/history.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

Credential usage_key(const std::string& name) {
  for (const Credential key : {Credential::user, Credential::group, Credential::account, Credential::queue}) {
    if (same_ignoring_case(name, key_name(key))) return key;
  }
  throw Error(fmt::format("--by is {}.", quote(name)), "Use user, group, account or queue.");
}

}  // namespace

int usage(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth usage [--by KEY] [--from DATE] [--to DATE] [--records]",
       .summary =
           "Report what the jobs that ended in a period have used. Exit 1 if some records could not be read.",
       .example = "berth usage --by group --from 2026-11-01 --to 2026-11-30",
       .options = {{"by", "KEY", "a row for each user (the default), group, account or queue"},
                   from_option,
                   to_option,
                   {"records", nullptr,
                    "print each run of a job as a line of Torque's accounting log, which XDMoD reads"},
                   json_option}},
      arguments);
  const TimeSpan period = period_of(line);
  if (line.has("records")) {
    if (line.has("by") || line.has("json")) throw Error("--records cannot be given with --by or --json.");
    const std::size_t faults = read_history(engine_site(), period, [](const AccountingRecord& record) {
      if (record.type == 'E' || record.type == 'R') fmt::print("{}\n", to_string(record));
    });
    return faults == 0 ? 0 : 1;
  }
  const Credential key = usage_key(line.value("by").value_or("user"));
  const UsageReport report = usage_by(key, period);
  print_usage(report, key, line.has("json"));
  return report.faults == 0 ? 0 : 1;
}

}  // namespace berth::cli
