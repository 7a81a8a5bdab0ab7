#include <optional>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/core/status.hpp"

// Sizes, bounds, counts and names.
namespace berth::runtime::mpi {
namespace {

MPI_Count as_count(std::optional<std::size_t> count) {
  return count ? static_cast<MPI_Count>(*count) : MPI_UNDEFINED;
}

// Converts the length of a prefix of the packed form from bytes to basic elements, or the other way. Returns
// nothing if the prefix ends inside a basic element.
std::optional<std::size_t> convert_length(const Datatype& whole, std::size_t amount,
                                          std::size_t Datatype::*from, std::size_t Datatype::*to) {
  std::size_t result = 0;
  for (const Datatype* type = &whole;;) {
    result += amount / type->*from * type->*to;
    amount %= type->*from;
    if (amount == 0) return result;
    if (type->components.empty()) return std::nullopt;
    // Whole components count here, and the next round looks into the one in which the amount ends.
    for (const TypeComponent& component : type->components) {
      type = component.type.get();
      const std::size_t elements = component.blocks * component.length;
      if (amount < elements * type->*from) break;
      amount -= elements * type->*from;
      result += elements * type->*to;
    }
  }
}

std::optional<std::size_t> elements_in(const Datatype& type, std::size_t bytes) {
  return convert_length(type, bytes, &Datatype::size, &Datatype::basic_elements);
}

std::size_t bytes_for(const Datatype& type, std::size_t elements) {
  return convert_length(type, elements, &Datatype::basic_elements, &Datatype::size).value_or(0);
}

}  // namespace

void api::type_size(const Datatype& type, MPI_Count& size) { size = as_count(type.size); }
void api::type_size_x(const Datatype& type, MPI_Count& size) { type_size(type, size); }

void api::type_get_extent(const Datatype& type, MPI_Aint& lb, MPI_Aint& extent) {
  lb = type.lb;
  extent = type.extent;
}

void api::type_get_true_extent(const Datatype& type, MPI_Aint& lb, MPI_Aint& extent) {
  lb = type.true_lb;
  extent = type.true_extent;
}

void api::type_get_extent_x(const Datatype& type, MPI_Count& lb, MPI_Count& extent) {
  type_get_extent(type, lb, extent);
}
void api::type_get_true_extent_x(const Datatype& type, MPI_Count& lb, MPI_Count& extent) {
  type_get_true_extent(type, lb, extent);
}

void api::type_match_size(int type_class, int size, MPI_Datatype& type) {
  const auto first_of = [&](std::initializer_list<MPI_Datatype> candidates) {
    for (const MPI_Datatype candidate : candidates) {
      if (as_count(datatype_of(candidate).size) == size) return candidate;
    }
    reject(MPI_ERR_ARG, "the size", size, "and no type of this class has it");
  };
  switch (type_class) {
    case MPI_TYPECLASS_REAL: type = first_of({MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16}); break;
    case MPI_TYPECLASS_INTEGER:
      type = first_of({MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16});
      break;
    case MPI_TYPECLASS_COMPLEX:
      type = first_of({MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32});
      break;
    default: reject(MPI_ERR_ARG, "the type class", type_class, "which is no class");
  }
}

// The standard lets a library have only the named pairs.
void api::type_get_value_index(MPI_Datatype value, MPI_Datatype index, MPI_Datatype& pair) {
  struct NamedPair {
    MPI_Datatype value;
    MPI_Datatype index;
    MPI_Datatype pair;
  };
  datatype_of(value);
  datatype_of(index);
  pair = MPI_DATATYPE_NULL;
  for (const NamedPair named : {NamedPair{MPI_SHORT, MPI_INT, MPI_SHORT_INT},
                                {MPI_INT, MPI_INT, MPI_2INT},
                                {MPI_LONG, MPI_INT, MPI_LONG_INT},
                                {MPI_FLOAT, MPI_INT, MPI_FLOAT_INT},
                                {MPI_DOUBLE, MPI_INT, MPI_DOUBLE_INT},
                                {MPI_LONG_DOUBLE, MPI_INT, MPI_LONG_DOUBLE_INT},
                                {MPI_INTEGER, MPI_INTEGER, MPI_2INTEGER},
                                {MPI_REAL, MPI_REAL, MPI_2REAL},
                                {MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_2DOUBLE_PRECISION}}) {
    if (named.value == value && named.index == index) pair = named.pair;
  }
}

void api::get_address(const void* location, MPI_Aint& address) { address = address_of(location); }
MPI_Aint api::aint_add(MPI_Aint base, MPI_Aint displacement) { return base + displacement; }
MPI_Aint api::aint_diff(MPI_Aint a, MPI_Aint b) { return a - b; }

void api::get_count(const Status& status, const Datatype& type, MPI_Count& count) {
  const std::size_t bytes = *status.bytes;
  count = type.size == 0 ? 0 : bytes % type.size != 0 ? MPI_UNDEFINED : as_count(bytes / type.size);
}

void api::get_elements(const Status& status, const Datatype& type, MPI_Count& count) {
  count = type.size == 0 ? 0 : as_count(elements_in(type, *status.bytes));
}

void api::get_elements_x(const Status& status, const Datatype& type, MPI_Count& count) {
  get_elements(status, type, count);
}

void api::status_set_elements(Status& status, const Datatype& type, MPI_Count count) {
  status.bytes = type.size == 0 ? 0 : bytes_for(type, checked_count(count, "the count"));
}

void api::status_set_elements_x(Status& status, const Datatype& type, MPI_Count count) {
  status_set_elements(status, type, count);
}

void api::type_set_name(MPI_Datatype type, std::string_view name) { datatype_of(type).name = name; }
void api::type_get_name(MPI_Datatype type, TextBuffer name, int& length) {
  length = copy_text(type == MPI_DATATYPE_NULL ? "MPI_DATATYPE_NULL" : datatype_of(type).name, name);
}

void api::address(void* location, MPI_Aint& address) { get_address(location, address); }
void api::type_extent(const Datatype& type, MPI_Aint& extent) { extent = type.extent; }
void api::type_lb(const Datatype& type, MPI_Aint& lb) { lb = type.lb; }
void api::type_ub(const Datatype& type, MPI_Aint& ub) { ub = type.lb + type.extent; }

}  // namespace berth::runtime::mpi
