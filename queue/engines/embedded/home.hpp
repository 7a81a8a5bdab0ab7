#pragma once

#include <filesystem>
#include <string>

#include "base/fd.hpp"
#include "queue/job_id.hpp"

namespace berth::embedded {

// Where the queue keeps things.
struct Home {
  std::filesystem::path root;

  std::filesystem::path database() const { return root / "queue.db"; }
  std::filesystem::path log() const { return root / "queue.log"; }
  // A client holds this while it starts a server.
  std::filesystem::path start_lock() const { return root / "start.lock"; }
  // A running job's script, node file and outcome.
  std::filesystem::path spools() const { return root / "spool"; }
  std::filesystem::path spool(JobKey job) const { return spools() / short_id(job); }
  std::filesystem::path node_file(JobKey job) const { return spool(job) / "nodes"; }

  // True from a successful `berth up` until `berth down`, whatever happens to the server in between. A queue
  // that qsub started by itself does not count.
  bool was_started_by_user() const;
  void set_started_by_user(bool started) const;

  // A queue serves one machine, but its home may be on a file system that several share. This throws if
  // another machine's server, or a job that it started, still uses the home.
  void check_not_used_elsewhere() const;
  // Tells other machines that this one uses the home, until the descriptor closes.
  Fd mark_in_use() const;
  // For a new server, which keeps the result for its whole life. Throws if another server has the home.
  struct ServerLocks {
    Fd only_server;
    Fd in_use;
  };
  ServerLocks lock_for_server() const;

  // Only the owner can connect. The socket does not block.
  Fd listen() const;
  // Empty if no server listens.
  Fd connect() const;
};

// Waits for the lock, and holds it until the descriptor closes.
Fd lock_file(const std::filesystem::path& path);

// The process at the other end of a connection, or 0 if it is another user's.
pid_t own_peer(const Fd& socket);

}  // namespace berth::embedded
