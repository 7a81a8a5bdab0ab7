#pragma once

#include <cstddef>
#include <optional>

#include "base/message.hpp"
#include "queue/engines/embedded/home.hpp"
#include "queue/engines/embedded/queue_config.hpp"

// The embedded queue serves one machine. This folder has its client, and all that the client
// shares with the daemon in queue/server/: its directory, its database and its record formats.
//
// One call takes this path:
//  1. The Client connects to the socket in BERTH_HOME (home.hpp). For qsub and `berth up`, it first starts a
//     server if none is running.
//  2. It encodes the method's name and arguments (records.hpp), sends them, and waits for the reply.
//  3. queue/server/requests.cpp calls the Service's method of that name.
//  4. The Client returns the result, or throws the server's error again.
//
// These always hold:
//  - On a private queue, client and server are the same user, which each of them checks. The shared queue's
//    server learns each client's user from the kernel, and no client starts that server.
//  - Only the server changes jobs in the database (store.hpp). A client reads it only for stored_config() and
//    for accounting, and only on a private queue.
//  - A newer berth can read what an older one has stored; tests/stores/ has samples.
namespace berth::embedded {

// What becomes of the offline marks, the reservations and qmgr's settings when the queue is given a site.
enum class LastSite { keep, forget };

// The configuration that the queue had last, whether or not it is running. Nothing if it has never been up.
std::optional<QueueConfig> stored_config(const Home& home);

// The embedded queue, as commands see it. Each method is one request to the server, except that a listing
// is one for each page (job_page.hpp).
class Client : public EmbeddedEngine {
 public:
  // If this starts the server, the queue carries on with the configuration that it had last.
  Client(Home home, IfDown if_down);
  // For `berth up`. It starts the server if need be, and gives it the sources and sysfs of `config`.
  Client(Home home, const QueueConfig& config, LastSite last_site);

  std::string submit(const JobSpec& spec) override;
  void cancel(const Selection& jobs, const Seconds& grace) override;
  void alter(const Selection& jobs, const JobAttributes& changes) override;
  void hold(const Selection& jobs, const std::string& holds) override;
  void release(const Selection& jobs, const std::string& holds) override;
  void run(const std::string& id, const std::vector<std::string>& hosts) override;
  void rerun(const std::string& id) override;
  void swap_order(const std::string& first, const std::string& second) override;
  void signal(const std::string& id, const int& number) override;
  std::vector<Job> jobs(const JobQuery& query) override;
  void for_each_job(const JobQuery& query, const JobVisitor& visit) override;
  std::vector<JobCount> job_counts(const CountBy& detail) override;
  Job wait_for(const std::string& id) override;
  Explanation explain(const std::string& id) override;
  std::vector<NodeStatus> nodes() override;
  void mark_nodes(const std::map<std::string, NodeMark>& marks) override;
  std::vector<QueueStatus> queues() override;
  ReservationStatus reserve(const ReservationRules& rules) override;
  void unreserve(const std::string& name) override;
  void set_system_priority(const std::string& id, const SystemPriority& priority) override;
  PriorityReport priorities() override;
  FairShareReport fair_share() override;
  std::vector<BackfillWindow> backfill_windows(const BackfillQuery& query) override;
  ServerAttributes attributes() override;
  void change_attributes(const std::vector<AttributeChange>& changes) override;
  std::vector<ReservationStatus> reservations() override;
  SiteSources sources() override;
  PlacementPolicy policy() override;
  std::vector<ImpossibleJob> impossible_under(const MatchPolicy& policy) override;
  void set_match_policy(const MatchPolicy& policy) override;

  // As Service::ended_jobs() and Service::reload(), for the shared queue.
  std::vector<Job> ended_jobs(TimeSpan period, JobKey after);
  void reload();

  // Stops the server and waits for it to exit. Returns the number of jobs that are still running.
  std::size_t stop();

 private:
  void connect_or_start(std::string_view first_request, const QueueConfig& config);
  Json exchange(std::string_view request_name, Json arguments);
  template <class Result = void, class... Arguments>
  Result call(std::string_view request_name, const Arguments&... arguments);

  Home home_;
  Fd socket_;
};

// A connection alone does not show this, because a server that has just been killed still accepts one.
bool server_answers(const Home& home);

}  // namespace berth::embedded
