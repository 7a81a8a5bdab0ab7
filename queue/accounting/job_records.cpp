#include "queue/accounting/job_records.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"

namespace berth {
namespace {

std::string epoch_text(Time time) { return std::to_string(time.time_since_epoch().count()); }

std::string kibibytes_text(Bytes size) { return fmt::format("{}kb", divide_rounding_up(size.count, 1024)); }

// Adds exec_host and exec_gpus. Readers count the numbers in them, so a host whose cores are not known gets
// the first ones.
void add_hosts(AccountingRecord& record, const Job& job) {
  std::vector<std::string> hosts;
  std::vector<std::string> gpus;
  for (const ExecHost& host : job.hosts) {
    std::vector<int> cores = host.cores;
    std::ranges::sort(cores);
    const bool is_known =
        std::ssize(cores) == host.slots.count && std::ranges::adjacent_find(cores) == cores.end();
    hosts.push_back(fmt::format("{}/{}", host.name,
                                is_known                 ? number_ranges(cores)
                                : host.slots == Slots{1} ? "0"
                                                         : fmt::format("0-{}", host.slots.count - 1)));
    for (const int gpu : host.gpus) gpus.push_back(fmt::format("{}-gpu/{}", host.name, gpu));
  }
  record.add("exec_host", fmt::to_string(fmt::join(hosts, "+")));
  if (!gpus.empty()) record.add("exec_gpus", fmt::to_string(fmt::join(gpus, "+")));
}

AccountingRecord start_record(const Job& job) {
  const Time start = job.started.value();
  AccountingRecord record{accounting_stamp(start), 'S', job.id};
  record.add("user", job.owner);
  record.add("group", job.group);
  if (!job.account_or_project().empty()) record.add("account", job.account_or_project());
  record.add("jobname", display_name(job));
  record.add("queue", job.queue);
  record.add("ctime", epoch_text(job.submitted));
  record.add("qtime", epoch_text(job.submitted));
  record.add("etime", epoch_text(std::min(job.eligible(), start)));
  record.add("start", epoch_text(start));
  record.add("owner", fmt::format("{}@{}", job.owner, job.id.substr(job.id.find('.') + 1)));
  add_hosts(record, job);
  for (const std::string_view item : split(job.resources, ',')) {
    const auto [name, value] = split_assignment(item);
    record.add(fmt::format("Resource_List.{}", name), value.value_or(""));
  }
  // XDMoD reads the GPUs of nodes= by itself, but not those of select=.
  if (const Request request = parse_resource_list(job.resources); request.is_select && request.gpus() > 0)
    record.add("Resource_List.ngpus", std::to_string(request.gpus()));
  return record;
}

AccountingRecord end_record(const Job& job, char type) {
  AccountingRecord record = start_record(job);
  const Time end = job.ended.value();
  record.stamp = accounting_stamp(end);
  record.type = type;
  Slots slots;
  for (const ExecHost& host : job.hosts) slots += host.slots;
  record.add("session", std::to_string(job.session));
  record.add("total_execution_slots", std::to_string(slots.count));
  record.add("unique_node_count", std::to_string(job.hosts.size()));
  record.add("end", epoch_text(end));
  if (type == 'E') record.add("Exit_status", std::to_string(job.exit_status.value_or(exit_status::lost)));
  // A job with neither figure was not measured.
  if (job.memory || job.cpu_time > Seconds{}) record.add("resources_used.cput", clock_text(job.cpu_time));
  if (job.memory) record.add("resources_used.mem", kibibytes_text(*job.memory));
  if (job.virtual_memory) record.add("resources_used.vmem", kibibytes_text(*job.virtual_memory));
  record.add("resources_used.walltime",
             clock_text(job.preempted_at.value_or(end) - job.started.value() - job.time_suspended));
  return record;
}

}  // namespace

std::vector<AccountingRecord> records_of(const Job& job) {
  std::vector<AccountingRecord> records = {{accounting_stamp(job.submitted), 'Q', job.id}};
  records.back().add("queue", job.queue);
  for (const Job& run : job.requeued_runs) {
    records.push_back(start_record(run));
    records.push_back(end_record(run, 'R'));
  }
  if (job.started) records.push_back(start_record(job));
  if (job.started && job.ended) {
    records.push_back(end_record(job, 'E'));
  } else if (job.ended) {
    records.push_back({accounting_stamp(*job.ended), 'D', job.id});
    records.back().add("requestor", job.owner);
  }
  return records;
}

}  // namespace berth
