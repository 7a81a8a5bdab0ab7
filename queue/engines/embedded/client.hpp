#pragma once

#include <cstddef>
#include <optional>

#include "base/message.hpp"
#include "queue/engines/embedded/home.hpp"
#include "queue/engines/embedded/queue_config.hpp"

namespace berth::embedded {

// What becomes of the offline marks and the reservations when the queue is given a site.
enum class LastSite { keep, forget };

// The setup that the queue had last, whether or not it runs. Nothing if it has never been up.
std::optional<Setup> stored_setup(const Home& home);

// The embedded queue, as commands see it.
class Client : public Engine {
 public:
  // A queue that is started here carries on with the setup it had last.
  Client(Home home, IfDown if_down);
  // `berth up`: starts the queue if need be, and gives it the setup's sources and sysfs.
  Client(Home home, const Setup& setup, LastSite last_site);

  std::string submit(const JobSpec& spec) override;
  void cancel(const Selection& jobs, const Seconds& grace) override;
  void alter(const Selection& jobs, const JobAttributes& changes) override;
  void hold(const Selection& jobs, const std::string& holds) override;
  void release(const Selection& jobs, const std::string& holds) override;
  void run(const std::string& id, const std::vector<std::string>& hosts) override;
  void signal(const std::string& id, const int& number) override;
  std::vector<Job> jobs(const JobQuery& query) override;
  Job wait_for(const std::string& id) override;
  Explanation explain(const std::string& id) override;
  std::vector<NodeStatus> nodes() override;
  void mark_nodes(const std::map<std::string, NodeMark>& marks) override;
  std::vector<QueueStatus> queues() override;
  ReservationStatus reserve(const ReservationRules& rules) override;
  void unreserve(const std::string& name) override;
  std::vector<ReservationStatus> reservations() override;
  SiteSources sources() override;
  SitePolicy policy() override;
  std::vector<Stranded> stranded_by(const MatchPolicy& policy) override;
  void set_match_policy(const MatchPolicy& policy) override;

  // Returns when the server is gone, with the number of jobs that still run.
  std::size_t stop();

 private:
  void connect_or_start(std::string_view first_verb, const Setup& setup);
  Json exchange(std::string_view verb, Json arguments);
  template <class Result = void, class... Arguments>
  Result call(std::string_view verb, const Arguments&... arguments);

  Home home_;
  Fd socket_;
};

}  // namespace berth::embedded
