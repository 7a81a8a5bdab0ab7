#pragma once

#include <span>
#include <string>
#include <variant>

#include "base/fd.hpp"
#include "base/time.hpp"
#include "nodeagent/job_cgroup.hpp"
#include "queue/job_id.hpp"

// The two requests that the shared queue's server makes of its starter (queue/starter/starter.hpp). The
// starter runs as root, so they hold nothing that a user has written, other than the name of a group.
namespace berth::embedded {

// Start a shepherd for this job. The request comes with the shepherd's descriptors.
struct StartRequest {
  JobKey job = 0;
  std::string user;
  std::string group;
  CgroupLimits limits;
};

// Remove what a job has left, now that its shepherd has ended.
struct CleanupRequest {
  std::string user;
  ProcessIdentity shepherd;
  // The shepherd was killed, so the job may still have processes.
  bool was_lost = false;
  std::vector<std::string> tempdirs;
  // No other job of this user's can have made a file in /dev/shm between these times.
  Time began;
  Time others_since;
};

using StarterRequest = std::variant<StartRequest, CleanupRequest>;
StarterRequest decode_starter_request(std::string_view bytes);

// The server's end of the socket. The starter answers each request with the id of the process that it has
// forked, in decimal, as soon as that exists. Both calls throw if there is no such answer.
class StarterLink {
 public:
  StarterLink(Fd socket, bool has_cgroups) : socket_(std::move(socket)), has_cgroups_(has_cgroups) {}

  pid_t start(const StartRequest& request, std::span<const int> descriptors) const;
  void clean_up(const CleanupRequest& request) const;
  // Without cgroups, the starter ignores a job's CgroupLimits.
  bool has_cgroups() const { return has_cgroups_; }

 private:
  pid_t ask(const std::string& request, std::span<const int> descriptors) const;

  Fd socket_;
  bool has_cgroups_;
};

}  // namespace berth::embedded
