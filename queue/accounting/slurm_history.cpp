#include "queue/accounting/slurm_history.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <map>
#include <numeric>
#include <random>
#include <tuple>

#include "base/text.hpp"
#include "managers/slurm/client.hpp"

namespace berth::slurm {
namespace {

constexpr auto sacct_fields = std::to_array<const char*>(
    {"JobIDRaw", "JobName", "User", "Group", "Account", "Partition", "Submit", "Eligible", "Start", "End",
     "NodeList", "AllocTRES", "TimelimitRaw", "TotalCPU", "ExitCode", "TRESUsageInTot"});

// The value of NAME in "cpu=4,mem=2G,gres/gpu=1".
std::string_view tres_of(std::string_view list, std::string_view name) {
  for (const std::string_view item : split(list, ',')) {
    if (const auto [key, value] = split_assignment(item); key == name) return value.value_or("");
  }
  return {};
}

// "1500M" or "1.50G"
Bytes size_of(std::string_view text) {
  const auto unit = text.empty() ? std::string_view::npos : std::string_view("KMGTP").find(text.back());
  if (unit != std::string_view::npos) text.remove_suffix(1);
  const int shift = unit == std::string_view::npos ? 0 : 10 * (static_cast<int>(unit) + 1);
  return {std::llround(std::ldexp(parse_number(text).value_or(0), shift))};
}

// "1-02:03:04" or "03:04.567"
Seconds cpu_time_of(std::string text) {
  std::ranges::replace(text, '-', ':');
  return text.empty() ? Seconds{} : parse_duration(text.substr(0, text.find('.')), "TotalCPU");
}

// Text that is no number, such as UNLIMITED, counts as 0.
std::int64_t count_in(const Row& row, std::string_view text, std::int64_t most) {
  const std::int64_t count = parse_integer(text).value_or(0);
  if (count < 0 || count > most)
    throw Error(
        fmt::format("sacct's record of job {} has {}, which is out of range.", row.at("JobIDRaw"), count));
  return count;
}

// sacct tells only the totals, so they are spread evenly over the hosts.
std::vector<ExecHost> hosts_of(const Row& row) {
  const std::vector<std::string> names = expand_hosts(row.at("NodeList"));
  const auto share = [&](std::string_view resource, std::size_t host) {
    const std::int64_t total =
        count_in(row, tres_of(row.at("AllocTRES"), resource), std::ssize(names) * most_slots_per_node.count);
    return (total + std::ssize(names) - 1 - static_cast<std::int64_t>(host)) / std::ssize(names);
  };
  std::vector<ExecHost> hosts;
  for (std::size_t index = 0; index < names.size(); ++index) {
    ExecHost& host = hosts.emplace_back(ExecHost{names[index], Slots{share("cpu", index)}});
    host.gpus.resize(static_cast<std::size_t>(share("gres/gpu", index)));
    std::iota(host.gpus.begin(), host.gpus.end(), 0);
  }
  return hosts;
}

Job job_of(const Row& row) {
  const std::string& tres = row.at("AllocTRES");
  Job job{.key = job_key(count_in(row, row.at("JobIDRaw"), UINT32_MAX)),
          .id = row.at("JobIDRaw") + ".slurm",
          .name = row.at("JobName"),
          .owner = row.at("User"),
          .group = row.at("Group"),
          .account = row.at("Account"),
          .queue = row.at("Partition"),
          .state = JobState::complete,
          .submitted = parse_epoch(row.at("Submit")).value_or(Time{}),
          .released = parse_epoch(row.at("Eligible")),
          .ended = parse_epoch(row.at("End"))};
  if (tres_of(tres, "cpu").empty()) return job;
  job.started = parse_epoch(row.at("Start"));
  job.hosts = hosts_of(row);
  job.cpu_time = cpu_time_of(row.at("TotalCPU"));
  job.resources = fmt::format("procs={}", tres_of(tres, "cpu"));
  if (const Bytes memory = size_of(tres_of(tres, "mem")); memory > Bytes{})
    job.resources += ",mem=" + size_text(memory);
  if (const std::int64_t minutes = count_in(row, row.at("TimelimitRaw"), UINT32_MAX); minutes > 0)
    job.resources += ",walltime=" + clock_text(std::chrono::minutes(minutes));
  // This is "STATUS:SIGNAL".
  const auto exit = split(row.at("ExitCode"), ':');
  const std::int64_t signal = count_in(row, exit.back(), UINT8_MAX);
  job.exit_status = static_cast<int>(signal > 0 ? exit_status::signal_base + signal
                                                : count_in(row, exit.front(), UINT8_MAX));
  return job;
}

// sacct has a row for each run of a job, in the order of time. The state of a row does not tell whether the
// job ran again, but a later row does. The owner and the name tell a job from one that has reused its number.
void requeue_earlier_runs(std::vector<Job>& jobs) {
  std::map<std::tuple<JobKey, std::string, std::string>, Job*> latest;
  for (Job& job : jobs) {
    Job* const earlier = std::exchange(latest[{job.key, job.owner, job.name}], &job);
    if (earlier != nullptr && earlier->started && earlier->ended) requeue(*earlier);
  }
}

std::string slurm_time(Time time) { return fmt::format("{:%Y-%m-%dT%H:%M:%S}", local_time(time)); }

}  // namespace

std::vector<Job> parse_sacct(std::string_view output, std::string_view delimiter) {
  std::vector<std::string> values;
  boost::algorithm::iter_split(values, output, boost::algorithm::first_finder(delimiter));
  std::vector<Job> jobs;
  for (std::size_t first = 0; first + sacct_fields.size() < values.size(); first += sacct_fields.size()) {
    Row row;
    for (std::size_t field = 0; field < sacct_fields.size(); ++field)
      row[sacct_fields[field]] = trim(values[first + field]);
    // A job's steps follow it, with ids such as "12.batch", and only they have measured memory.
    if (row.at("JobIDRaw").find('.') == std::string::npos) {
      jobs.push_back(job_of(row));
    } else if (const std::string_view memory = tres_of(row.at("TRESUsageInTot"), "mem");
               !jobs.empty() && !memory.empty()) {
      jobs.back().memory = std::max(jobs.back().memory.value_or(Bytes{}), size_of(memory));
    }
  }
  requeue_earlier_runs(jobs);
  return jobs;
}

std::vector<Job> ended_jobs(const SiteFile& site, TimeSpan period) {
  // A job's name could hold any fixed delimiter.
  std::random_device random;
  const std::string delimiter = fmt::format("|{:x}{:x}|", random(), random());
  // sacct takes the time 0 for none at all, and works in its own time zone.
  constexpr Seconds margin = std::chrono::days(1);
  std::vector<Job> jobs = parse_sacct(
      Client(site).run({"sacct", "--allusers", "--duplicates", "--noheader", "--parsable",
                        "--delimiter=" + delimiter, fmt::format("--format={}", fmt::join(sacct_fields, ",")),
                        "--starttime=" + slurm_time(std::max(period.start - margin, Time(2 * margin))),
                        "--endtime=" + slurm_time(std::min(period.end, seconds_now()) + margin)}),
      delimiter);
  std::erase_if(jobs, [&](const Job& job) {
    const auto end = job.requeued_runs.empty() ? job.ended : job.requeued_runs.back().ended;
    return end < period.start || end >= period.end;
  });
  return jobs;
}

}  // namespace berth::slurm
