#include "queue/server/explainer.hpp"

#include "queue/engines/embedded/records.hpp"

namespace berth::embedded {

void Explainer::explain(ClientId client, const std::string& id) {
  try {
    const PreparedExplanation prepared = service_.prepare_explanation(id);
    if (!prepared.estimator) {
      send_(client, {{"result", prepared.explanation}});
    } else if (tasks_.size() < most_tasks) {
      start(client, prepared);
    } else {
      // The job may change meanwhile, so it is prepared again when its turn comes.
      waiting_.emplace_back(client, id);
    }
  } catch (const std::exception& fault) {
    send_(client, fault_reply(fault));
  }
}

void Explainer::start(ClientId client, const PreparedExplanation& prepared) {
  const auto task = tasks_.emplace(client, std::nullopt);
  try {
    task->second.emplace(
        loop_,
        [&] {
          return frame({{"result", prepared.finish()}});
        },
        [this, task](std::optional<std::string_view> reply) { finish(task, reply); });
  } catch (const Error&) {
    tasks_.erase(task);
    throw;
  }
}

void Explainer::finish(Tasks::iterator task, std::optional<std::string_view> reply) {
  send_(task->first,
        reply ? decode(*reply)
              : fault_reply(
                    Error("the process that estimates the job's start has died, perhaps for lack of memory.",
                          "`qstat -f JOB` gives the reason without an estimate.")));
  tasks_.erase(task);
  start_waiting();
}

void Explainer::forget(ClientId client) {
  std::erase_if(waiting_, [&](const auto& request) { return request.first == client; });
  tasks_.erase(client);
  start_waiting();
}

void Explainer::start_waiting() {
  while (!waiting_.empty() && tasks_.size() < most_tasks) {
    const auto [client, id] = std::move(waiting_.front());
    waiting_.pop_front();
    explain(client, id);
  }
}

}  // namespace berth::embedded
