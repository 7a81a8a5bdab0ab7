#include <array>
#include <string>

#include "tests/runtime/mpi/support.hpp"

namespace berth::test {
namespace {

// The values are texts, and the key's state is a log.
template <class Handle>
int log_deletion(Handle /*object*/, int /*key*/, void* value, void* log) {
  *static_cast<std::string*>(log) += *static_cast<std::string*>(value);
  return MPI_SUCCESS;
}

}  // namespace

TEST_CASE_FIXTURE(Isolated, "an attribute is copied, replaced and deleted, also after its key is freed") {
  std::string log;
  std::string first = "a";
  std::string second = "b";
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, log_deletion, &key, &log);
  std::array<MPI_Comm, 2> comms{};
  MPI_Comm_dup(world, comms.data());
  MPI_Comm_set_attr(comms[0], key, &first);
  MPI_Comm_dup(comms[0], &comms[1]);
  MPI_Comm_set_attr(comms[0], key, &second);
  void* value = nullptr;
  int flag = 0;
  MPI_Comm_get_attr(comms[1], key, &value, &flag);
  CHECK(value == &first);
  MPI_Comm_get_attr(world, key, &value, &flag);
  CHECK(flag == 0);
  MPI_Comm_free_keyval(&key);
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
  CHECK(log == "aba");

  MPI_Type_create_keyval(MPI_TYPE_DUP_FN, log_deletion, &key, &log);
  MPI_Type_set_attr(MPI_INT, key, &second);
  MPI_Type_get_attr(MPI_INT32_T, key, &value, &flag);
  CHECK(flag == 0);
  MPI_Datatype copy = MPI_DATATYPE_NULL;
  MPI_Type_dup(MPI_INT, &copy);
  MPI_Type_free(&copy);
  MPI_Type_delete_attr(MPI_INT, key);
  MPI_Type_free_keyval(&key);
  CHECK(log == "ababb");
}

TEST_CASE("an info object keeps its keys in order, and cuts a value to the room for it") {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  for (const char* const key : {"x", "y", "z", "y"}) MPI_Info_set(info, key, "value");
  MPI_Info_delete(info, "x");
  MPI_Info copy = MPI_INFO_NULL;
  MPI_Info_dup(info, &copy);
  MPI_Info_free(&info);
  std::array<char, MPI_MAX_INFO_KEY + 1> text{};
  int number = 0;
  MPI_Info_get_nkeys(copy, &number);
  MPI_Info_get_nthkey(copy, 1, text.data());
  CHECK(std::tuple(number, std::string(text.data())) == std::tuple(2, "z"));
  MPI_Info_get(copy, "y", 5, text.data(), &number);
  CHECK(std::string(text.data()) == "value");
  MPI_Info_get(copy, "x", 5, text.data(), &number);
  CHECK(number == 0);
  MPI_Info_free(&copy);
}

namespace {
std::pair<MPI_Comm, int> last_error;
// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature.
void note_error(MPI_Comm* comm, int* code, ...) { last_error = {*comm, *code}; }
}  // namespace

TEST_CASE_FIXTURE(Isolated, "a program's error handler is inherited, and gets the program's own codes too") {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(note_error, &handler);
  std::array<MPI_Comm, 2> comms{};
  MPI_Comm_dup(world, comms.data());
  MPI_Comm_set_errhandler(comms[0], handler);
  MPI_Errhandler_free(&handler);
  MPI_Comm_split(comms[0], 0, 0, &comms[1]);
  const int returned = MPI_Send(nullptr, 0, MPI_INT, size(), 0, comms[1]);
  CHECK(returned != MPI_SUCCESS);
  CHECK(last_error == std::pair(comms[1], returned));

  int own_class = 0;
  int code = 0;
  MPI_Add_error_class(&own_class);
  MPI_Add_error_code(own_class, &code);
  MPI_Add_error_string(code, "out of coffee");
  MPI_Comm_call_errhandler(comms[0], code);
  CHECK(last_error == std::pair(comms[0], code));
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int number = 0;
  MPI_Error_string(code, text.data(), &number);
  MPI_Error_class(code, &number);
  CHECK(std::tuple(std::string(text.data()), number) == std::tuple("out of coffee", own_class));
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}

}  // namespace berth::test
