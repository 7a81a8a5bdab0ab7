#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "base/event_loop.hpp"
#include "managers/torque/client.hpp"

// Calls that change a job, made so that the scheduler never waits for them.
//
// The server passes such a call on to the job's pbs_mom, and answers only when the mom has, which can take
// five minutes. Torque's library blocks meanwhile, and older versions of it are not safe in threads. So each
// call runs in a worker process, `berth queue torque-calls`, which has its own connection to the server.
namespace berth::torque {

struct JobCall {
  // What follows the changes. A job is started only if it is still queued.
  enum class Kind { none, start, signal, requeue, cancel };

  std::string job;
  Attributes changes;
  Kind kind = Kind::none;
  // The location of a start, as in Client::run, or the name or number of a signal.
  std::string argument;
};

struct CallResult {
  // With `failed`, the connection broke, and the server may or may not have acted.
  enum class Kind { done, refused, failed };
  Kind kind = Kind::done;
  // Torque's PBSE_ number, for a refusal.
  int code = 0;
  std::string text;
};

class ServerCalls {
 public:
  struct Handlers {
    std::function<void(const CallResult&)> finished;
    // The call has passed answer_timeout. It goes on, and `finished` follows in the end.
    std::function<void()> overdue;
  };

  // `can_call_again` is called after either handler, since another call may then be made.
  ServerCalls(EventLoop& loop, std::string torque_prefix, std::function<void()> can_call_again);
  ServerCalls(const ServerCalls&) = delete;
  ServerCalls& operator=(const ServerCalls&) = delete;
  ~ServerCalls();

  // Each call takes one of the server's threads, so only a few run at once. Overdue calls do not count.
  bool is_full() const;
  bool has_call_for(const std::string& job) const;
  // The handlers are called later, from the event loop.
  void make(const JobCall& call, Handlers handlers);

 private:
  struct Worker;
  std::shared_ptr<Worker> start_worker();
  void finish(const std::shared_ptr<Worker>& worker, const CallResult& result);

  EventLoop& loop_;
  std::string torque_prefix_;
  std::function<void()> can_call_again_;
  std::list<std::shared_ptr<Worker>> workers_;
};

// The worker's side. It serves the socket that it has inherited until the scheduler closes that.
void serve_job_calls(const std::string& torque_prefix);

}  // namespace berth::torque
