#include "managers/pbs/task_manager.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "managers/configured_managers.hpp"
#include "managers/pbs/library.hpp"

namespace berth::pbs {
namespace {

using TmNode = int;
using TmEvent = int;
using TmTask = unsigned;

// The layout of the library's tm_roots.
struct TmRoots {
  TmTask self;
  TmTask parent;
  int nodes;
  int tasks;
  int pool;
  TmTask* task_list;
};

void check_tm(int result, std::string_view action) {
  if (result != 0) throw Error(fmt::format("cannot {}: TM error {}.", action, result));
}

// TM numbers the slots in the order of the mom's own node file. A job may have replaced PBS_NODEFILE.
std::map<std::string, TmNode> number_nodes(const SiteFile& site) {
  TmNode* slots = nullptr;
  int count = 0;
  check_tm(function<int(TmNode**, int*)>(site, "tm_nodeinfo")(&slots, &count), "list the job's nodes");
  std::filesystem::path file = site.pbs_home() / "aux" / variable("PBS_JOBID").value_or("");
  if (!std::filesystem::is_regular_file(file)) file = variable("PBS_NODEFILE").value_or(file);
  const std::string text = read_file(file);
  const auto names = words(text);
  if (std::ssize(names) != count) {
    throw Error(fmt::format("{} has {}, and the job has {}.", file.native(),
                            counted(std::ssize(names), "slot"), count),
                "Leave PBS_NODEFILE as the manager sets it, and give mpirun another file with -m.");
  }
  std::map<std::string, TmNode> nodes;
  for (std::size_t slot = 0; slot < names.size(); ++slot) {
    nodes.emplace(lower_case(names[slot]), slots[slot]);
    nodes.emplace(lower_case(names[slot].substr(0, names[slot].find('.'))), slots[slot]);
  }
  return nodes;
}

// Where berth is not set up, a job that has TM's cookie is OpenPBS's if that is configured, and else
// Torque's.
SiteFile site_of_job() {
  SiteFile site = this_site();
  if (site.manager != Manager::embedded) return site;
  const std::vector<ConfiguredManager> managers = configured_managers();
  const auto configured = std::ranges::find_if(
      managers, [](const ConfiguredManager& each) { return each.site.manager == Manager::openpbs; });
  return configured != managers.end() ? configured->site : SiteFile{.manager = Manager::torque};
}

}  // namespace

bool has_task_manager() {
  if (!variable("PBS_JOBCOOKIE") || !traits_of(manager_of_job().value_or(Manager::torque)).is_pbs())
    return false;
  const SiteFile site = site_of_job();
  return traits_of(site.manager).is_pbs() && library_is_available(site);
}

int run_tasks(const std::vector<RemoteTask>& tasks) {
  const SiteFile site = site_of_job();
  if (!traits_of(site.manager).is_pbs()) throw Error("only a job of Torque or OpenPBS has TM.");
  TmRoots roots{};
  check_tm(function<int(void*, TmRoots*)>(site, "tm_init")(nullptr, &roots), "reach this job's pbs_mom");
  const auto nodes = number_nodes(site);

  // The library fills these in when their events come.
  std::vector<TmTask> ids(tasks.size());
  std::vector<int> statuses(tasks.size());
  std::map<TmEvent, std::size_t> starting;
  std::map<TmEvent, std::size_t> running;
  TmEvent event = 0;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const RemoteTask& task = tasks[index];
    const auto node = nodes.find(lower_case(task.node));
    if (node == nodes.end()) throw Error(fmt::format("{} is not one of this job's nodes.", quote(task.node)));
    // Torque 2.5 does not start tasks through the job starter, so each looks up its node's grant itself.
    std::vector<std::string> arguments = {berth_program(), "hook", "task"};
    arguments.insert(arguments.end(), task.arguments.begin(), task.arguments.end());
    check_tm(function<int(int, char**, char**, TmNode, TmTask*, TmEvent*)>(site, "tm_spawn")(
                 static_cast<int>(arguments.size()), c_strings(arguments).data(),
                 c_strings(assignments(task.environment)).data(), node->second, &ids[index], &event),
             "start a task on " + task.node);
    starting[event] = index;
  }

  int status = 0;
  while (status == 0 && !(starting.empty() && running.empty())) {
    int fault = 0;
    check_tm(function<int(TmEvent, TmEvent*, int, int*)>(site, "tm_poll")(0, &event, 1, &fault),
             "hear from pbs_mom");
    if (const auto started = starting.extract(event)) {
      const std::size_t index = started.mapped();
      check_tm(fault, "start a task on " + tasks[index].node);
      check_tm(function<int(TmTask, int*, TmEvent*)>(site, "tm_obit")(ids[index], &statuses[index], &event),
               "watch the task on " + tasks[index].node);
      running[event] = index;
    } else if (const auto ended = running.extract(event)) {
      check_tm(fault, "watch the task on " + tasks[ended.mapped()].node);
      status = statuses[ended.mapped()];
    }
  }
  function<int()>(site, "tm_finalize")();
  constexpr int signal_base = 256;
  return status > signal_base ? Exit{.signal = status - signal_base}.shell_status() : status;
}

}  // namespace berth::pbs
