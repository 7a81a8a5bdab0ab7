#include "runtime/mpi/core/attributes.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "runtime/mpi/core/arguments.hpp"
#include "runtime/mpi/fortran_hooks.hpp"

namespace berth::runtime::mpi {
namespace {

std::atomic<AttributeCallback*> attribute_observer = nullptr;

void count_use(void* value, int change) {
  if (AttributeCallback* const observer = attribute_observer) observer(value, change);
}

}  // namespace

int Keyvals::add(ObjectKind kind, CopyFunction copy, DeleteFunction erase, void* extra_state) {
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

void Attributes::set(AttributeOwner owner, std::shared_ptr<Keyval> key, void* value) {
  // The new value may be the old one, so it is counted first.
  count_use(value, 1);
  erase(owner, key->number);
  attributes_.push_back({std::move(key), value});
}

int Attributes::get(const Keyval& key, AttributeValue& value) const {
  const auto found = std::ranges::find(attributes_, &key, [](const Attribute& a) { return a.key.get(); });
  if (found == attributes_.end()) return 0;
  value = {AttributeValue::pointer, found->value};
  return 1;
}

// The callback may read, set and delete attributes of the same object.
void Attributes::erase(AttributeOwner owner, int number) {
  const auto is_it = [number](const Attribute& attribute) { return attribute.key->number == number; };
  const auto found = std::ranges::find_if(attributes_, is_it);
  if (found == attributes_.end()) return;
  if (const Keyval key = *found->key; key.erase)
    check_callback(key.erase(owner.number, number, found->value, key.extra_state),
                   "an attribute's delete function");
  if (const auto left = std::ranges::find_if(attributes_, is_it); left != attributes_.end()) {
    count_use(left->value, -1);
    attributes_.erase(left);
  }
  world().keyvals.forget_if_unused(number);
}

void Attributes::erase_all(AttributeOwner owner) {
  while (!attributes_.empty()) erase(owner, attributes_.back().key->number);
}

void Attributes::copy_to(AttributeOwner owner, Attributes& copy) const {
  for (const auto& [key, value] : std::vector(attributes_)) {
    if (!key->copy) continue;
    void* copied = nullptr;
    int keep = 0;
    check_callback(key->copy(owner.number, key->number, key->extra_state, value, &copied, &keep),
                   "an attribute's copy function");
    if (keep == 0) continue;
    count_use(copied, 1);
    copy.attributes_.push_back({key, copied});
  }
}

Attributes& attributes_of(MPI_Datatype type) {
  datatype_of(type);
  return world().type_attributes[type];
}

void copy_type_attributes(MPI_Datatype from, MPI_Datatype to) {
  if (world().type_attributes.contains(from)) attributes_of(from).copy_to(from, attributes_of(to));
}

void erase_type_attributes(MPI_Datatype type) {
  if (!world().type_attributes.contains(type)) return;
  attributes_of(type).erase_all(type);
  world().type_attributes.erase(type);
}

}  // namespace berth::runtime::mpi

void berth::runtime::berth_observe_attributes(AttributeCallback* callback) {
  mpi::attribute_observer = callback;
}
