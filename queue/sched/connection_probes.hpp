#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/event_loop.hpp"
#include "base/time.hpp"

namespace berth::torque {

// How long a daemon may take before berth calls it hung. A healthy pbs_mom can block for five seconds while
// it starts a job.
inline constexpr Seconds answer_timeout{6};

// Finds daemons that have hung, such as a pbs_mom that is stopped or waits for a dead file server.
//
// The kernel accepts connections on behalf of a hung daemon, so a successful connect proves nothing. A probe
// therefore connects, sends only the end of the stream, and waits for the daemon to close its side, which
// every version of pbs_mom does from its main loop. A probe that fails in another way, such as a refused
// connection, just ends: the server notices such faults quickly by itself.
class ConnectionProbes {
 public:
  // `changed` is called with the host's name when its probe ends, and when the probe passes the timeout.
  ConnectionProbes(EventLoop& loop, std::function<void(const std::string&)> changed);
  ConnectionProbes(const ConnectionProbes&) = delete;
  ConnectionProbes& operator=(const ConnectionProbes&) = delete;
  ~ConnectionProbes();

  // Does nothing if the host has a probe already. A probe that has passed the timeout goes on until the
  // daemon answers.
  void start(const std::string& host, const std::string& port);
  void cancel(const std::string& host);

  bool is_pending(const std::string& host) const { return probes_.contains(host); }
  bool is_hung(const std::string& host) const;

 private:
  struct Probe;
  void connect(const std::shared_ptr<Probe>& probe);
  void finish(const std::shared_ptr<Probe>& probe);

  EventLoop& loop_;
  std::function<void(const std::string&)> changed_;
  std::map<std::string, std::shared_ptr<Probe>> probes_;
};

// Probes these hosts, each at its port, all at once. Blocks for at most the timeout.
std::vector<std::string> find_hung_hosts(const std::map<std::string, std::string>& ports);

}  // namespace berth::torque
