#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "runtime/mpi/constants.hpp"

// The forms in which the core takes what differs between ABIs. abi/ makes them from a program's arguments.
// The handles and constants are in constants.hpp, which is generated from bindings/constants.txt.
namespace berth::runtime::mpi {

// An address is an integer, because displacements may be added to MPI_BOTTOM, which is null.
using Address = MPI_Aint;

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline std::byte* pointer_to(Address address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// No two objects have the same number, whatever their kinds.
template <class Handle>
constexpr std::uint32_t number_of(Handle handle) {
  return static_cast<std::uint32_t>(handle);
}

// A call changes only the fields of the program's MPI_Status that it sets here.
struct Status {
  std::optional<int> source;
  std::optional<int> tag;
  std::optional<int> error;
  std::optional<std::uint64_t> bytes;
  std::optional<bool> cancelled;
};

// Whether a function was called by its usual name, or by the large-count one that ends in _c.
enum class CountForm : std::uint8_t { small, large };

// One of the program's arrays, whose items are translated as they are read. It converts to false if the
// program gave a null pointer.
template <class Item>
struct InputArray {
  const void* items = nullptr;
  Item (*read)(const void* items, std::size_t index) = nullptr;

  explicit operator bool() const { return items != nullptr; }
  Item operator[](std::size_t index) const { return read(items, index); }
};

// Counts or displacements, of whatever width the call has.
using CountArray = InputArray<MPI_Count>;

template <class Item>
struct OutputArray {
  void* items;
  void (*write)(void* items, std::size_t index, Item value);

  explicit operator bool() const { return items != nullptr; }
  void set(std::size_t index, Item value) const { write(items, index, value); }
};

// The integers that MPI_Type_get_contents returns. Some are constants, which the functions translate.
struct ContentsIntegers {
  int* items;
  int (*order)(int);
  int (*distribution)(int);
  int (*distribution_argument)(int);
};

// The program's buffer for a string. The capacity includes the final NUL.
struct TextBuffer {
  char* text;
  std::size_t capacity;
};

// The value of an attribute. Some predefined ones are constants, whose numbers depend on the ABI.
struct AttributeValue {
  enum Kind : std::uint8_t { absent, pointer, rank, flavor, memory_model } kind = absent;
  void* address = nullptr;
  int constant = 0;
};

using AnyFunction = void (*)();

// One of the program's functions, with the adapter that calls it in the program's terms. It converts to false
// if the program gave a null pointer.
template <class Signature>
struct Callback;

template <class Outcome, class... Arguments>
struct Callback<Outcome(Arguments...)> {
  AnyFunction function = nullptr;
  Outcome (*adapter)(AnyFunction, Arguments...) = nullptr;

  explicit operator bool() const { return function != nullptr; }
  Outcome operator()(Arguments... arguments) const { return adapter(function, arguments...); }
  bool operator==(const Callback&) const = default;
};

// The arguments are those of MPI's own function types. An `object` is the number of a handle.
using UserFunction = Callback<void(void* in, void* inout, int count, MPI_Datatype type)>;
using CopyFunction =
    Callback<int(std::uint32_t object, int key, void* state, void* value, void** copy, int* keep)>;
using DeleteFunction = Callback<int(std::uint32_t object, int key, void* value, void* state)>;
// This returns the code, which the program's handler may have changed.
using ErrorFunction = Callback<int(std::uint32_t object, int code)>;
using QueryFunction = Callback<int(void* state, Status* status)>;
using FreeFunction = Callback<int(void* state)>;
using CancelFunction = Callback<int(void* state, int complete)>;
using ConversionFunction = Callback<int(void* buffer, MPI_Datatype type, int count, void* file_buffer,
                                        MPI_Offset position, void* state)>;
using ExtentFunction = Callback<int(MPI_Datatype type, MPI_Aint* extent, void* state)>;

}  // namespace berth::runtime::mpi
