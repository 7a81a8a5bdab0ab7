#include "queue/cluster_engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "base/text.hpp"

namespace berth {
namespace {

void add_member(Job& array, const Job& member) {
  const Progress own = progress_of(member);
  Progress& all = array.members.value();
  all = {all.total + 1, all.started + own.started, all.succeeded + own.succeeded, all.ended + own.ended,
         all.deleted + own.deleted};
  if (member.started) array.started = std::min(array.started.value_or(forever), *member.started);
  array.ended = all.ended == all.total ? std::max(array.ended, member.ended) : std::nullopt;
  if (array.exit_status == 0) array.exit_status = member.exit_status;
  // An array shows the state of its member that comes latest in this list.
  const std::string_view precedence = "CHWQSR";
  if (precedence.find(static_cast<char>(member.state)) > precedence.find(static_cast<char>(array.state))) {
    array.state = member.state;
    array.comment = member.comment;
  }
}

// Replaces the members of each array with one record for the whole array. The jobs must be in order of keys.
std::vector<Job> fold_arrays(const std::vector<Job>& jobs) {
  std::vector<Job> folded;
  for (const Job& job : jobs) {
    const JobKey whole = job_key(number_of(job.key));
    if (folded.empty() || folded.back().key != whole) folded.push_back(job);
    if (job.key == whole) continue;
    Job& array = folded.back();
    if (!array.members) {
      array.key = whole;
      array.id = job.id.substr(0, job.id.find('[') + 1) + job.id.substr(job.id.find(']'));
      array.members = {.total = 0};
      array.hosts.clear();
    }
    add_member(array, job);
  }
  for (Job& job : folded) {
    if (!job.ended) job.exit_status.reset();
  }
  return folded;
}

}  // namespace

Error unsupported_on(Manager manager, std::string_view what, std::string_view remedy) {
  return Error(fmt::format("{} is not supported on {}.", what, traits_of(manager).title), remedy);
}

std::vector<Job> ClusterEngine::current_list(std::optional<JobNumber> number, bool reasons) {
  if (!reused_) return list(number, reasons);
  std::vector<Job> jobs;
  std::ranges::copy_if(*reused_, std::back_inserter(jobs),
                       [&](const Job& job) { return !number || number_of(job.key) == *number; });
  return jobs;
}

std::vector<Job> ClusterEngine::jobs(const JobQuery& query) {
  const auto named = parse_job_id(query.id);
  std::vector<Job> jobs;
  if (named || query.id.empty())
    jobs = current_list(named ? std::optional(number_of(named->key)) : std::nullopt, query.reasons);
  const bool one_member = named && index_of(named->key);
  std::erase_if(jobs, [&](const Job& job) {
    return named && (one_member ? job.key : job_key(number_of(job.key))) != named->key;
  });
  if (jobs.empty() && !query.id.empty())
    throw PbsError(PbsCode::unknown_job, "Unknown Job Id " + quote(query.id));
  std::ranges::sort(jobs, {}, &Job::key);
  return filtered(query.members || one_member ? std::move(jobs) : fold_arrays(jobs), query);
}

std::vector<JobCount> ClusterEngine::job_counts(const CountBy& detail) {
  std::vector<JobCount> counts;
  for (const Job& job : current_list(std::nullopt, detail == CountBy::rule))
    counts.push_back({job.owner, job.queue, job.state, detail == CountBy::rule ? job.binding_rule : "", 1});
  return merged(counts);
}

std::vector<Job> ClusterEngine::named_jobs(const JobQuery& query) {
  if (query.id.empty()) throw PbsError(PbsCode::unknown_job, "Unknown Job Id " + quote(query.id));
  return jobs(query);
}

Job ClusterEngine::first_waiting(const std::string& id) {
  const std::vector<Job> members = named_jobs({id, true, true});
  const auto waiting = std::ranges::find(members, JobState::queued, &Job::state);
  return waiting != members.end() ? *waiting
         : members.size() == 1    ? members.front()
                                  : fold_arrays(members).front();
}

Job ClusterEngine::wait_for(const std::string& id) {
  // No manager can call back, so this polls. The pause grows, because many users may be waiting.
  constexpr std::chrono::milliseconds longest_pause = Seconds(10);
  for (std::chrono::milliseconds pause(100);; pause = std::min(pause * 9 / 8, longest_pause)) {
    if (Job job = named_jobs({id}).front(); job.ended) return job;
    std::this_thread::sleep_for(pause);
  }
}

void ClusterEngine::set_match_policy(const MatchPolicy& policy) {
  const std::filesystem::path file = site_file_path();
  if (!std::filesystem::exists(file)) {
    throw Error(fmt::format("there is no {} to keep the policy in.", file.native()),
                fmt::format("As root, run `berth setup {} --policy {}`.", to_string(site.manager),
                            to_string(policy)));
  }
  const std::string before = read_file(file);
  std::string text;
  for (const std::string_view line : split(trim(before), '\n')) {
    if (!same_ignoring_case(split_assignment(line).name, "policy")) text += fmt::format("{}\n", line);
  }
  site.policy = to_string(policy);
  // The file must be readable by all, because every user's commands read it.
  write_file(file, fmt::format("{}policy = {}\n", text, site.policy), 0644);
}

}  // namespace berth
