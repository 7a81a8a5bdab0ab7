#include "queue/accounting/pbs_history.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "queue/job_id.hpp"

namespace berth {
namespace {

using RecordsByJob = std::map<std::string, AccountingRecord>;

AccountingRecord with_run(AccountingRecord requeue, const AccountingRecord& start) {
  requeue.fields = start.fields;
  // Torque puts no usage in an S record. It does not quote a job's name, which may look like such a field.
  std::erase_if(requeue.fields, [](const auto& field) { return field.first.starts_with("resources_used."); });
  requeue.add("end", std::to_string(parse_accounting_stamp(requeue.stamp).time_since_epoch().count()));
  return requeue;
}

// Visits the R records of runs that started before `time`. The search for their S records goes back through
// the logs, twice as many days in each round, and stops when all are found.
std::size_t find_earlier_starts(const std::filesystem::path& directory, Time time, RecordsByJob requeues,
                                const RecordVisitor& visit) {
  std::size_t faults = 0;
  for (Seconds length = std::chrono::days(1); !requeues.empty() && time > Time{}; length *= 2) {
    const TimeSpan days{std::max(time - length, Time{}), time};
    RecordsByJob latest;
    faults += read_accounting_logs(directory, days, [&](const AccountingRecord& record) {
      if (requeues.contains(record.job) &&
          std::string_view("SRE").find(record.type) != std::string_view::npos)
        latest[record.job] = record;
    });
    for (const auto& [job, record] : latest) {
      const AccountingRecord requeue = requeues.extract(job).mapped();
      if (record.type == 'S') visit(with_run(requeue, record));
    }
    time = days.start;
  }
  return faults;
}

}  // namespace

std::size_t read_pbs_history(const SiteFile& site, TimeSpan period, const RecordVisitor& visit) {
  const std::filesystem::path directory = site.pbs_home() / "server_priv" / "accounting";
  if (::access(directory.c_str(), R_OK | X_OK) != 0) {
    throw Error(fmt::format("cannot read {}'s accounting logs in {}.", traits_of(site.manager).title,
                            directory.native()),
                "Run this as root, on the machine of pbs_server.");
  }
  RecordsByJob starts;
  RecordsByJob requeues_without_start;
  // The jobs that have had an E or R record. qrerun also takes a job that has ended, and no run is charged
  // for that R record.
  std::vector<JobKey> have_stopped;
  const std::size_t faults = read_accounting_logs(directory, period, [&](const AccountingRecord& record) {
    if (record.type == 'S') starts[record.job] = record;
    if (record.type != 'E' && record.type != 'R') return visit(record);
    const auto start = starts.extract(record.job);
    const JobKey key = parse_job_id(record.job).value_or(ParsedId{}).key;
    const bool is_bare = record.type == 'R' && record.fields.empty();
    if (!is_bare) {
      visit(record);
    } else if (start) {
      visit(with_run(record, start.mapped()));
    } else if (std::ranges::count(have_stopped, key) == 0) {
      requeues_without_start[record.job] = record;
    }
    have_stopped.push_back(key);
  });
  return faults + find_earlier_starts(directory, period.start, std::move(requeues_without_start), visit);
}

}  // namespace berth
