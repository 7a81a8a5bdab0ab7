#include "queue/sched/server_calls.hpp"

#include <algorithm>

#include "base/connection.hpp"
#include "base/json.hpp"
#include "base/process.hpp"
#include "queue/sched/connection_probes.hpp"

namespace berth::torque {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobCall, job, changes, kind, argument)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallResult, kind, code, text)

namespace {

constexpr int worker_descriptor = 3;
constexpr std::ptrdiff_t most_calls_at_once = 8;
// An idle connection holds one of the server's threads.
constexpr Seconds longest_idle_time{1};

void carry_out(const Client& server, const JobCall& call) {
  // The server would start a held job too, and a user may have held this one since the cycle.
  if (call.kind == JobCall::Kind::start && server.jobs(call.job).at(0)["job_state"] != "Q")
    throw Refused(wrong_state, "It is no longer queued");
  if (!call.changes.empty()) server.alter(call.job, call.changes);
  switch (call.kind) {
    case JobCall::Kind::none: break;
    case JobCall::Kind::start: return server.run(call.job, call.argument);
    case JobCall::Kind::signal: return server.signal(call.job, call.argument);
    case JobCall::Kind::requeue: return server.rerun(call.job);
    case JobCall::Kind::cancel: return server.remove(call.job, call.changes.at("comment"));
  }
}

}  // namespace

struct ServerCalls::Worker {
  std::optional<Connection> connection;
  // Empty while the worker is idle.
  std::string job;
  Handlers handlers;
  bool is_overdue = false;
  // Counts the starts and ends of calls, so that a timer can tell whether it is out of date.
  std::size_t events = 0;
};

ServerCalls::ServerCalls(EventLoop& loop, std::string torque_prefix, std::function<void()> can_call_again)
    : loop_(loop), torque_prefix_(std::move(torque_prefix)), can_call_again_(std::move(can_call_again)) {}

ServerCalls::~ServerCalls() = default;

bool ServerCalls::is_full() const {
  return std::ranges::count_if(workers_, [](const auto& worker) {
           return !worker->job.empty() && !worker->is_overdue;
         }) >= most_calls_at_once;
}

bool ServerCalls::has_call_for(const std::string& job) const {
  return std::ranges::any_of(workers_, [&](const auto& worker) { return worker->job == job; });
}

std::shared_ptr<ServerCalls::Worker> ServerCalls::start_worker() {
  while (reap_child()) continue;
  auto [ours, theirs] = socket_pair();
  spawn({.arguments = {berth_program(), "queue", "torque-calls", "--", torque_prefix_},
         .descriptors = {0, 1, 2, theirs.get()}});
  auto worker = workers_.emplace_back(std::make_shared<Worker>());
  const std::weak_ptr<Worker> known = worker;
  worker->connection.emplace(
      loop_, std::move(ours), Framing::messages,
      Connection::Handlers{
          [this, known](std::string_view reply) { finish(known.lock(), decode(reply).get<CallResult>()); },
          [this, known] {
            finish(known.lock(), {CallResult::Kind::failed, 0, "berth's process for the call has died."});
          }});
  return worker;
}

void ServerCalls::make(const JobCall& call, Handlers handlers) {
  const auto idle = std::ranges::find_if(workers_, [](const auto& worker) { return worker->job.empty(); });
  std::shared_ptr<Worker> worker;
  try {
    worker = idle != workers_.end() ? *idle : start_worker();
    worker->connection->send(frame(call));
  } catch (const Error& fault) {
    worker = workers_.emplace_back(std::make_shared<Worker>());
    const CallResult result{CallResult::Kind::failed, 0, fault.what()};
    loop_.after({}, [this, worker, result] { finish(worker, result); });
  }
  worker->job = call.job;
  worker->handlers = std::move(handlers);
  loop_.after(answer_timeout, [this, known = std::weak_ptr(worker), event = ++worker->events] {
    const auto busy = known.lock();
    if (!busy || busy->events != event) return;
    busy->is_overdue = true;
    busy->handlers.overdue();
    can_call_again_();
  });
}

void ServerCalls::finish(const std::shared_ptr<Worker>& worker, const CallResult& result) {
  const Handlers handlers = std::exchange(worker->handlers, {});
  worker->job.clear();
  worker->is_overdue = false;
  loop_.after(longest_idle_time, [this, known = std::weak_ptr(worker), event = ++worker->events] {
    if (const auto idle = known.lock(); idle && idle->events == event) workers_.remove(idle);
  });
  if (result.kind == CallResult::Kind::failed) workers_.remove(worker);
  if (handlers.finished) handlers.finished(result);
  can_call_again_();
}

void serve_job_calls(const std::string& torque_prefix) {
  const Fd scheduler = inherited_socket(worker_descriptor, "`berth sched`");
  std::optional<Client> server;
  while (const auto call = receive_message(scheduler.get(), "from the scheduler")) {
    CallResult result;
    try {
      if (!server) server.emplace(SiteFile{.manager = Manager::torque, .prefix = torque_prefix});
      carry_out(*server, call->get<JobCall>());
    } catch (const Refused& refusal) {
      result = {CallResult::Kind::refused, refusal.code, refusal.what()};
    } catch (const std::exception& fault) {
      result = {CallResult::Kind::failed, 0, fault.what()};
    }
    write_all(scheduler.get(), frame(result), "to the scheduler");
  }
}

}  // namespace berth::torque
