#include <algorithm>
#include <cstdlib>
#include <limits>
#include <map>

#include "runtime/mpi/api.hpp"

namespace berth::runtime::mpi {
namespace {

// The number of processes that can usefully run, which in a batch job is that of its slots.
int universe_size() {
  for (const char* const name : {"MPIEXEC_UNIVERSE_SIZE", "PBS_NP", "SLURM_NTASKS"}) {
    if (const char* const slots = std::getenv(name)) return std::max(std::atoi(slots), world().pmi.size());
  }
  return world().pmi.size();
}

// The program gets the address of such a value.
AttributeValue predefined_attribute(int number) {
  static std::map<int, int> values = {{MPI_TAG_UB, std::numeric_limits<int>::max()},
                                      {MPI_WTIME_IS_GLOBAL, 0},
                                      {MPI_UNIVERSE_SIZE, universe_size()},
                                      {MPI_APPNUM, world().pmi.program_number()}};
  if (number == MPI_HOST) return {.kind = AttributeValue::rank, .constant = MPI_PROC_NULL};
  if (number == MPI_IO) return {.kind = AttributeValue::rank, .constant = MPI_ANY_SOURCE};
  if (number == MPI_LASTUSEDCODE) return {AttributeValue::pointer, &lasting().errors.last_code};
  const auto found = values.find(number);
  return found == values.end() ? AttributeValue{} : AttributeValue{AttributeValue::pointer, &found->second};
}

const std::shared_ptr<Keyval>& comm_key(int number) { return world().keyvals.at(number, ObjectKind::comm); }
const std::shared_ptr<Keyval>& type_key(int number) { return world().keyvals.at(number, ObjectKind::type); }

}  // namespace

void api::comm_create_keyval(CopyFunction copy, DeleteFunction erase, int& key, void* state) {
  key = world().keyvals.add(ObjectKind::comm, copy, erase, state);
}

void api::comm_free_keyval(int& key) { world().keyvals.free(key, ObjectKind::comm); }

void api::comm_set_attr(Comm& comm, int key, void* value) {
  comm.attributes.set(comm.handle, comm_key(key), value);
}

void api::comm_get_attr(Comm& comm, int key, AttributeValue& value, int& flag) {
  value = predefined_attribute(key);
  flag = value.kind != AttributeValue::absent ? 1 : comm.attributes.get(*comm_key(key), value);
}

void api::comm_delete_attr(Comm& comm, int key) { comm.attributes.erase(comm.handle, comm_key(key)->number); }

void api::keyval_create(CopyFunction copy, DeleteFunction erase, int& key, void* state) {
  comm_create_keyval(copy, erase, key, state);
}

void api::keyval_free(int& key) { comm_free_keyval(key); }
void api::attr_put(Comm& comm, int key, void* value) { comm_set_attr(comm, key, value); }
void api::attr_get(Comm& comm, int key, AttributeValue& value, int& flag) {
  comm_get_attr(comm, key, value, flag);
}
void api::attr_delete(Comm& comm, int key) { comm_delete_attr(comm, key); }

void api::type_create_keyval(CopyFunction copy, DeleteFunction erase, int& key, void* state) {
  key = world().keyvals.add(ObjectKind::type, copy, erase, state);
}

void api::type_free_keyval(int& key) { world().keyvals.free(key, ObjectKind::type); }

void api::type_set_attr(MPI_Datatype datatype, int key, void* value) {
  attributes_of(datatype).set(datatype, type_key(key), value);
}

void api::type_get_attr(MPI_Datatype datatype, int key, AttributeValue& value, int& flag) {
  flag = attributes_of(datatype).get(*type_key(key), value);
}

void api::type_delete_attr(MPI_Datatype datatype, int key) {
  attributes_of(datatype).erase(datatype, type_key(key)->number);
}

}  // namespace berth::runtime::mpi
