#pragma once

#include <mpi.h>

#include <memory>
#include <unordered_map>
#include <vector>

#include "runtime/mpi/common/failure.hpp"

namespace berth::mpi {

struct Keyval {
  int number;
  ObjectKind kind;
  MPI_Copy_function* copy;
  MPI_Delete_function* erase;
  void* extra_state;
  // By the program. It still names the attributes that have it.
  bool freed = false;
};

// No number is used twice.
class Keyvals {
 public:
  int add(ObjectKind kind, MPI_Copy_function* copy, MPI_Delete_function* erase, void* extra_state);
  const std::shared_ptr<Keyval>& at(int number, ObjectKind kind) const;
  void free(int& number, ObjectKind kind);
  void forget_if_unused(int number);

 private:
  std::unordered_map<int, std::shared_ptr<Keyval>> by_number_;
  int next_number_ = static_cast<int>(0xa4000000);
};

// The values that a program has cached on one object. Callbacks get `owner`, which is its handle.
class Attributes {
 public:
  void set(int owner, std::shared_ptr<Keyval> key, void* value);
  // Returns the flag.
  int get(const Keyval& key, void*& value) const;
  void erase(int owner, int number);
  // Newest first, as MPI_Finalize must.
  void erase_all(int owner);
  void copy_to(int owner, Attributes& copy) const;

 private:
  struct Attribute {
    std::shared_ptr<Keyval> key;
    void* value;
  };

  std::vector<Attribute> attributes_;
};

// For MPI_Type_dup and MPI_Type_free.
void copy_type_attributes(MPI_Datatype from, MPI_Datatype to);
void erase_type_attributes(MPI_Datatype type);

}  // namespace berth::mpi
