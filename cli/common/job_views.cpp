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

Seconds elapsed(const Job& job, Time now) {
  const Time until = job.preempted_at.value_or(job.ended.value_or(now));
  return job.started ? std::max(until - *job.started - job.time_suspended, Seconds{}) : Seconds{};
}

}  // namespace berth::cli
