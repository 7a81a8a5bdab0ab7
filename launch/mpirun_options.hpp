#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/arguments.hpp"
#include "base/time.hpp"
#include "launch/hosts.hpp"
#include "launch/protocol/binding.hpp"
#include "launch/protocol/program.hpp"
#include "launch/statistics.hpp"

namespace berth::launch {

// One program on mpirun's command line, with the options that stand before it. Colons separate several.
struct AppContext {
  Program program;
  std::optional<Slots> ranks;
  // If this is empty, the program runs on the first program's hosts, or else on the job's.
  std::vector<Host> hosts;
};

// A limit without a value is no limit.
struct Timeouts {
  // How long a node may take to answer (-t).
  std::optional<Seconds> node = Seconds{60};
  // How long the other ranks may run on after one has ended (-k).
  std::optional<Seconds> after_first_exit;
  // How long they may run on after one has failed past its MPI_Finalize.
  std::optional<Seconds> after_failure = Seconds{60};
  // How long the job may go without sending a message (-q).
  std::optional<Seconds> quiescence;
  // How long the whole job may take (MPIEXEC_TIMEOUT).
  std::optional<Seconds> job;
};

// An option of another MPI's launcher, which has no meaning for berth.
struct ForeignOption {
  Arguments words;
  // The launchers that know it, such as "openmpi" or "hydra".
  std::set<std::string> launchers;
};

// What mpirun's defaults files and command line say, together.
struct MpirunOptions {
  std::vector<AppContext> app_contexts;
  std::optional<Slots> per_node;
  // For a job that MPI_Comm_spawn starts, how many of the first slots are in use.
  std::optional<Slots> slots_of_parents;
  Timeouts timeouts;
  Binding binding;
  std::vector<ForeignOption> foreign_options;
  std::set<Statistic> statistics;
  bool label = false;
  bool explain = false;
  std::optional<Arguments> ssh;
  // Each of these is empty if its option was not given.
  std::string rcfile;
  std::string input_file;
  std::string listen_address;
  std::string mpi_type;
  // The long names of the options on the command line itself.
  std::set<std::string> given;
};

}  // namespace berth::launch
