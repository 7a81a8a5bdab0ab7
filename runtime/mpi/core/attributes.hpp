#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "runtime/mpi/core/error_handlers.hpp"

namespace berth::runtime::mpi {

// An attribute key, with its callbacks.
struct Keyval {
  int number;
  ObjectKind kind;
  CopyFunction copy;
  DeleteFunction erase;
  void* extra_state;
  // The program has freed the key. It stays valid as long as any attribute has it.
  bool freed = false;
};

// All attribute keys. No number is used twice.
class Keyvals {
 public:
  int add(ObjectKind kind, CopyFunction copy, DeleteFunction erase, void* extra_state);
  const std::shared_ptr<Keyval>& at(int number, ObjectKind kind) const;
  void free(int& number, ObjectKind kind);
  void forget_if_unused(int number);

 private:
  std::unordered_map<int, std::shared_ptr<Keyval>> by_number_;
  int next_number_ = static_cast<int>(0xa4000000);
};

// The handle of a communicator, a window or a datatype.
struct AttributeOwner {
  template <class Handle>
  AttributeOwner(Handle handle) : number(number_of(handle)) {}

  std::uint32_t number;
};

// The values that a program has cached on one object. `owner` is that object's handle, for the callbacks.
class Attributes {
 public:
  void set(AttributeOwner owner, std::shared_ptr<Keyval> key, void* value);
  // Returns 1 and sets the value if the attribute is there, and otherwise returns 0.
  int get(const Keyval& key, AttributeValue& value) const;
  void erase(AttributeOwner owner, int number);
  // Deletes the newest first, as the standard requires of MPI_Finalize.
  void erase_all(AttributeOwner owner);
  void copy_to(AttributeOwner owner, Attributes& copy) const;

 private:
  struct Attribute {
    std::shared_ptr<Keyval> key;
    void* value;
  };

  std::vector<Attribute> attributes_;
};

// A datatype's attributes are kept in the World, since the datatype engine knows nothing of them.
Attributes& attributes_of(MPI_Datatype type);
void copy_type_attributes(MPI_Datatype from, MPI_Datatype to);
void erase_type_attributes(MPI_Datatype type);

}  // namespace berth::runtime::mpi
