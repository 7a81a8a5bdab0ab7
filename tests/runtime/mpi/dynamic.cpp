// usage: dynamic ROLE [ARGUMENT...]
// Each role is one side of a case in e2e/dynamic_processes.sh. A failed check aborts the job.
#include <sched.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "tests/runtime/mpi/world.hpp"

namespace berth::test {
namespace {

using Words = std::vector<char*>;

void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "wrong: %s\n", what);
  MPI_Abort(world, 3);
}

void use_shared_file_pointer(MPI_Comm all) {
  const std::string name = "shared-pointer-" + std::to_string(::getpid());
  std::array<char, 32> agreed{};
  name.copy(agreed.data(), agreed.size() - 1);
  MPI_Bcast(agreed.data(), agreed.size(), MPI_CHAR, 0, all);
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(all, agreed.data(), MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE,
                MPI_INFO_NULL, &file);
  MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_Barrier(all);
  MPI_Offset end = 0;
  MPI_File_get_position_shared(file, &end);
  expect(end == size(all), "the shared file pointer");
  MPI_File_close(&file);
}

// Uses messages of each protocol, collectives, new communicators, a window and a file, on all processes of
// both sides.
void work_together(MPI_Comm both) {
  MPI_Comm merged = MPI_COMM_NULL;
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Intercomm_merge(both, 0, &merged);
  MPI_Comm_split(merged, 0, -rank(merged), &all);
  const int own = rank(all);
  const int count = size(all);
  for (const int length : {1, 10'000, 1'000'000}) {
    Ints values = counting(length, own);
    MPI_Sendrecv_replace(values.data(), length, MPI_INT, (own + 1) % count, 0, MPI_ANY_SOURCE, 0, all,
                         MPI_STATUS_IGNORE);
    expect(values == counting(length, (own + count - 1) % count), "a message");
    values = filled(length, own);
    MPI_Allreduce(MPI_IN_PLACE, values.data(), length, MPI_INT, MPI_SUM, all);
    expect(values == filled(length, count * (count - 1) / 2), "a sum");
  }
  MPI_Win window = MPI_WIN_NULL;
  int* memory = nullptr;
  MPI_Win_allocate(sizeof own, sizeof own, MPI_INFO_NULL, all, &memory, &window);
  MPI_Win_fence(0, window);
  MPI_Put(&own, 1, MPI_INT, (own + 1) % count, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  expect(*memory == (own + count - 1) % count, "a put");
  MPI_Win_free(&window);
  use_shared_file_pointer(all);
  MPI_Comm_free(&merged);
  MPI_Comm_disconnect(&all);
  if (own == 0) std::printf("%d worked together\n", count);
}

MPI_Comm parent() {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_get_parent(&comm);
  return comm;
}

// The words are HOST or "-", the number of processes, and the command.
MPI_Comm spawn(Words& words) {
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  if (words[0] != std::string("-")) MPI_Info_set(hints, "host", words[0]);
  MPI_Comm children = MPI_COMM_NULL;
  Ints codes = filled(std::atoi(words[1]));
  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  const int code = MPI_Comm_spawn(words[2], &words[3], std::atoi(words[1]), hints, size() - 1, world,
                                  &children, codes.data());
  MPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL);
  MPI_Info_free(&hints);
  expect(codes == filled(std::atoi(words[1]), code), "the codes");
  if (code == MPI_ERR_SPAWN) std::puts("not spawned");
  return children;
}

void wait_for_ever(MPI_Comm comm) {
  int value = 0;
  MPI_Recv(&value, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
}

void serve(Words& words) {
  std::array<char, MPI_MAX_PORT_NAME> port{};
  if (rank() == 0) {
    MPI_Open_port(MPI_INFO_NULL, port.data());
    MPI_Publish_name(words[0], MPI_INFO_NULL, port.data());
    std::printf("%s\n", port.data());
    std::fflush(stdout);
  }
  MPI_Comm clients = MPI_COMM_NULL;
  MPI_Comm_accept(port.data(), MPI_INFO_NULL, 0, world, &clients);
  work_together(clients);
  MPI_Comm_disconnect(&clients);
  if (rank() == 0) MPI_Close_port(port.data());
}

void connect_to(const char* port) {
  MPI_Comm server = MPI_COMM_NULL;
  MPI_Comm_connect(port, MPI_INFO_NULL, 0, world, &server);
  work_together(server);
  MPI_Comm_disconnect(&server);
}

const std::map<std::string, void (*)(Words&)> roles = {
    {"spawn",
     [](Words& words) {
       MPI_Comm children = spawn(words);
       if (children == MPI_COMM_NULL) return;
       work_together(children);
       MPI_Comm_disconnect(&children);
     }},
    {"spawn-and-wait", [](Words& words) { wait_for_ever(spawn(words)); }},
    {"spawn-and-deadlock",
     [](Words& words) {
       MPI_Comm children = spawn(words);
       work_together(children);
       MPI_Comm_disconnect(&children);
       wait_for_ever(world);
     }},
    {"child",
     [](Words& words) {
       cpu_set_t cpus;
       ::sched_getaffinity(0, sizeof cpus, &cpus);
       std::array<char, MPI_MAX_PROCESSOR_NAME> node{};
       int length = 0;
       MPI_Get_processor_name(node.data(), &length);
       std::string line =
           "child on " + std::string(node.data()) + " with " + std::to_string(CPU_COUNT(&cpus)) + " CPUs";
       for (char** word = words.data(); *word != nullptr; ++word) line.append(" [").append(*word).append("]");
       std::puts(line.c_str());
       MPI_Comm parents = parent();
       work_together(parents);
       MPI_Comm_disconnect(&parents);
       expect(parent() == MPI_COMM_NULL, "the parent after a disconnection");
     }},
    {"slow-child",
     [](Words&) {
       ::sleep(3);
       if (const int value = 0; rank() == 0) MPI_Send(&value, 1, MPI_INT, 0, 0, parent());
     }},
    {"dying-child", [](Words&) { rank() == size() - 1 ? std::_Exit(9) : wait_for_ever(parent()); }},
    {"serve", serve},
    {"connect", [](Words& words) { connect_to(words[0]); }},
    {"look-up",
     [](Words& words) {
       std::array<char, MPI_MAX_PORT_NAME> port{};
       MPI_Lookup_name(words[0], MPI_INFO_NULL, port.data());
       connect_to(port.data());
     }},
    {"join", [](Words& words) {
       MPI_Comm other = MPI_COMM_NULL;
       const int socket = std::atoi(words[0]);
       MPI_Comm_join(socket, &other);
       char byte = 'x';
       expect(::write(socket, &byte, 1) == 1 && ::read(socket, &byte, 1) == 1 && byte == 'x',
              "the socket afterwards");
       work_together(other);
       MPI_Comm_disconnect(&other);
     }}};

// Opens and finalizes sessions, and never calls MPI_Init.
void use_sessions_alone() {
  for (int round = 0; round < 3; ++round) {
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    int total = round;
    int is_initialized = 1;
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, comm);
    MPI_Initialized(&is_initialized);
    if (rank(comm) == 0) std::printf("%d %d\n", total, is_initialized);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
  }
}

}  // namespace
}  // namespace berth::test

int main(int argc, char** argv) {
  if (argv[1] == std::string("sessions")) {
    berth::test::use_sessions_alone();
    return 0;
  }
  MPI_Init(nullptr, nullptr);
  berth::test::Words words(argv + 2, argv + argc + 1);
  berth::test::roles.at(argv[1])(words);
  return MPI_Finalize();
}
