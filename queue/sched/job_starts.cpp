#include "queue/sched/job_starts.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "maui_policy/explain.hpp"

namespace berth::torque {

Attributes start_attributes(const Schedule& schedule, JobKey key) {
  const Schedule::Entry& entry = schedule.jobs().at(key);
  const Allocation& allocation = schedule.allocation_of(key);
  const bool alone = std::ranges::all_of(
      allocation.hosts, [](const HostAllocation& host) { return host.access == Access::single_job; });
  Attributes changes = {{"comment", printable(explain_placement(entry.request(), placement_of(allocation),
                                                                schedule.policy().placement))}};
  if (alone || !entry.resolved().shares_contexts) {
    changes["Variable_List"] = fmt::format("{}={}:{}", hint_variable, alone ? alone_hint : "",
                                           entry.resolved().shares_contexts ? "" : unshared_hint);
  }
  return changes;
}

JobStarts::JobStarts(EventLoop& loop, ServerCalls& calls, Handlers handlers)
    : calls_(calls),
      handlers_(std::move(handlers)),
      probes_(loop, [this](const std::string& node) { probe_changed(node); }) {}

void JobStarts::add(Job job, JobCall call) {
  for (const ExecHost& host : job.hosts) probes_.start(host.name, mom_ports_.at(host.name));
  unsent_.push_back({std::move(job), std::move(call)});
}

void JobStarts::send_ready() {
  const auto is_probed = [&](const ExecHost& host) { return probes_.is_pending(host.name); };
  for (auto start = unsent_.begin(); start != unsent_.end() && !calls_.is_full();) {
    const Job& job = start->job;
    if (sent_.contains(job.hosts.front().name) || std::ranges::any_of(job.hosts, is_probed) ||
        calls_.has_call_for(job.id)) {
      ++start;
    } else {
      send(std::move(*start));
      start = unsent_.erase(start);
    }
  }
}

void JobStarts::send(Start start) {
  const std::string node = start.job.hosts.front().name;
  const auto finished = [this, node](const CallResult& result) {
    const Start done = std::move(sent_.extract(node).mapped());
    handlers_.finished(done.job, result);
    if (done.is_overdue) handlers_.nodes_changed();
  };
  const auto overdue = [this, node] {
    Start& late = sent_.at(node);
    late.is_overdue = true;
    log_line(
        fmt::format("The start of job {0} on {1} has had no answer for {2} s. Jobs avoid {1} until it has.",
                    late.job.id, node, answer_timeout.count()));
    withdraw_from_hung_nodes();
  };
  calls_.make(sent_.emplace(node, std::move(start)).first->second.call, {finished, overdue});
}

void JobStarts::probe_changed(const std::string& node) {
  if (probes_.is_hung(node)) {
    hung_moms_.insert(node);
    log_line(fmt::format("pbs_mom on {0} has not answered for {1} s. Jobs avoid {0} until it does.", node,
                         answer_timeout.count()));
    withdraw_from_hung_nodes();
  } else if (hung_moms_.erase(node) > 0) {
    log_line(fmt::format("pbs_mom on {} no longer hangs.", node));
    handlers_.nodes_changed();
  }
  send_ready();
}

bool JobStarts::is_hung(const std::string& node) const {
  const auto start = sent_.find(node);
  return hung_moms_.contains(node) || (start != sent_.end() && start->second.is_overdue);
}

void JobStarts::withdraw_if(const std::function<bool(const Job&)>& should_withdraw) {
  unsent_.remove_if([&](const Start& start) {
    if (!should_withdraw(start.job)) return false;
    handlers_.withdrawn(start.job);
    return true;
  });
}

bool JobStarts::withdraw(JobKey job) {
  const std::size_t before = unsent_.size();
  withdraw_if([&](const Job& each) { return each.key == job; });
  return unsent_.size() < before;
}

void JobStarts::withdraw_from_hung_nodes() {
  withdraw_if([&](const Job& job) {
    return std::ranges::any_of(job.hosts, [&](const ExecHost& host) { return is_hung(host.name); });
  });
  handlers_.nodes_changed();
}

void JobStarts::amend(Snapshot& snapshot) {
  std::set<std::string> unusable;
  for (TorqueNode& reported : snapshot.nodes) {
    const std::string& name = reported.node.name;
    mom_ports_[name] = reported.mom_port;
    if (!reported.node.up) {
      // The server now knows that the node is down, and will also know when it is back.
      probes_.cancel(name);
      hung_moms_.erase(name);
      unusable.insert(name);
    } else if (is_hung(name)) {
      reported.is_hung = true;
      reported.node.up = false;
    }
  }

  if (unsent_.empty() && sent_.empty()) return;
  std::map<JobKey, Job*> queued;
  for (TorqueJob& reported : snapshot.jobs) {
    if (reported.job.state == JobState::queued) queued[reported.job.key] = &reported.job;
  }
  withdraw_if([&](const Job& job) {
    const auto now = queued.find(job.key);
    return !snapshot.scheduling || now == queued.end() || now->second->resources != job.resources ||
           now->second->queue != job.queue ||
           std::ranges::any_of(job.hosts, [&](const ExecHost& host) { return unusable.contains(host.name); });
  });
  const auto count_as_running = [&](const Job& job) {
    const auto found = queued.find(job.key);
    if (found == queued.end()) return;
    Job& reported = *found->second;
    reported.state = JobState::running;
    reported.started = job.started;
    reported.hosts = job.hosts;
  };
  for (const Start& start : unsent_) count_as_running(start.job);
  for (const auto& [node, start] : sent_) count_as_running(start.job);
}

}  // namespace berth::torque
