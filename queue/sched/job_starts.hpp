#pragma once

#include <list>
#include <set>

#include "maui_policy/schedule/schedule.hpp"
#include "queue/engines/torque/snapshot.hpp"
#include "queue/sched/connection_probes.hpp"
#include "queue/sched/server_calls.hpp"

namespace berth::torque {

// The attributes that a job is given as it starts: a comment that explains its placement, and a hint that
// tells its prologues whether it has its nodes to itself or shares no contexts.
Attributes start_attributes(const Schedule& schedule, JobKey key);

// Carries out the starts that a cycle has decided, so that a hung pbs_mom holds up only its own node.
//
// A start first probes the moms of all its nodes. It is sent to the server when they have all answered, and
// no other start is under way on its first node. If a probe or a start passes the timeout, that node counts
// as hung: the starts that wait for it are withdrawn, so that the next cycle can place those jobs elsewhere.
class JobStarts {
 public:
  struct Handlers {
    // The server has answered, or the call has failed.
    std::function<void(const Job&, const CallResult&)> finished;
    // The start was never sent.
    std::function<void(const Job&)> withdrawn;
    // A node has hung, or answers again.
    std::function<void()> nodes_changed;
  };

  JobStarts(EventLoop& loop, ServerCalls& calls, Handlers handlers);

  // Queues a start. `job` must have its start time and its hosts.
  void add(Job job, JobCall call);
  // Takes back a start that has not been sent, and returns whether there was one.
  bool withdraw(JobKey job);
  // Sends the starts that can go now.
  void send_ready();

  // Adds to the snapshot what the server does not know yet: that these jobs are running, and that hung nodes
  // are down. It also withdraws the starts of jobs that have changed or gone.
  void amend(Snapshot& snapshot);

 private:
  struct Start {
    Job job;
    JobCall call;
    bool is_overdue = false;
  };

  bool is_hung(const std::string& node) const;
  void send(Start start);
  void probe_changed(const std::string& node);
  void withdraw_if(const std::function<bool(const Job&)>& should_withdraw);
  void withdraw_from_hung_nodes();

  ServerCalls& calls_;
  Handlers handlers_;
  ConnectionProbes probes_;
  std::map<std::string, std::string> mom_ports_;
  std::set<std::string> hung_moms_;
  // In the order of the cycles' decisions.
  std::list<Start> unsent_;
  // The starts that await the server's answer, by the name of the job's first node.
  std::map<std::string, Start> sent_;
};

}  // namespace berth::torque
