#include "queue/engines/embedded/client.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "nodeagent/probe.hpp"
#include "queue/engines/embedded/records.hpp"
#include "queue/engines/embedded/store.hpp"
#include "tempdirs/tempdir.hpp"

namespace berth::embedded {
namespace {

constexpr const char* shared_queue_remedy =
    "Try again. If it stays down, `systemctl status berth-queue` says why.";

class ServerStopped : public Error {
 public:
  using Error::Error;
};

Fd start_server(const Home& home) {
  auto [ours, theirs] = socket_pair();
  const Fd no_input = open_file("/dev/null", O_RDONLY);
  const Fd log = open_file(home.log(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW);
  Command server{.arguments = {berth_program(), "queue", "server"},
                 .descriptors = {no_input.get(), log.get(), log.get(), theirs.get()},
                 .directory = "/",
                 .new_session = true};
  server.environment["BERTH_HOME"] = home.root;
  // The server runs in another directory, so its paths must be absolute. It must also outlive any job that it
  // was started from, so it cannot use that job's scratch directory or grant.
  const Paths roots = scratch_roots();
  server.environment["TMPDIR"] = roots.front();
  if (variable("BERTH_SCRATCH"))
    server.environment["BERTH_SCRATCH"] =
        fmt::to_string(fmt::join(std::vector<std::string>(roots.begin(), roots.end()), ":"));
  server.environment.erase("BERTH_GRANT");
  spawn(server);
  return std::move(ours);
}

}  // namespace

Json Client::exchange(std::string_view request_name, Json arguments) {
  const std::string request = frame({{"verb", request_name}, {"arguments", std::move(arguments)}});
  for (std::string_view rest = request; !rest.empty();) {
    const ssize_t sent = TEMP_FAILURE_RETRY(::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL));
    // The server may refuse a request and close the socket without reading it. Its reply still says why.
    if (sent < 0) break;
    rest.remove_prefix(static_cast<std::size_t>(sent));
  }
  auto reply = receive_message(socket_.get(), "from the queue");
  if (!reply) {
    throw ServerStopped("the queue stopped before it answered.",
                        home_.is_shared
                            ? shared_queue_remedy
                            : fmt::format("Start it with `berth up`. Its log is {}.", home_.log().native()));
  }
  if (reply->contains("code"))
    throw PbsError(reply->at("code").get<PbsCode>(), reply->at("error").get<std::string>());
  if (reply->contains("error")) throw Error(reply->at("error").get<std::string>());
  return std::move(reply->at("result"));
}

template <class Result, class... Arguments>
Result Client::call(std::string_view request_name, const Arguments&... arguments) {
  const Json result = exchange(request_name, Json::array({Json(arguments)...}));
  if constexpr (!std::is_void_v<Result>) return result.get<Result>();
}

Client::Client(Home home, IfDown if_down) : home_(std::move(home)), socket_(home_.connect()) {
  if (socket_) return;
  if (home_.is_shared) throw ServerStopped("the shared queue is not running.", shared_queue_remedy);
  home_.check_not_used_elsewhere();
  if (if_down == IfDown::fail) {
    throw ServerStopped(fmt::format("no queue is running in {}.", home_.root.native()),
                        "Start it with `berth up`.");
  }
  connect_or_start("resume", {.sysfs = sysfs_root()});
}

Client::Client(Home home, const QueueConfig& config, LastSite last_site) : home_(std::move(home)) {
  connect_or_start(last_site == LastSite::forget ? "reset" : "configure", config);
}

void Client::connect_or_start(std::string_view first_request, const QueueConfig& config) {
  make_private_directory(home_.root);
  const Fd only_starter = lock_file(home_.start_lock());
  socket_ = home_.connect();
  try {
    if (socket_) return call(first_request, config);
  } catch (const ServerStopped&) {
    // A server that has just been killed or told to stop still accepts connections for a moment. The first
    // request may safely be repeated.
  }
  socket_ = start_server(home_);
  call(first_request, config);
}

bool server_answers(const Home& home) {
  try {
    Client(home, IfDown::fail).policy();
    return true;
  } catch (const ServerStopped&) {
    return false;
  }
}

std::optional<QueueConfig> stored_config(const Home& home) {
  home.check_not_used_elsewhere();
  return std::filesystem::exists(home.database()) ? Store(home.database()).config() : std::nullopt;
}

std::string Client::submit(const JobSpec& spec) { return call<std::string>("submit", spec); }
void Client::cancel(const Selection& jobs, const Seconds& grace) { call("cancel", jobs, grace); }
void Client::alter(const Selection& jobs, const JobAttributes& changes) { call("alter", jobs, changes); }
void Client::hold(const Selection& jobs, const std::string& holds) { call("hold", jobs, holds); }
void Client::release(const Selection& jobs, const std::string& holds) { call("release", jobs, holds); }
void Client::run(const std::string& id, const std::vector<std::string>& hosts) { call("run", id, hosts); }
void Client::rerun(const std::string& id) { call("rerun", id); }
void Client::swap_order(const std::string& first, const std::string& second) {
  call("swap_order", first, second);
}
void Client::signal(const std::string& id, const int& number) { call("signal", id, number); }
std::vector<JobCount> Client::job_counts(const CountBy& detail) {
  return call<std::vector<JobCount>>("job_counts", detail);
}
Job Client::wait_for(const std::string& id) { return call<Job>("wait_for", id); }
Explanation Client::explain(const std::string& id) { return call<Explanation>("explain", id); }
std::vector<NodeStatus> Client::nodes() { return call<std::vector<NodeStatus>>("nodes"); }
void Client::mark_nodes(const std::map<std::string, NodeMark>& marks) { call("mark_nodes", marks); }
std::vector<QueueStatus> Client::queues() { return call<std::vector<QueueStatus>>("queues"); }
ReservationStatus Client::reserve(const ReservationRules& rules) {
  return call<ReservationStatus>("reserve", rules);
}
void Client::unreserve(const std::string& name) { call("unreserve", name); }
std::vector<ReservationStatus> Client::reservations() {
  return call<std::vector<ReservationStatus>>("reservations");
}
void Client::set_system_priority(const std::string& id, const SystemPriority& priority) {
  call("set_system_priority", id, priority);
}
PriorityReport Client::priorities() { return call<PriorityReport>("priorities"); }
FairShareReport Client::fair_share() { return call<FairShareReport>("fair_share"); }
std::vector<BackfillWindow> Client::backfill_windows(const BackfillQuery& query) {
  return call<std::vector<BackfillWindow>>("backfill_windows", query);
}
ServerAttributes Client::attributes() { return call<ServerAttributes>("attributes"); }
void Client::change_attributes(const std::vector<AttributeChange>& changes) {
  call("change_attributes", changes);
}
SiteSources Client::sources() { return call<SiteSources>("sources"); }
PlacementPolicy Client::policy() { return call<PlacementPolicy>("policy"); }
std::vector<ImpossibleJob> Client::impossible_under(const MatchPolicy& policy) {
  return call<std::vector<ImpossibleJob>>("stranded_by", policy);
}
void Client::set_match_policy(const MatchPolicy& policy) { call("set_match_policy", policy); }

std::vector<Job> Client::jobs(const JobQuery& query) {
  std::vector<Job> jobs;
  for_each_job(query, [&](Job job) { jobs.push_back(std::move(job)); });
  return jobs;
}

void Client::for_each_job(const JobQuery& query, const JobVisitor& visit) {
  if (query.id.empty() || query.members)
    return for_each_page(
        query, [this](const JobQuery& rest) { return call<JobPage>("job_page", rest); }, visit);
  // Every server knows this request, so a script that polls its job outlives an upgrade. An older server
  // ignores the filters, which is why they are applied here.
  for (Job& job : filtered(call<std::vector<Job>>("jobs", query), query)) visit(std::move(job));
}

std::vector<Job> Client::ended_jobs(TimeSpan period, JobKey after) {
  return call<std::vector<Job>>("ended_jobs", period, after);
}
void Client::reload() { call("reload"); }

std::size_t Client::stop() {
  const ProcessIdentity server = identify(own_peer(socket_));
  const auto still_running = call<std::size_t>("stop");
  await_end(server);
  return still_running;
}

}  // namespace berth::embedded
