#include "queue/cluster_engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "base/text.hpp"
#include "maui_policy/config/lsf_config.hpp"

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
  // The later in this list wins.
  const std::string_view precedence = "CHWQSR";
  if (precedence.find(static_cast<char>(member.state)) > precedence.find(static_cast<char>(array.state))) {
    array.state = member.state;
    array.comment = member.comment;
  }
}

// The members must be in order.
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

SiteSources sources_of(const SiteFile& site) {
  SiteSources sources{.mpi_types = variable(mpi_types_variable).value_or("")};
  if (!site.config.empty()) sources.maui = {site.config, read_file(site.config)};
  if (!site.policy.empty()) sources.match = parse_match_policy(site.policy);
  return sources;
}

Error ClusterEngine::unsupported(std::string_view what, std::string_view remedy) const {
  return Error(
      fmt::format("{} is not supported on {}.", what, site.manager == Manager::slurm ? "Slurm" : "Torque"),
      remedy);
}

void ClusterEngine::cancel(const Selection& /*jobs*/, const Seconds& /*grace*/) {
  throw unsupported("this way to delete a job", "Use qdel.");
}
void ClusterEngine::alter(const Selection& /*jobs*/, const JobAttributes& /*changes*/) {
  throw unsupported("this way to change a job", "Use qalter.");
}
void ClusterEngine::hold(const Selection& /*jobs*/, const std::string& /*holds*/) {
  throw unsupported("this way to hold a job", "Use qhold.");
}
void ClusterEngine::release(const Selection& /*jobs*/, const std::string& /*holds*/) {
  throw unsupported("this way to release a job", "Use qrls.");
}
void ClusterEngine::run(const std::string& /*id*/, const std::vector<std::string>& /*hosts*/) {
  throw unsupported("qrun", "Raise the job's priority instead.");
}
void ClusterEngine::signal(const std::string& /*id*/, const int& /*number*/) {
  throw unsupported("this way to signal a job", "Use qsig.");
}
void ClusterEngine::mark_nodes(const std::map<std::string, NodeMark>& /*marks*/) {
  throw unsupported("this way to mark a node", "Use pbsnodes.");
}

ReservationStatus ClusterEngine::reserve(const ReservationRules& /*rules*/) {
  throw unsupported("setres", site.manager == Manager::slurm ? "Use `scontrol create reservation`."
                                                             : "Add SRCFG lines to maui.cfg.");
}
void ClusterEngine::unreserve(const std::string& /*name*/) {
  throw unsupported("releaseres", site.manager == Manager::slurm ? "Use `scontrol delete reservation`."
                                                                 : "Take its SRCFG lines out of maui.cfg.");
}
std::vector<ReservationStatus> ClusterEngine::reservations() {
  throw unsupported("showres", "Use `scontrol show reservation`.");
}

std::vector<Job> ClusterEngine::jobs(const JobQuery& query) {
  const auto named = parse_job_id(query.id);
  std::vector<Job> jobs;
  if (named || query.id.empty())
    jobs = list(named ? std::optional(number_of(named->key)) : std::nullopt, query.reasons);
  const bool one_member = named && index_of(named->key);
  std::erase_if(jobs, [&](const Job& job) {
    return named && (one_member ? job.key : job_key(number_of(job.key))) != named->key;
  });
  if (jobs.empty() && !query.id.empty())
    throw PbsError(PbsCode::unknown_job, "Unknown Job Id " + quote(query.id));
  std::ranges::sort(jobs, {}, &Job::key);
  return query.members || one_member ? jobs : fold_arrays(jobs);
}

Job ClusterEngine::first_waiting(const std::string& id) {
  const std::vector<Job> members = jobs({id, true, true});
  const auto waiting = std::ranges::find(members, JobState::queued, &Job::state);
  return waiting != members.end() ? *waiting
         : members.size() == 1    ? members.front()
                                  : fold_arrays(members).front();
}

Job ClusterEngine::wait_for(const std::string& id) {
  // Neither manager can be asked to call back, and many users may be asking.
  constexpr std::chrono::milliseconds longest_pause = Seconds(10);
  for (std::chrono::milliseconds pause(100);; pause = std::min(pause * 9 / 8, longest_pause)) {
    if (Job job = jobs({id}).front(); job.ended) return job;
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
  // Every user's commands read it.
  write_file(file, fmt::format("{}policy = {}\n", text, site.policy), 0644);
}

}  // namespace berth
