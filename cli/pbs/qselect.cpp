#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/pbs/attribute_options.hpp"
#include "cli/pbs/dialect.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

bool is_selected(const Job& job, const CommandLine& line) {
  const auto is = [&](const char* option, const std::string& value) {
    return line.value(option).value_or(value) == value;
  };
  const auto owns = [&](std::string_view user) { return user.substr(0, user.find('@')) == job.owner; };
  const std::string users = line.value("users").value_or(job.owner);
  const std::string destination = line.value("queue").value_or("");
  const std::string queue = destination.substr(0, destination.find('@'));
  const auto states = line.value("states");
  const auto holds = line.value("holds");
  return is("name", display_name(job)) && is("account", job.account) && is("project", job.project) &&
         std::ranges::any_of(split(users, ','), owns) && (queue.empty() || queue == job.queue) &&
         (!holds || parse_holds(*holds) == job.holds) &&
         (!states || upper_case(*states).find(state_letter(job, chosen_dialect())) != std::string::npos);
}

}  // namespace

int qselect(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "qselect [OPTION...]",
             .summary = "Print the id of each job that meets all the conditions, one on a line.",
             .example = "qselect -u \"$USER\" -s Q | xargs -r qdel",
             .options = {{"users,u", "LIST", "jobs of these users"},
                         {"states,s", "LETTERS", "jobs in one of these states, as qstat shows them"},
                         {"queue,q", "NAME", "jobs in this queue"},
                         {"name,N", "NAME", "jobs with this name"},
                         {"account,A", "NAME", "jobs of this account"},
                         {"project,P", "NAME", "jobs of this project"},
                         {"holds,h", "LETTERS", "jobs with just these holds: u, o, s, or n for none"}}},
            arguments);
  if (const std::string states = line.value("states").value_or("Q");
      states.empty() || upper_case(states).find_first_not_of("BCEFHQRSTWX") != std::string::npos)
    throw Error(fmt::format("-s {} is not a list of states.", quote(states)),
                "Use some of Q, H, W, R, S and C.");
  if (const auto queue = line.value("queue"); queue && queue->find('@') != std::string::npos)
    check_server(queue->substr(queue->find('@') + 1));
  // As in PBS Pro, jobs that have finished must there be asked for by their state.
  const bool hides_finished = chosen_dialect() == Dialect::pbs_pro && !line.has("states");
  JobQuery query;
  if (const auto users = line.value("users")) {
    for (const std::string_view user : split(*users, ','))
      query.owners.emplace_back(split(user, '@').front());
  }
  open_engine()->for_each_job(query, [&](const Job& job) {
    if (is_selected(job, line) && !(hides_finished && job.ended)) fmt::print("{}\n", job.id);
  });
  return 0;
}

}  // namespace berth::cli
