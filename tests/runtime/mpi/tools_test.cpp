#include <array>
#include <string>

#include "tests/runtime/mpi/support.hpp"

namespace berth::test {
namespace {

struct WithTools : Isolated {
  WithTools() {
    int level = 0;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &level);
  }
  ~WithTools() { MPI_T_finalize(); }
};

// Returns whether a short send to this process is complete before its receive is posted.
bool short_send_is_buffered() {
  int value = 0;
  int is_complete = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
  MPI_Test(&request, &is_complete, MPI_STATUS_IGNORE);
  int received = 0;
  MPI_Recv(&received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return is_complete != 0;
}

}  // namespace

TEST_CASE_FIXTURE(WithTools, "berth: a control variable changes the protocol at once" *
                                 doctest::test_suite("buffered")) {
  int index = -1;
  int count = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  REQUIRE(MPI_T_cvar_get_index("BERTH_EAGER_LIMIT", &index) == MPI_SUCCESS);
  MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count);
  unsigned long usual = 0;
  MPI_T_cvar_read(handle, &usual);
  CHECK(usual == 65536);
  CHECK(short_send_is_buffered());
  unsigned long value = 3;
  MPI_T_cvar_write(handle, &value);
  CHECK(!short_send_is_buffered());
  value = usual + 1;
  CHECK(MPI_T_cvar_write(handle, &value) == MPI_T_ERR_INVALID);
  MPI_T_cvar_write(handle, &usual);
  MPI_T_cvar_handle_free(&handle);
  CHECK(MPI_T_cvar_read(handle, &value) == MPI_T_ERR_INVALID_HANDLE);

  std::array<char, 6> name{};
  int length = name.size();
  int scope = 0;
  MPI_T_cvar_get_info(index, name.data(), &length, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr,
                      &scope);
  CHECK(std::string(name.data()) == "BERTH");
  CHECK(length == sizeof "BERTH_EAGER_LIMIT");
  CHECK(scope == MPI_T_SCOPE_LOCAL);
}

TEST_CASE_FIXTURE(WithTools,
                  "berth: a performance variable counts packets" * doctest::test_suite("buffered")) {
  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
  MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
  int index = -1;
  int count = 0;
  MPI_T_pvar_session_create(&session);
  REQUIRE(MPI_T_pvar_get_index("packets_sent", MPI_T_PVAR_CLASS_COUNTER, &index) == MPI_SUCCESS);
  MPI_T_pvar_handle_alloc(session, index, nullptr, &handle, &count);
  std::array<unsigned long long, 2> sent{};
  MPI_T_pvar_read(session, handle, sent.data());
  short_send_is_buffered();
  MPI_T_pvar_read(session, handle, &sent[1]);
  CHECK(sent[1] == sent[0] + 1);
  CHECK(MPI_T_pvar_reset(session, handle) == MPI_T_ERR_PVAR_NO_WRITE);
  CHECK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES) == MPI_SUCCESS);
  MPI_T_pvar_session_free(&session);
}

TEST_CASE("berth: the tools interface returns its errors, and calls no handler") {
  int count = 0;
  CHECK(MPI_T_cvar_get_num(&count) == MPI_T_ERR_NOT_INITIALIZED);
}

}  // namespace berth::test
