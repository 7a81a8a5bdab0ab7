#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "launch/node/binder.hpp"
#include "launch/protocol/program.hpp"

namespace berth::launch {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Program, arguments, directory, variables, runscript)
}

// What mpirun and `berth agent launch` say to each other. Each message is an object with one member, named by
// the `name` of one of the types below. When the stream closes, the launcher kills its ranks and exits.
namespace berth::launch {

inline constexpr int control_descriptor = 3;

// mpirun's first message.
struct Setup {
  static constexpr const char* name = "setup";
  Environment environment;
  // Each may be empty.
  std::string directory;
  std::string rcfile;
  // Some program has no directory of its own.
  bool needs_directory = true;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setup, environment, directory, rcfile, needs_directory)

struct Task {
  int rank = 0;
  std::size_t program = 0;

  bool operator==(const Task&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Task, rank, program)

// Its second. The node answers with Ready, and waits for Go.
struct Order {
  static constexpr const char* name = "order";
  std::string node;
  // The job whose grant the ranks get. Empty outside a job.
  std::string job;
  std::vector<Program> programs;
  std::vector<Task> tasks;
  int world_size = 0;
  // PMI_process_mapping, unless it would be too long.
  std::string mapping;
  Binding binding;
  MachineShare share;
  bool wants_figures = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, node, job, programs, tasks, world_size, mapping, binding.level,
                                   binding.cpus, share.first, share.total, wants_figures)

using KeyValues = std::map<std::string, std::string>;
using Figures = std::map<std::string, std::int64_t>;

// From a node: all its ranks are in a PMI barrier. From mpirun: so are all nodes.
struct Barrier {
  static constexpr const char* name = "barrier";
  KeyValues published;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Barrier, published)

// From mpirun, for the ranks.
struct Signal {
  static constexpr const char* name = "signal";
  int number = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Signal, number)

// From mpirun, once all nodes have answered: start the ranks, or give the contexts back and try again later.
// So two mpiruns never hold a node each and wait for the other's.
struct Go {
  static constexpr const char* name = "go";
  bool start = false;
  int pause_ms = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Go, start, pause_ms)

// From mpirun: it has passed on so much Output, and the node may send more.
struct Written {
  static constexpr const char* name = "written";
  std::size_t bytes = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Written, bytes)

// From mpirun. The node answers with a Sample, or kills what is left and answers with Done.
struct Ask {
  static constexpr const char* name = "ask";
  enum class For { sample, end } what = For::sample;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ask, what)

// The rest come from a node.
struct Ready {
  static constexpr const char* name = "ready";
  bool has_contexts = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ready, has_contexts)

struct Initialized {
  static constexpr const char* name = "initialized";
  int rank = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Initialized, rank)

struct Output {
  static constexpr const char* name = "output";
  int rank = 0;
  // 1 or 2.
  int stream = 1;
  // Empty at the stream's end.
  std::string bytes;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Output, rank, stream, bytes)

struct Sample {
  static constexpr const char* name = "sample";
  // Packets, over all the node's ranks.
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  // Some rank is between MPI_Init and MPI_Finalize of berth's library.
  bool watched = false;
  // What each rank waits for, if all have been seen blocked since the last such sample, or change of a count.
  std::map<int, std::string> waits;
  // One of them still has something under way.
  bool unfinished = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sample, sent, received, watched, waits, unfinished)

struct Aborted {
  static constexpr const char* name = "aborted";
  int rank = 0;
  int code = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Aborted, rank, code)

enum class Stage { started, initialized, finalized };

struct Ended {
  static constexpr const char* name = "ended";
  int rank = 0;
  Stage stage = Stage::started;
  Exit exit;
  // Empty unless they were wanted, and the rank finalized berth's library.
  Figures figures;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ended, rank, stage, exit.code, exit.signal, figures)

// The launcher cannot go on.
struct Fault {
  static constexpr const char* name = "fault";
  std::string cause;
  int status = 1;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fault, cause, status)

// The last. It has how much the adapter's and the driver's counts grew, if they were wanted.
struct Done {
  static constexpr const char* name = "done";
  Figures counters;
  Figures driver;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Done, counters, driver)

template <class Message>
std::string framed(const Message& message) {
  return frame(Json::object({{Message::name, message}}));
}

template <class Message>
std::optional<Message> as(const Json& message) {
  if (!message.contains(Message::name)) return std::nullopt;
  return message.at(Message::name).template get<Message>();
}

}  // namespace berth::launch
