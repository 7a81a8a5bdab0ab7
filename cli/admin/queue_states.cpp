// qstart, qstop, qenable and qdisable, which each set one attribute of some queues.

#include <fmt/format.h>

#include "cli/common/commands.hpp"
#include "cli/common/job_actions.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

struct QueueSwitch {
  std::string_view command;
  std::string_view summary;
  const char* attribute;
  const char* value;
};

int set_switch(const QueueSwitch& change, const Arguments& arguments) {
  const std::string synopsis = fmt::format("{} QUEUE...", change.command);
  const std::string example = fmt::format("{} batch", change.command);
  const CommandLine line = parse({.synopsis = synopsis,
                                  .summary = change.summary,
                                  .example = example,
                                  .fewest_operands = 1,
                                  .most_operands = any_number},
                                 arguments);
  const auto engine = open_embedded_engine(
      {change.command, "Use Torque's own.", "Use `scontrol update PartitionName=NAME State=`."});
  return for_each_operand(change.command, line.operands, [&](const std::string& destination) {
    // As in Torque, "@server" alone means every queue.
    const std::string name = destination.substr(0, destination.find('@'));
    std::vector<AttributeChange> changes;
    for (const QueueStatus& queue : name.empty() ? engine->queues() : std::vector{QueueStatus{name}})
      changes.push_back({.queue = queue.name, .name = change.attribute, .value = change.value});
    engine->change_attributes(changes);
  });
}

}  // namespace

int qstart(const Arguments& arguments) {
  return set_switch({"qstart", "Let the jobs of these queues start again.", "started", "True"}, arguments);
}

int qstop(const Arguments& arguments) {
  return set_switch(
      {"qstop", "Start no more jobs of these queues. Running jobs go on, and new ones are still taken.",
       "started", "False"},
      arguments);
}

int qenable(const Arguments& arguments) {
  return set_switch({"qenable", "Let these queues take new jobs again.", "enabled", "True"}, arguments);
}

int qdisable(const Arguments& arguments) {
  return set_switch({"qdisable", "Refuse new jobs for these queues. The jobs that they have still run.",
                     "enabled", "False"},
                    arguments);
}

}  // namespace berth::cli
