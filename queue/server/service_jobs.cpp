#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "base/text.hpp"
#include "maui_policy/admission.hpp"
#include "maui_policy/resource_list.hpp"
#include "maui_policy/schedule/cycle.hpp"
#include "maui_policy/schedule/reasons.hpp"
#include "queue/server/job_lister.hpp"
#include "queue/server/service.hpp"
#include "queue/server/spool.hpp"

namespace berth::embedded {
namespace {

PbsError wrong_state(const Job& job, std::string_view state) { return invalid_for_state(job.id, state); }

bool runs(const Job& job) { return job.state == JobState::running && !job.members; }

// Single jobs have some room beyond the limit, so that a queue that arrays have filled still takes them.
void check_capacity(std::size_t waiting, const ArrayRequest& array) {
  const std::size_t limit = most_waiting_jobs + (array.indices.empty() ? most_waiting_jobs / 10 : 0);
  if (waiting + std::max<std::size_t>(array.indices.size(), 1) <= limit) return;
  throw Error(fmt::format("the queue would pass its limit of {} waiting jobs.", limit),
              "Submit it when some have run, or delete some with qdel.");
}

// A request does its work once for each member of an array, and other users wait meanwhile. The largest array
// needs only a part of this time, unless its attributes are costly.
class TimeLimit {
 public:
  explicit TimeLimit(const Caller& caller) : applies_(caller.account().has_value()) {}

  void check() const {
    if (applies_ && budget_.is_spent())
      throw Error("the request would keep the shared queue busy for more than five seconds.",
                  "Split the array.");
  }

