#include "queue/sched/job_starts.hpp"

#include <algorithm>

namespace berth::torque {

JobStarts::JobStarts(EventLoop& loop, ServerCalls& calls, Handlers handlers)
    : calls_(calls),
      handlers_(std::move(handlers)),
      probes_(loop, [this](const std::string& node) { probe_changed(node); }) {}

void JobStarts::add(Job job, JobCall call) {
  for (const HostShare& host : job.hosts) probes_.start(host.name, mom_ports_.at(host.name));
  unsent_.push_back({std::move(job), std::move(call)});
}

void JobStarts::send_ready() {
  const auto is_probed = [&](const HostShare& host) { return probes_.is_pending(host.name); };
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

void JobStarts::withdraw_if(const std::function<bool(const Job&)>& is_doomed) {
  unsent_.remove_if([&](const Start& start) {
    if (!is_doomed(start.job)) return false;
    handlers_.withdrawn(start.job);
    return true;
  });
}

void JobStarts::withdraw_from_hung_nodes() {
  withdraw_if([&](const Job& job) {
    return std::ranges::any_of(job.hosts, [&](const HostShare& host) { return is_hung(host.name); });
  });
  handlers_.nodes_changed();
}

void JobStarts::amend(Survey& survey) {
  std::set<std::string> unusable;
  for (SeenNode& seen : survey.nodes) {
    const std::string& name = seen.node.name;
    mom_ports_[name] = seen.mom_port;
    if (!seen.node.up) {
      // The server knows now, and will also know when the node is back.
      probes_.cancel(name);
      hung_moms_.erase(name);
      unusable.insert(name);
    } else if (is_hung(name)) {
      seen.is_hung = true;
      seen.node.up = false;
    }
  }

  std::map<JobKey, Job*> queued;
  for (SeenJob& seen : survey.jobs) {
    if (seen.job.state == JobState::queued) queued[seen.job.key] = &seen.job;
  }
  withdraw_if([&](const Job& job) {
    const auto now = queued.find(job.key);
    return !survey.scheduling || now == queued.end() || now->second->resources != job.resources ||
           now->second->queue != job.queue || std::ranges::any_of(job.hosts, [&](const HostShare& host) {
             return unusable.contains(host.name);
           });
  });
  const auto count_as_running = [&](const Job& job) {
    const auto found = queued.find(job.key);
    if (found == queued.end()) return;
    Job& seen = *found->second;
    seen.state = JobState::running;
    seen.started = job.started;
    seen.hosts = job.hosts;
  };
  for (const Start& start : unsent_) count_as_running(start.job);
  for (const auto& [node, start] : sent_) count_as_running(start.job);
}

}  // namespace berth::torque
