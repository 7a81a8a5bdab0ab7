#include "cli/common/job_views.hpp"

#include <fmt/format.h>

#include "base/json.hpp"

namespace berth::cli {

Json job_json(const Job& job) {
  const auto host_json = [](const ExecHost& host) {
    return Json{{"name", host.name}, {"slots", host.slots}, {"contexts", host.contexts}, {"gpus", host.gpus}};
  };
  const Json reservation = job.reservation ? Json{{"start", job.reservation->start},
                                                  {"hosts", json_list(job.reservation->hosts, host_json)}}
                                           : Json();
  return {{"id", job.id},
          {"name", display_name(job)},
          {"owner", job.owner},
          {"group", job.group},
          {"account", text_or_null(job.account)},
          {"queue", job.queue},
          {"state", std::string(1, static_cast<char>(job.state))},
          {"resources", job.resources},
          {"array_index", index_of(job.key)},
          {"holds", job.holds},
          {"depend", json_list(job.dependencies, [](const Dependency& each) { return to_string(each); })},
          {"not_before", job.not_before},
          {"priority", job.priority},
          {"rule", text_or_null(job.binding_rule)},
          {"hosts", json_list(job.hosts, host_json)},
          {"reservation", reservation},
          {"pjl_type", text_or_null(job.mpi_type)},
          {"comment", job.comment},
          {"output_path", job.output_path},
          {"error_path", job.error_path},
          {"submitted", job.submitted},
          {"started", job.started},
          {"ended", job.ended},
          {"exit_status", job.exit_status},
          {"resources_used",
           job.memory ? Json{{"cput", job.cpu_time}, {"mem", job.memory}, {"vmem", job.virtual_memory}}
                      : Json()}};
}

Json explanation_json(const Explanation& explanation) {
  Json json = job_json(explanation.job);
  json.update({{"reason", explanation.job.comment},
               {"nodes", explanation.nodes},
               {"jobs", explanation.jobs},
               {"expected_start", expected_start(explanation)},
               {"start_note", start_note(explanation)}});
  return json;
}

std::optional<Time> expected_start(const Explanation& explanation) {
  const auto& estimate = explanation.estimate;
  return estimate && estimate->uncertainty == StartEstimate::Uncertainty::none
             ? std::optional(estimate->start)
             : std::nullopt;
}

std::string start_note(const Explanation& explanation) {
  const Job& job = explanation.job;
  if (job.started) return fmt::format("It started on {}.", date_text(*job.started));
  if (job.ended) return "It never started.";
  if (!explanation.estimate) return "No start can be foreseen while it is held.";
  const Time start = explanation.estimate->start;
  switch (explanation.estimate->uncertainty) {
    case StartEstimate::Uncertainty::none: break;
    case StartEstimate::Uncertainty::after_unbounded_job:
      return "No start can be foreseen: a job ahead of it has no walltime.";
    case StartEstimate::Uncertainty::too_far_back:
      return fmt::format("It is too far back in the queue to foresee. It will not start before {}.",
                         date_text(start));
    case StartEstimate::Uncertainty::undisclosed:
      return "The resource manager does not say enough to foresee its start.";
    case StartEstimate::Uncertainty::never:
      return "It will not start while the nodes and the config stay as they are.";
  }
  return fmt::format("It should start on {}, in {}, if jobs use their whole walltime.", date_text(start),
                     clock_text(std::max(start - seconds_now(), Seconds{})));
}

Seconds elapsed(const Job& job, Time now) {
  return job.started ? std::max(job.ended.value_or(now) - *job.started, Seconds{}) : Seconds{};
}

}  // namespace berth::cli
