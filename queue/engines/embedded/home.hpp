#pragma once

#include <filesystem>
#include <string>

#include "base/fd.hpp"
#include "managers/site_file.hpp"
#include "queue/job_id.hpp"

namespace berth::embedded {

// The unprivileged user that the shared queue's server runs as.
inline constexpr const char* queue_user = "berth-queue";

// The directory in which a queue keeps all its state.
struct Home {
  std::filesystem::path root;
  // The queue serves all of the machine's users. Otherwise it is a private queue, and the root is BERTH_HOME.
  bool is_shared = false;

  std::filesystem::path database() const { return root / "queue.db"; }
  std::filesystem::path log() const { return root / "queue.log"; }
  // The accounting logs of the jobs that have left the database.
  std::filesystem::path accounting() const { return root / "accounting"; }
  // A client holds this while it starts a server.
  std::filesystem::path start_lock() const { return root / "start.lock"; }
  // Each running job has a spool directory, which holds its script, its node file and its outcome.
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
  // A new server takes these locks, and keeps them for its whole life. lock_for_server throws if another
  // server has the directory.
  struct ServerLocks {
    Fd only_server;
    Fd in_use;
  };
  ServerLocks lock_for_server() const;

  // Opens the server's socket, which does not block. On a private queue, only its owner can connect.
  Fd listen() const;
  // Returns an empty descriptor if no server is listening.
  Fd connect() const;
};

// The shared queue's home if the site has that queue, and otherwise this user's.
Home home_of(const SiteFile& site);

// Waits for the lock, and holds it until the descriptor closes.
Fd lock_file(const std::filesystem::path& path);

// The process at the other end of a connection, or 0 if it is another user's.
pid_t own_peer(const Fd& socket);

}  // namespace berth::embedded
