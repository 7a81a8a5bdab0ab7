#include <limits>
#include <map>

#include "runtime/mpi/api.hpp"

// MPICH's mpi.h defines MPI_DUP_FN and its kin as this function.
extern "C" [[gnu::visibility("default")]] int MPIR_Dup_fn(  // NOLINT(readability-identifier-naming)
    MPI_Comm /*old*/, int /*keyval*/, void* /*extra_state*/, void* value_in, void* value_out, int* flag) {
  *static_cast<void**>(value_out) = value_in;
  *flag = 1;
  return MPI_SUCCESS;
}

namespace berth::runtime::mpi {
namespace {

// Returns the address of the value, which is what the program gets, or null for any other key.
int* predefined_attribute(int number) {
  static std::map<int, int> values = {{MPI_TAG_UB, std::numeric_limits<int>::max()},
                                      {MPI_HOST, MPI_PROC_NULL},
                                      {MPI_IO, MPI_ANY_SOURCE},
                                      {MPI_WTIME_IS_GLOBAL, 0},
                                      {MPI_UNIVERSE_SIZE, world().pmi.size()},
                                      {MPI_APPNUM, world().pmi.program_number()}};
  if (number == MPI_LASTUSEDCODE) return &world().errors.last_code;
  const auto found = values.find(number);
  return found == values.end() ? nullptr : &found->second;
}

const std::shared_ptr<Keyval>& comm_key(int number) { return world().keyvals.at(number, ObjectKind::comm); }
const std::shared_ptr<Keyval>& type_key(int number) { return world().keyvals.at(number, ObjectKind::type); }

}  // namespace

void api::comm_create_keyval(MPI_Copy_function* copy, MPI_Delete_function* erase, int& key, void* state) {
  key = world().keyvals.add(ObjectKind::comm, copy, erase, state);
}

void api::comm_free_keyval(int& key) { world().keyvals.free(key, ObjectKind::comm); }

void api::comm_set_attr(Comm& comm, int key, void* value) {
  comm.attributes.set(comm.handle, comm_key(key), value);
}

void api::comm_get_attr(Comm& comm, int key, void*& value, int& flag) {
  int* const predefined = predefined_attribute(key);
  if (predefined != nullptr) value = predefined;
  flag = predefined != nullptr ? 1 : comm.attributes.get(*comm_key(key), value);
}

void api::comm_delete_attr(Comm& comm, int key) { comm.attributes.erase(comm.handle, comm_key(key)->number); }

void api::keyval_create(MPI_Copy_function* copy, MPI_Delete_function* erase, int& key, void* state) {
  comm_create_keyval(copy, erase, key, state);
}

void api::keyval_free(int& key) { comm_free_keyval(key); }
void api::attr_put(Comm& comm, int key, void* value) { comm_set_attr(comm, key, value); }
void api::attr_get(Comm& comm, int key, void*& value, int& flag) { comm_get_attr(comm, key, value, flag); }
void api::attr_delete(Comm& comm, int key) { comm_delete_attr(comm, key); }

void api::type_create_keyval(MPI_Copy_function* copy, MPI_Delete_function* erase, int& key, void* state) {
  key = world().keyvals.add(ObjectKind::type, copy, erase, state);
}

void api::type_free_keyval(int& key) { world().keyvals.free(key, ObjectKind::type); }

void api::type_set_attr(MPI_Datatype datatype, int key, void* value) {
  attributes_of(datatype).set(datatype, type_key(key), value);
}

void api::type_get_attr(MPI_Datatype datatype, int key, void*& value, int& flag) {
  flag = attributes_of(datatype).get(*type_key(key), value);
}

void api::type_delete_attr(MPI_Datatype datatype, int key) {
  attributes_of(datatype).erase(datatype, type_key(key)->number);
}

}  // namespace berth::runtime::mpi
