#include "queue/cluster_engine.hpp"

#include "queue/cluster_dashboard.hpp"
#include "queue/status_page/pages.hpp"
#include "tests/support/checks.hpp"

namespace berth {
namespace {

// A manager on which ann's array has one running and two waiting members, and bob has a held job.
class SmallCluster : public ClusterEngine {
 public:
  SmallCluster() : ClusterEngine({}) {}

  std::vector<NodeStatus> nodes() override {
    return {{.name = "n1", .cores = {4}, .jobs = {{"1[1].head", {2, 7}}}}};
  }
  std::vector<ReservationStatus> reservations() override { throw Error("it has none of berth's."); }
  std::string submit(const JobSpec& /*spec*/) override { return {}; }
  Explanation explain(const std::string& /*id*/) override { return {}; }
  std::vector<QueueStatus> queues() override { return {}; }
  PlacementPolicy policy() override { return {}; }
  std::vector<ImpossibleJob> impossible_under(const MatchPolicy& /*policy*/) override { return {}; }

  int listings = 0;

 private:
  std::vector<Job> list(std::optional<JobNumber> /*number*/, bool /*reasons*/) override {
    ++listings;
    return {
        {.key = job_key(2), .id = "2.head", .owner = "bob", .state = JobState::held, .binding_rule = "hold"},
        {.key = job_key(1, 1),
         .id = "1[1].head",
         .owner = "ann",
         .state = JobState::running,
         .hosts = {{"n1", {2}}},
         .started = seconds_now()},
        {.key = job_key(1, 2), .id = "1[2].head", .owner = "ann", .binding_rule = "resources"},
        {.key = job_key(1, 3), .id = "1[3].head", .owner = "ann", .binding_rule = "resources"}};
  }
};

std::string ids_in(const std::vector<Job>& jobs) {
  std::string ids;
  for (const Job& job : jobs) ids += job.id + " ";
  return ids;
}

}  // namespace

TEST_CASE("a cluster's listing obeys the filters") {
  SmallCluster engine;
  CHECK(ids_in(engine.jobs({.states = {JobState::running}})) == "1[].head ");
  CHECK(ids_in(engine.jobs({.owners = {"bob"}})) == "2.head ");
  CHECK(ids_in(engine.jobs({.members = true, .after = job_key(1, 1), .limit = 1})) == "1[2].head ");
  CHECK(engine.jobs({.id = "2", .owners = {"ann"}}).empty());
}

TEST_CASE("a dashboard asks the manager for its jobs once, and counts those that it does not list") {
  SmallCluster engine;
  const Dashboard dashboard = cluster_dashboard(engine, 1);
  CHECK(engine.listings == 1);
  CHECK(dashboard.jobs.size() == 2);
  CHECK(dashboard.waiting_by_rule == std::map<std::string, std::int64_t>{{"hold", 1}, {"resources", 2}});
  CHECK(dashboard.nodes.at(0).cores == Holders{"1[1].head", "", "1[1].head", ""});
}

TEST_CASE("the status page of one user folds an array, and leaves out the others' jobs") {
  SmallCluster engine;
  const std::string page = status_page::cluster_page(engine, {.user = "ann"});
  CHECK(engine.listings == 1);
  CHECK(page.find("2 &times; 1 core") != std::string::npos);
  CHECK(page.find("id=2.head") == std::string::npos);
  CHECK(status_page::cluster_page(engine, {}).find("id=2.head") != std::string::npos);
}

}  // namespace berth
