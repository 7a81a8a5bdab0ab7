#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/arguments.hpp"
#include "base/time.hpp"
#include "launch/hosts.hpp"
#include "launch/node/binder.hpp"
#include "launch/protocol/program.hpp"
#include "launch/statistics.hpp"

namespace berth::launch {

// A program, with the options that stand before it.
struct CommandPart {
  Program program;
  std::optional<Slots> ranks;
  // Empty for the job's own. Those of the first part serve the later ones that name none.
  std::vector<Host> hosts;
};

// A time without a value is for ever.
struct Timeouts {
  std::optional<Seconds> node = Seconds{60};
  // For the ranks that still run when one has ended, and when one has failed after its MPI_Finalize.
  std::optional<Seconds> after_first_exit;
  std::optional<Seconds> after_failure = Seconds{60};
  std::optional<Seconds> quiescence;
};

// What mpirun's defaults files and command line say, together.
struct Settings {
  std::vector<CommandPart> parts;
  std::optional<Slots> per_node;
  Timeouts timeouts;
  Binding binding;
  std::set<Statistic> statistics;
  bool label = false;
  bool explain = false;
  std::optional<Arguments> ssh;
  // Each may be empty.
  std::string rcfile;
  std::string input_file;
  std::string listen_address;
  std::string mpi_type;
  // The long names of the options on the command line itself.
  std::set<std::string> given;
};

}  // namespace berth::launch
