#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "launch/protocol/binding.hpp"
#include "launch/protocol/program.hpp"
#include "resources/memory_size.hpp"

// The messages between mpirun and the node launcher (`berth agent launch`) on each of the job's nodes.
//
//   mpirun                                 node launcher
//   Setup, LaunchRequest          --->     takes mpirun's environment, and claims contexts
//                                 <---     Ready
//   StartDecision                 --->     starts its ranks, or frees the contexts and claims them again
//                                 <---     RankInit, once for each rank's MPI_Init
//                                 <---     Barrier, when all its ranks are in a PMI barrier
//   Barrier, when all nodes are   --->     lets its ranks go on
//                                 <---     KeyRequest, when a rank gets a key that the node lacks
//   KeyAnswer                     --->
//                                 <---     Output
//   OutputAck                     --->
//   SampleRequest                 --->
//                                 <---     ProgressSample
//   Signal                        --->
//                                 <---     RankCrash, while the rank waits
//   StackRequest, at most once    --->     reads its ranks' stacks, and then lets a crashed rank die
//                                 <---     Stacks
//                                 <---     RankExit, RankAbort or LauncherError
//   Shutdown                      --->     kills what is left
//                                 <---     LauncherDone
//
// Each message is an object with one member, whose key is the `name` of the message's type. If the connection
// closes at any point, the node launcher kills its ranks and exits.
//
// launch/protocol/ holds what both sides need, and includes neither of them: these messages, the values in
// them (program.hpp, binding.hpp), and the secret with which a remote launcher connects (secret.hpp).
namespace berth::launch {

// The node launcher inherits its connection to mpirun as this descriptor.
inline constexpr int control_descriptor = 3;

using KeyValues = std::map<std::string, std::string>;
using Counters = std::map<std::string, std::int64_t>;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Program, arguments, directory, variables, runscript)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mapping, level, ranks_per_object, cores_per_rank, counts_hwthreads)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Binding, level, is_off, mapping, cpus, is_reported)

// This is apart from LaunchRequest because the launcher replaces itself to read a start-up file, and the new
// process must still find the request unread.
struct Setup {
  static constexpr const char* name = "setup";
  Environment environment;
  // mpirun's working directory, which is empty if it has been removed.
  std::string directory;
  // The start-up file of -rcfile, or an empty string.
  std::string rcfile;
  // True if some program has no -wdir, so that the launcher must be able to enter `directory`.
  bool needs_directory = true;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setup, environment, directory, rcfile, needs_directory)

struct RankSpec {
  int rank = 0;
  // An index into LaunchRequest::programs.
  std::size_t program = 0;

