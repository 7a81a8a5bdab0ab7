#include <algorithm>
#include <limits>
#include <map>

#include "runtime/mpi/api.hpp"

extern "C" [[gnu::visibility("default")]] int MPIR_Dup_fn(  // NOLINT(readability-identifier-naming)
    MPI_Comm /*old*/, int /*keyval*/, void* /*extra_state*/, void* value_in, void* value_out, int* flag) {
  *static_cast<void**>(value_out) = value_in;
  *flag = 1;
  return MPI_SUCCESS;
}

namespace berth::mpi {
namespace {

// The program gets the address of the value.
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

Attributes& attributes_of(MPI_Datatype type) {
  datatype_of(type);
  return world().type_attributes[type];
}

}  // namespace

int Keyvals::add(ObjectKind kind, MPI_Copy_function* copy, MPI_Delete_function* erase, void* extra_state) {
  if (next_number_ == 0) fail(MPI_ERR_INTERN, "no attribute keys are left");
  by_number_[next_number_] = std::make_shared<Keyval>(Keyval{next_number_, kind, copy, erase, extra_state});
  return next_number_++;
}

const std::shared_ptr<Keyval>& Keyvals::at(int number, ObjectKind kind) const {
  const auto found = by_number_.find(number);
  if (found == by_number_.end()) fail(MPI_ERR_KEYVAL, "the key is predefined, freed or no key");
  if (found->second->kind != kind) fail(MPI_ERR_KEYVAL, "the key is for another kind of object");
  return found->second;
}

void Keyvals::free(int& number, ObjectKind kind) {
  at(number, kind)->freed = true;
  forget_if_unused(std::exchange(number, MPI_KEYVAL_INVALID));
}

void Keyvals::forget_if_unused(int number) {
  const auto found = by_number_.find(number);
  if (found != by_number_.end() && found->second->freed && found->second.use_count() == 1)
    by_number_.erase(found);
}

void Attributes::set(int owner, std::shared_ptr<Keyval> key, void* value) {
  erase(owner, key->number);
  attributes_.push_back({std::move(key), value});
}

int Attributes::get(const Keyval& key, void*& value) const {
  const auto found = std::ranges::find(attributes_, &key, [](const Attribute& a) { return a.key.get(); });
  if (found == attributes_.end()) return 0;
  value = found->value;
  return 1;
}

// The callback may read, set and delete attributes of the same object.
void Attributes::erase(int owner, int number) {
  const auto is_it = [number](const Attribute& attribute) { return attribute.key->number == number; };
  const auto found = std::ranges::find_if(attributes_, is_it);
  if (found == attributes_.end()) return;
  if (const Keyval key = *found->key; key.erase != nullptr)
    check_callback(key.erase(owner, number, found->value, key.extra_state), "an attribute's delete function");
  std::erase_if(attributes_, is_it);
  world().keyvals.forget_if_unused(number);
}

void Attributes::erase_all(int owner) {
  while (!attributes_.empty()) erase(owner, attributes_.back().key->number);
}

void Attributes::copy_to(int owner, Attributes& copy) const {
  for (const auto& [key, value] : std::vector(attributes_)) {
    if (key->copy == nullptr) continue;
    void* copied = nullptr;
    int keep = 0;
    check_callback(key->copy(owner, key->number, key->extra_state, value, &copied, &keep),
                   "an attribute's copy function");
    if (keep != 0) copy.attributes_.push_back({key, copied});
  }
}

void copy_type_attributes(MPI_Datatype from, MPI_Datatype to) {
  if (world().type_attributes.contains(from)) attributes_of(from).copy_to(from, attributes_of(to));
}

void erase_type_attributes(MPI_Datatype type) {
  if (!world().type_attributes.contains(type)) return;
  attributes_of(type).erase_all(type);
  world().type_attributes.erase(type);
}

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

}  // namespace berth::mpi
