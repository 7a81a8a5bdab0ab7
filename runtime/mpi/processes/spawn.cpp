#include "runtime/mpi/processes/spawn.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <list>
#include <sstream>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/processes/child_launcher.hpp"
#include "runtime/mpi/processes/ports.hpp"

namespace berth::runtime::mpi {
namespace {

// A spawned job finds "FIRST_SLOT PORT" in this. It is not an argument, because other users can read those.
constexpr const char* parent_variable = "BERTH_PARENT";

struct SpawnedProgram {
  const char* command;
  char** arguments;
  int processes;
  const Info& hints;
};

struct SpawnedJob {
  ChildLauncher launcher;
  int processes;
};

// The list is never destroyed, because the exit handler reads it.
std::list<SpawnedJob>& spawned_jobs() {
  static auto* const jobs = new std::list<SpawnedJob>;
  return *jobs;
}

// Where this job's ranks start among the batch job's slots.
int own_first_slot = 0;

int first_free_slot() {
  int slot = own_first_slot + world().pmi.size();
  for (SpawnedJob& job : spawned_jobs()) slot += job.launcher.exit_status() ? 0 : job.processes;
  return slot;
}

std::string program_file(const SpawnedProgram& program) {
  std::string command = &found(program.command, MPI_ERR_ARG, "a command is a null pointer");
  std::istringstream folders{std::string(program.hints.get("path").value_or(""))};
  for (std::string file; std::getline(folders, file, ':');) {
    if (::access(file.append("/").append(command).c_str(), X_OK) == 0) return file;
  }
  return command;
}

// A lone colon separates programs, so under -spawn mpirun takes one colon off a word that has nothing else.
std::string escaped(std::string word) {
  return !word.empty() && word.find_first_not_of(':') == std::string::npos ? word + ":" : std::move(word);
}

std::vector<std::string> mpirun_arguments(const std::vector<SpawnedProgram>& programs, int first_slot) {
  std::vector<std::string> words{"-spawn", std::to_string(first_slot)};
  for (const SpawnedProgram& program : programs) {
    if (program.processes < 1) reject(MPI_ERR_ARG, "maxprocs", program.processes, "which is not positive");
    if (&program != &programs.front()) words.emplace_back(":");
    words.insert(words.end(), {"-np", std::to_string(program.processes)});
    for (const std::string key : {"host", "wdir"}) {
      if (const auto value = program.hints.get(key))
        words.insert(words.end(), {"-" + key, escaped(std::string(*value))});
    }
    words.insert(words.end(), {"--", escaped(program_file(program))});
    for (char** argument = program.arguments; argument != nullptr && *argument != nullptr; ++argument)
      words.push_back(escaped(*argument));
  }
  return words;
}

tcp::FrameStream start_job(const std::vector<SpawnedProgram>& programs, int processes) {
  tcp::GuardedListener port;
  const int first_slot = first_free_slot();
  spawned_jobs().push_back(
      {{mpirun_arguments(programs, first_slot),
        std::string(parent_variable) + "=" + std::to_string(first_slot) + " " + port_name_of(port),
        world().process.launcher.ancestor},
       processes});
  const auto job = std::prev(spawned_jobs().end());
  try {
    return await_caller(port, [&] {
      if (const auto status = job->launcher.exit_status())
        reject(MPI_ERR_SPAWN, "the new job's exit status", *status, "and it never finished MPI_Init");
    });
  } catch (const std::exception&) {
    job->launcher.terminate();
    spawned_jobs().erase(job);
    throw;
  }
}

// Only the root calls `list_programs()`.
MPI_Comm spawn(const std::function<std::vector<SpawnedProgram>()>& list_programs, int root, Comm& comm,
               OutputArray<int> codes) {
  checked_intra(comm);
  int processes = 0;
  const auto report = [&](int code) {
    processes = bcast_value(processes, root, comm);
    for (int index = 0; codes && index < processes; ++index) codes.set(static_cast<std::size_t>(index), code);
  };
  try {
    const MPI_Comm children = connect_groups(comm, root, [&] {
      const std::vector<SpawnedProgram> programs = list_programs();
      for (const SpawnedProgram& program : programs) processes += program.processes;
      return start_job(programs, processes);
    });
    report(MPI_SUCCESS);
    return children;
  } catch (const Failure&) {
    // Every rank has got the root's failure.
    report(MPI_ERR_SPAWN);
    throw;
  }
}

}  // namespace

void connect_to_parent() {
  const char* const setting = std::getenv(parent_variable);
  if (setting == nullptr) return;
  std::string port;
  std::istringstream(setting) >> own_first_slot >> port;
  // A job that this process starts in some other way is not the parent's child.
  ::unsetenv(parent_variable);
  world().parent = connect_groups(comm_of(MPI_COMM_WORLD), 0, [&] { return call_port(port); });
  comm_of(world().parent).name = "MPI_COMM_PARENT";
}

void await_spawned_jobs() {
  std::fflush(nullptr);
  int failure = 0;
  for (SpawnedJob& job : spawned_jobs()) {
    if (const int status = job.launcher.wait(); failure == 0) failure = status;
  }
  if (failure != 0) ::_exit(failure);
}

void api::comm_spawn(const char* command, char** arguments, int processes, MPI_Info hints, int root,
                     Comm& comm, MPI_Comm& children, OutputArray<int> codes) {
  children = MPI_COMM_NULL;
  children = spawn(
      [&] {
        return std::vector<SpawnedProgram>{{command, arguments, processes, hints_of(hints)}};
      },
      root, comm, codes);
}

void api::comm_spawn_multiple(int count, char** commands, char*** arguments, const int* processes,
                              InputArray<MPI_Info> hints, int root, Comm& comm, MPI_Comm& children,
                              OutputArray<int> codes) {
  const auto list_programs = [&] {
    if (count < 1) reject(MPI_ERR_ARG, "the count", count, "which is not positive");
    if (commands == nullptr || processes == nullptr || !hints)
      fail(MPI_ERR_ARG, "an array is a null pointer");
    std::vector<SpawnedProgram> programs;
    programs.reserve(static_cast<std::size_t>(count));
    for (std::size_t index = 0; index < static_cast<std::size_t>(count); ++index) {
      programs.push_back({commands[index], arguments != nullptr ? arguments[index] : nullptr,
                          processes[index], hints_of(hints[index])});
    }
    return programs;
  };
  children = MPI_COMM_NULL;
  children = spawn(list_programs, root, comm, codes);
}

void api::comm_get_parent(MPI_Comm& parent) { parent = world().parent; }

}  // namespace berth::runtime::mpi