 private:
  bool applies_;
  CpuBudget budget_{Seconds(5)};
};

std::vector<Job> members_at(Store& store, const Job& named, const std::string& indices,
                            const Caller& caller) {
  const std::vector<ArrayIndex> wanted = parse_array_request(indices).indices;
  caller.check_array_size(wanted.size());
  std::vector<Job> members;
  for (const ArrayIndex index : wanted) {
    const JobKey key = job_key(number_of(named.key), index);
    if (auto member = named.members || key == named.key ? store.job(key) : std::nullopt)
      members.push_back(*std::move(member));
  }
  if (members.empty())
    throw PbsError(PbsCode::unknown_job, fmt::format("{} has no member in {}.", named.id, quote(indices)));
  return members;
}

void check_change_while_running(const Job& before, const Job& after) {
  Request request = parse_resource_list(after.resources);
  request.walltime = parse_resource_list(before.resources).walltime;
  const auto fixed = [](const Job& job) {
    return std::tie(job.queue, job.account_or_project(), job.group, job.output_path, job.error_path, job.join,
                    job.not_before, job.mail_points, job.mail_users);
  };
  if (fixed(before) != fixed(after) || to_resource_list(request) != before.resources) {
    throw PbsError(PbsCode::job_is_running,
                   fmt::format("Cannot modify attribute while job running: {}", before.id),
                   "A running job can have its walltime, name, priority and holds changed.");
  }
}

}  // namespace

Job Service::known_job(const std::string& id) const {
  auto job = job_table().stored().find(id);
  if (!job) throw PbsError(PbsCode::unknown_job, "Unknown Job Id " + quote(id));
  return *std::move(job);
}

Job Service::own_job(const std::string& id) const {
  Job job = known_job(id);
  caller_.check_may_change(job);
  return job;
}

std::vector<Job> Service::select(const Selection& selection) const {
  const Job named = own_job(selection.id);
  std::vector<Job> jobs = selection.indices.empty()
                              ? job_table().stored().expand(named)
                              : members_at(dispatcher_.store(), named, selection.indices, caller_);
  std::erase_if(jobs, [](const Job& job) { return job.ended.has_value(); });
  if (jobs.empty()) throw wrong_state(named, "complete");
  if (named.members && selection.indices.empty()) jobs.insert(jobs.begin(), named);
  return jobs;
}

void Service::check(Job& job) const {
  const Site& site = job_table().site();
  if (const auto queues = queue_names(site); !std::ranges::binary_search(queues, job.queue)) {
    throw PbsError(PbsCode::unknown_queue, "Unknown queue " + quote(job.queue),
                   fmt::format("Use {}. A CLASSCFG line in maui.cfg adds a queue.", listed(queues, "or")));
  }
  PendingJob pending = job_table().pending_job(job);
  Request& request = pending.request;
  with_defaults({{job.owner, job.group, job.account_or_project(), job.queue, ""}}, request.qos, site.policy);
  if (!request.walltime) request.walltime = default_walltime(pending.credentials, site.policy);
  // The job keeps today's list of MPI types, so that a later change to the site's list cannot leave it with
  // none.
  if (request.mpi && request.mpi->empty()) request.mpi = site.policy.placement.mpi_types;
  job.resources = to_resource_list(request);
  if (const std::string refusal = job_table().schedule().refusal(pending); !refusal.empty())
    throw PbsError(PbsCode::impossible, refusal);
}

void Service::check_callers_capacity(std::size_t jobs) const {
  if (!caller_.account()) return;
  caller_.check_array_size(jobs);
  auto total = static_cast<std::int64_t>(jobs);
  for (const auto& [category, members] : job_table().index().categories()) {
    const bool waits = category.state == JobState::queued || category.state == JobState::held ||
                       category.state == JobState::waiting;
    if (waits && !category.whole_array && category.owner == caller_.account()->name) total += members.count;
  }
  if (total > most_waiting_jobs_of_user)
    throw Error(
        fmt::format("you would pass the limit of {} waiting jobs for each user.", most_waiting_jobs_of_user),
        "Submit it when some have run, or delete some with qdel.");
}

void Service::check_queue_is_enabled(const std::string& queue) const {
  if (!dispatcher_.config().attributes.is_enabled(queue))
    throw PbsError(PbsCode::queue_disabled, "Queue is not enabled: " + queue,
                   "qenable lets it take jobs again.");
}

std::vector<Job> Service::set_dependencies(Job& job, const std::string& list) const {
  if (index_of(job.key))
    throw Error("a member of an array cannot have dependencies of its own.", "Name the whole array.");
  const auto target_of = [&](const Dependency& dependency) {
    const auto target = job_table().stored().find(dependency.target);
    if (!target || number_of(target->key) == number_of(job.key))
      throw PbsError(PbsCode::bad_dependency,
                     "Invalid Job Dependency: there is no other job " + quote(dependency.target));
    return *target;
  };
  DependList parsed = parse_depend_list(list);
  for (Dependency& dependency : parsed.after) dependency.target = target_of(dependency).id;
  job.dependencies = std::move(parsed.after);
  job.announced_dependencies = parsed.announced;

  std::map<JobKey, Job> dependents;
  for (const Dependency& dependency : parsed.before) {
    const Job target = target_of(dependency);
    caller_.check_may_change(target);
    Job& dependent = dependents.try_emplace(target.key, target).first->second;
    if (dependent.announced_dependencies == 0 || dependent.ended) {
      throw PbsError(PbsCode::bad_dependency,
                     fmt::format("Invalid Job Dependency: {} expects no more jobs before it.", dependent.id),
                     "Submit it with -W depend=on:COUNT.");
    }
    --dependent.announced_dependencies;
    dependent.dependencies.push_back({dependency.event, job.id});
  }
  std::vector<Job> changed;
  changed.reserve(dependents.size());
  for (auto& [key, dependent] : dependents) changed.push_back(std::move(dependent));
  return changed;
}

std::string Service::submit(const JobSpec& spec) {
  caller_.check_spec(spec);
  const ArrayRequest array = spec.array.empty() ? ArrayRequest{} : parse_array_request(spec.array);
  check_capacity(job_table().stored().waiting_count(), array);
  check_callers_capacity(std::max<std::size_t>(array.indices.size(), 1));
  const JobNumber number = dispatcher_.store().next_number();
  const Time now = seconds_now();
  Job blank = new_job(job_key(number), !array.indices.empty(), spec, now);
  if (const auto& account = caller_.account()) {
    blank.owner = account->name;
    blank.group = group_name(account->group);
  }
  Job whole = blank;
  whole.queue = dispatcher_.config().attributes.default_queue();
  apply(spec.attributes, whole, spec.environment);
  caller_.check_change(blank, whole);
  check_queue_is_enabled(whole.queue);
  check(whole);
  whole.slot_limit = array.slot_limit.value_or(0);
  whole.array_request = spec.array;
  if (!array.indices.empty()) whole.members = {.total = std::ssize(array.indices)};

  std::vector<Job> jobs = set_dependencies(whole, spec.attributes.depend.value_or(""));
  jobs.reserve(jobs.size() + 1 + array.indices.size());
  jobs.push_back(whole);
  JobAttributes common = spec.attributes;
  common.resource_lists.clear();
  common.slot_limit = whole.slot_limit;
  common.queue = whole.queue;
  const TimeLimit time_limit(caller_);
  for (const ArrayIndex index : array.indices) {
    time_limit.check();
    Job& member = jobs.emplace_back(new_job(job_key(number, index), false, spec, now));
    member.owner = whole.owner;
    member.group = whole.group;
    member.resources = whole.resources;
    apply(common, member, spec.environment);
    caller_.check_change(whole, member);
  }
  job_table().save(jobs, [&] { dispatcher_.store().save(number, spec); });
  dispatcher_.note_change();
  return whole.id;
}

void Service::cancel(const Selection& jobs, const Seconds& grace) {
  caller_.check_grace(grace);
  std::vector<Job> waiting;
  std::vector<JobKey> running;
  for (Job& job : select(jobs)) {
    if (runs(job)) {
      running.push_back(job.key);
    } else if (!job.members) {
      waiting.push_back(deleted(std::move(job), "Deleted with qdel before it started."));
    }
  }
  job_table().record_ends(std::move(waiting));
  for (const JobKey key : running)
    tell_shepherd(dispatcher_.home(), key, {ShepherdRequest::cancel, grace.count()});
  dispatcher_.note_change();
}

void Service::change(std::vector<Job> jobs, const std::function<void(Job&)>& edit) {
  for (Job& job : jobs) {
    const bool was_held = !job.holds.empty();
    edit(job);
    if (!was_held || !job.holds.empty()) continue;
    job.released = seconds_now();
    job.order.reset();
  }
  job_table().save(jobs);
  dispatcher_.note_change();
}

void Service::alter(const Selection& jobs, const JobAttributes& changes) {
  caller_.check_attributes(changes);
  std::vector<Job> selected = select(jobs);
  if (changes.slot_limit && !selected.front().members)
    throw Error("a slot limit is for a whole array.", "Name it like 12[].");
  std::set<JobKey> own;
  for (const Job& job : selected) own.insert(job.key);
  if (changes.depend) {
    if (runs(selected.front()))
      throw PbsError(PbsCode::job_is_running,
                     "Cannot modify attribute while job running: " + selected.front().id);
    std::ranges::move(set_dependencies(selected.front(), *changes.depend), std::back_inserter(selected));
  }
  const Environment environment = changes.output_path || changes.error_path
                                      ? dispatcher_.store().spec(number_of(selected.front().key)).environment
                                      : Environment{};
  std::vector<std::pair<JobKey, Seconds>> walltimes;
  // An array's members mostly ask the same, and need one check.
  std::map<std::string, std::string> checked;
  const TimeLimit time_limit(caller_);
  change(selected, [&](Job& job) {
    time_limit.check();
    if (!own.contains(job.key)) return;
    const Job before = job;
    apply(changes, job, environment);
    caller_.check_change(before, job);
    if (runs(job)) check_change_while_running(before, job);
    if (job.queue != before.queue) check_queue_is_enabled(job.queue);
    if (std::tie(job.resources, job.queue, job.account_or_project(), job.group) ==
        std::tie(before.resources, before.queue, before.account_or_project(), before.group))
      return;
    const auto [known, is_new] = checked.try_emplace(
        fmt::format("{}\n{}\n{}\n{}", job.resources, job.queue, job.account_or_project(), job.group));
    if (is_new) {
      check(job);
      known->second = job.resources;
    }
    job.resources = known->second;
    if (runs(job)) walltimes.emplace_back(job.key, parse_resource_list(job.resources).walltime.value());
  });
  for (const auto& [key, walltime] : walltimes)
    tell_shepherd(dispatcher_.home(), key, {ShepherdRequest::walltime, walltime.count()});
}

void Service::hold(const Selection& jobs, const std::string& holds) {
  caller_.check_holds(holds);
  change(select(jobs), [&](Job& job) {
    std::ranges::copy_if(holds, std::back_inserter(job.holds),
                         [&](char hold) { return job.holds.find(hold) == std::string::npos; });
  });
}

void Service::release(const Selection& jobs, const std::string& holds) {
  caller_.check_holds(holds);
  change(select(jobs), [&](Job& job) {
    std::erase_if(job.holds, [&](char hold) { return holds.find(hold) != std::string::npos; });
  });
}

void Service::run(const std::string& id, const std::vector<std::string>& hosts) {
  const Job job = known_job(id);
  if (job.members) throw wrong_state(job, "a whole array");
  if (job.state != JobState::queued) throw wrong_state(job, job.ended ? "complete" : "running");
  Schedule& schedule = job_table().schedule();
  const Time now = seconds_now();
  const bool is_held = !schedule.jobs().contains(job.key);
  if (is_held) schedule.enqueue(job_table().pending_job(job));
  dispatcher_.note_change();
  try {
    start_now(schedule, job.key, job.id, hosts, now);
  } catch (const PbsError&) {
    if (is_held) schedule.remove(job.key, now);
    throw;
  }
  if (!dispatcher_.try_start(job.key))
    throw PbsError(PbsCode::no_room,
                   "Resource temporarily unavailable: something outside the queue holds its nodes.");
}

void Service::set_system_priority(const std::string& id, const SystemPriority& priority) {
  std::vector<Job> jobs = select({id, ""});
  std::erase_if(jobs, std::not_fn(is_waiting));
  if (jobs.empty()) throw wrong_state(known_job(id), "running");
  change(std::move(jobs), [&](Job& job) { job.system_priority = priority; });
}

void Service::rerun(const std::string& id) {
  const Job job = own_job(id);
  if (!runs(job)) throw wrong_state(job, job.members ? "a whole array" : "not running");
  if (!job.rerunnable || job.interactive) throw wrong_state(job, "not rerunnable");
  tell_shepherd(dispatcher_.home(), job.key, {ShepherdRequest::rerun, usual_grace.count()});
}

void Service::swap_order(const std::string& first, const std::string& second) {
  std::vector jobs = {own_job(first), own_job(second)};
  for (Job& job : jobs) {
    if (job.members) throw wrong_state(job, "a whole array");
    if (job.state != JobState::queued) throw wrong_state(job, job.ended ? "complete" : "running");
    // A start time is the job's own, and so is not handed to the other job.
    if (!job.order) job.order = {std::min(job.eligible(), seconds_now()), job.key};
  }
  if (jobs.front().key == jobs.back().key) return;
  std::swap(jobs.front().order, jobs.back().order);
  job_table().save(jobs);
  dispatcher_.note_change();
}

void Service::signal(const std::string& id, const int& number) {
  std::vector<Job> jobs = select({id, ""});
  std::erase_if(jobs, std::not_fn(runs));
  if (jobs.empty()) throw wrong_state(known_job(id), "not running");
  if (const auto job =
          std::ranges::find_if(jobs, [](const Job& each) { return each.preempted_at.has_value(); });
      number == SIGCONT && job != jobs.end())
    throw wrong_state(*job, "preempted, and resumes by itself when its slots are free");
  if ((number == SIGSTOP || number == SIGCONT) && std::ranges::any_of(jobs, &Job::suspended_by_manager))
    caller_.require_manager("suspend or resume a job that one of them has suspended");
  for (const Job& job : jobs) tell_shepherd(dispatcher_.home(), job.key, {ShepherdRequest::signal, number});
  if (number == SIGSTOP || number == SIGCONT)
    change(jobs, [&](Job& job) {
      job.suspended = number == SIGSTOP;
      job.suspended_by_manager = job.suspended && !caller_.owns(job);
    });
}

}  // namespace berth::embedded