  bool operator==(const RankSpec&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankSpec, rank, program)

// Says which ranks the node is to run.
struct LaunchRequest {
  static constexpr const char* name = "launch";
  std::string node;
  // The id of the job whose grant the ranks get. It is empty outside a job.
  std::string job;
  std::vector<Program> programs;
  std::vector<RankSpec> tasks;
  int world_size = 0;
  // The value of PMI_process_mapping.
  std::string mapping;
  Binding binding;
  LocalRankRange on_machine;
  bool wants_statistics = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchRequest, node, job, programs, tasks, world_size, mapping, binding,
                                   on_machine.first, on_machine.total, wants_statistics)

struct Ready {
  static constexpr const char* name = "ready";
  // False if another mpirun of the same job holds the contexts that these ranks need.
  bool has_contexts = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ready, has_contexts)

// launch/context_handshake.hpp explains this exchange.
struct StartDecision {
  static constexpr const char* name = "start_decision";
  bool start = false;
  // How long to wait before the next claim, if `start` is false.
  int pause_ms = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StartDecision, start, pause_ms)

struct RankInit {
  static constexpr const char* name = "rank_init";
  int rank = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankInit, rank)

// launch/pmi_barrier.hpp explains this exchange.
struct Barrier {
  static constexpr const char* name = "barrier";
  // The keys that ranks have put since the last barrier. A node sends its own ranks' keys, and mpirun sends
  // back those of all nodes.
  KeyValues published;
  // True if mpirun has left the keys out, because they are many.
  bool withholds_keys = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Barrier, published, withholds_keys)

struct KeyRequest {
  static constexpr const char* name = "key_request";
  std::string key;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeyRequest, key)

struct KeyAnswer {
  static constexpr const char* name = "key_answer";
  std::string key;
  // It has that key, unless no rank has published it, and others that the node is likely to need.
  KeyValues published;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeyAnswer, key, published)

struct Output {
  static constexpr const char* name = "output";
  int rank = 0;
  // 1 is standard output, and 2 is standard error.
  int stream = 1;
  // An empty string marks the end of the stream.
  std::string bytes;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Output, rank, stream, bytes)

// mpirun has written so many bytes of the node's Output, so the node may send as many more.
struct OutputAck {
  static constexpr const char* name = "output_ack";
  std::size_t bytes = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputAck, bytes)

struct SampleRequest {
  static constexpr const char* name = "sample_request";
};

// What the deadlock detector needs to know about one node's ranks.
struct ProgressSample {
  static constexpr const char* name = "sample";
  // The packets that all of the node's ranks have sent and received.
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  // True if some rank is between MPI_Init and MPI_Finalize of berth's library.
  bool monitored = false;
  // The call that each rank is blocked in. This is empty unless every rank has been seen blocked since the
  // counts last changed, and since the last sample that had it.
  std::map<int, std::string> waits;
  // True if a blocked rank still has a send or a receive in progress.
  bool unfinished = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgressSample, sent, received, monitored, waits, unfinished)

// Asks the node to send a signal to its ranks.
struct Signal {
  static constexpr const char* name = "signal";
  int number = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Signal, number)

// A rank has called MPI_Abort.
struct RankAbort {
  static constexpr const char* name = "rank_abort";
  int rank = 0;
  int code = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankAbort, rank, code)

// A rank has got a signal such as SIGSEGV, and waits in its handler until its stack has been read.
struct RankCrash {
  static constexpr const char* name = "rank_crash";
  int rank = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankCrash, rank)

struct StackRequest {
  static constexpr const char* name = "stack_request";
};

// The stacks of those of a node's ranks that still run.
struct Stacks {
  static constexpr const char* name = "stacks";
  // A node answers within this time. runtime/bootstrap/crash_handler.cpp must wait for longer.
  static constexpr std::chrono::seconds time_limit{5};
  // The text of a rank that has crashed begins with this.
  static constexpr const char* crash_prefix = "crashed in ";
  // A text has a line for each call, or says why there is no stack.
  std::map<std::string, std::vector<int>> ranks_by_text;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stacks, ranks_by_text)

// How far a rank has come: its process has started, it has called MPI_Init, or it has called MPI_Finalize.
enum class RankState { started, initialized, finalized };

struct RankExit {
  static constexpr const char* name = "rank_exit";
  int rank = 0;
  RankState state = RankState::started;
  Exit exit;
  // What the rank has written to its record for -M. It is empty unless the rank finalized berth's library.
  std::string statistics;
  Bytes peak_memory;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankExit, rank, state, exit.code, exit.signal, statistics, peak_memory)

// The node launcher cannot go on.
struct LauncherError {
  static constexpr const char* name = "launcher_error";
  std::string cause;
  int status = 1;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LauncherError, cause, status)

struct Shutdown {
  static constexpr const char* name = "shutdown";
};

// What -M=counters and -M=devstats show of a node: its adapters' port counters, and the driver's statistics.
struct AdapterCounters {
  Counters counters;
  Counters driver;
};

// The node's last message. For -M, it says how much each of these counters grew during the run.
struct LauncherDone : AdapterCounters {
  static constexpr const char* name = "done";
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LauncherDone, counters, driver)

// The bytes to send for a message.
template <class Message>
std::string framed(const Message& message) {
  if constexpr (std::is_empty_v<Message>) {
    return frame(Json::object({{Message::name, nullptr}}));
  } else {
    return frame(Json::object({{Message::name, message}}));
  }
}

// The message, if it is of this type.
template <class Message>
std::optional<Message> as(const Json& message) {
  if (!message.contains(Message::name)) return std::nullopt;
  if constexpr (std::is_empty_v<Message>) {
    return Message{};
  } else {
    return message.at(Message::name).template get<Message>();
  }
}

}  // namespace berth::launch
