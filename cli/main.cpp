#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>

#include "base/error.hpp"
#include "base/process.hpp"
#include "cli/common/commands.hpp"
#include "cli/pbs/handover.hpp"
#include "managers/site_file.hpp"
#include "queue/engines/open_engine.hpp"
#include "queue/pbs_error.hpp"

namespace berth::cli {
namespace {

int version(const Arguments& /*arguments*/) {
  fmt::print("berth {}\n", BERTH_VERSION);
  return 0;
}

int berth(const Arguments& arguments) {
  static constexpr auto subcommands = std::to_array<Subcommand>({
      {"up", up, "start the embedded queue, or give it new nodes and config"},
      {"reload", reload, "make the queue read its files again"},
      {"down", down, "stop the embedded queue"},
      {"wait", wait, "wait until jobs have ended"},
      {"why", why, "say why a job waits or runs where it does, and when it should start"},
      {"setup", setup, "set up a shared queue, or add berth to Torque, Slurm or OpenPBS; or undo that"},
      {"sched", sched, "schedule a Torque server, in Maui's place"},
      {"place", place, "say where a request would land, and why"},
      {"policy", policy, "show or set what nodes=N:ppn=M means: pack or EXACTNODE"},
      {"jdl", jdl_command, "turn a JDL file into a request, or submit it"},
      {"simulate", simulate, "replay a workload trace under one policy or several"},
      {"usage", usage, "report what jobs have used, by user, group, account or queue"},
      {"top", top, "show which job has each core and each adapter context"},
      {"serve", serve, "serve the status page, with JSON and metrics"},
      {"doctor", doctor, "check this node and the site's files"},
      {"probe", probe, "list this node's cores and adapters"},
      {"agent", agent, "reserve and release a node's cores and contexts"},
      {"thresholds", thresholds, "list the numbers by which MPI chooses protocols and algorithms"},
      {"shellenv", shellenv, "print the shell lines that select berth's commands"},
      {"--version", version, "print the version"},
      {"queue", queue, ""},
      {"hook", hook, ""},
  });
  return dispatch(
      {.synopsis = "berth COMMAND [ARGUMENT...]",
       .summary =
           "Node placement, adapter sharing and MPI for PBS-style clusters. Each command has --help.\n"
           "From Torque: qsub, qstat, qdel, qselect, qalter, qmove, qorder, qhold, qrls, qrun, qrerun,\n"
           "qsig, pbsnodes, pbsdsh, qmgr, qstart, qstop, qenable, qdisable, tracejob.\n"
           "From Maui and Moab: showq, showstart, checkjob, canceljob, msub, setres, showres, releaseres,\n"
           "setspri, runjob, diagnose, checknode, showbf, showconfig, showstats.\n"
           "Also bsub, mpirun, mpirun.lsf, mpicc, mpicxx, mpifort, mpicc_abi, mpicxx_abi,\n"
           "oshrun, oshcc and oshc++.",
       .example = "berth up && echo hostname | qsub"},
      subcommands, arguments);
}

// How a family of commands exits after a fault.
struct Convention {
  int status;
  // A fault that has one of Torque's numbers exits with that.
  bool torque_numbers = false;
};
constexpr Convention torque{2, true};
constexpr Convention maui{1};
constexpr Convention lsf{255};

struct Program {
  std::string_view name;
  int (*run)(const Arguments&);
  Convention convention{2};
  // Build systems ask a compiler wrapper for --version in order to learn the compiler's.
  bool wraps_compiler = false;
};
constexpr Program compiler(std::string_view name, int (*run)(const Arguments&)) {
  return {name, run, {2}, true};
}

constexpr auto programs = std::to_array<Program>({
    {"berth", berth},
    {"pbsdsh", pbsdsh, {1}},
    {"pbsnodes", pbsnodes, torque},
    {"qalter", qalter, torque},
    {"qdel", qdel, torque},
    {"qdisable", qdisable, torque},
    {"qenable", qenable, torque},
    {"qhold", qhold, torque},
    {"qmgr", qmgr, torque},
    {"qmove", qmove, torque},
    {"qorder", qorder, torque},
    {"qrerun", qrerun, torque},
    {"qrls", qrls, torque},
    {"qrun", qrun, torque},
    {"qselect", qselect, torque},
    {"qsig", qsig, torque},
    {"qstart", qstart, torque},
    {"qstat", qstat, torque},
    {"qstop", qstop, torque},
    {"qsub", qsub, torque},
    {"tracejob", tracejob, torque},
    {"canceljob", canceljob, maui},
    {"checkjob", checkjob, maui},
    {"checknode", checknode, maui},
    {"diagnose", diagnose, maui},
    {"msub", msub, maui},
    {"releaseres", releaseres, maui},
    {"runjob", runjob, maui},
    {"setres", setres, maui},
    {"setspri", setspri, maui},
    {"showbf", showbf, maui},
    {"showconfig", showconfig, maui},
    {"showq", showq, maui},
    {"showres", showres, maui},
    {"showstart", showstart, maui},
    {"showstats", showstats, maui},
    {"bsub", bsub, lsf},
    compiler("mpic++", mpicxx),
    compiler("mpicc", mpicc),
    compiler("mpicc_abi", mpicc_abi),
    compiler("mpicxx", mpicxx),
    compiler("mpicxx_abi", mpicxx_abi),
    {"mpiexec", mpirun},
    compiler("mpif77", mpifort),
    compiler("mpif90", mpifort),
    compiler("mpifort", mpifort),
    {"mpirun", mpirun},
    {"mpirun.lsf", mpirun_lsf},
    compiler("oshc++", oshcxx),
    compiler("oshcc", oshcc),
    {"oshrun", mpirun},
    {"tmrsh", tmrsh, {255}},
});

// Opens /dev/null for each standard stream that is closed. Otherwise a file that berth opens later could get
// that descriptor, and receive the stream's output.
void occupy_standard_descriptors() {
  for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
    if (::fcntl(descriptor, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

// Where a PBS is the engine, its own commands are the right ones, even with berth's first in PATH. But
// berth serves a call that they would not understand: PBS Pro's dialect on Torque, or Torque's on OpenPBS.
void defer_to_pbs(const Program& program, Arguments arguments) {
  if (!program.convention.torque_numbers && program.name != "pbsdsh") return;
  const SiteFile site = engine_site();
  if (!traits_of(site.manager).is_pbs() || is_in_other_dialect(site.manager, program.name, arguments)) return;
  // Torque installs tracejob only with its server's tools, and berth's reads the same accounting logs.
  if (program.name == "tracejob" && !site.find_command(program.name)) return;
  arguments.insert(arguments.begin(), site.command(program.name));
  replace_process(arguments);
}

int run(const Program& program, const Arguments& arguments) {
  defer_to_pbs(program, arguments);
  if (!program.wraps_compiler && arguments == Arguments{"--version"}) return version({});
  try {
    return program.run(arguments);
  } catch (const HelpWanted& help) {
    fmt::print("{}", help.text);
    return 0;
  }
}

}  // namespace
}  // namespace berth::cli

int main(int argc, char** argv) {
  using namespace berth::cli;
  const Program* program = programs.data();
  try {
    occupy_standard_descriptors();
    const std::string name = std::filesystem::path(argc > 0 ? argv[0] : "").filename();
    if (const auto* const named = std::ranges::find(programs, name, &Program::name);
        named != programs.end()) {
      program = named;
    }
    const int status = run(*program, {argv + std::min(argc, 1), argv + argc});
    if (std::fflush(stdout) != 0) berth::throw_errno("write the result");
    return status;
  } catch (const std::exception& fault) {
    berth::report(program->name, fault.what());
    const auto* const numbered = dynamic_cast<const berth::PbsError*>(&fault);
    return numbered != nullptr && program->convention.torque_numbers ? numbered->exit_status()
                                                                     : program->convention.status;
  }
}
