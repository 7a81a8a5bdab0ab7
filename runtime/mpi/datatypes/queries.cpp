#include <algorithm>
#include <limits>
#include <optional>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/core/status.hpp"

// Sizes, bounds, counts, contents and names.
namespace berth::runtime::mpi {
namespace {

int as_int(std::optional<std::size_t> count) {
  return count && *count <= std::numeric_limits<int>::max() ? static_cast<int>(*count) : MPI_UNDEFINED;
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

template <class Item>
void copy_out(const std::vector<Item>& items, Item* array, std::size_t room, const char* name) {
  if (room < items.size())
    reject(MPI_ERR_ARG, name, static_cast<long>(room), "less than the type's envelope has");
  if (!items.empty()) std::ranges::copy(items, &required(array, "an array"));
}

}  // namespace

void api::type_size(const Datatype& type, int& size) { size = as_int(type.size); }
void api::type_size_x(const Datatype& type, MPI_Count& size) { size = static_cast<MPI_Count>(type.size); }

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
      if (as_int(datatype_of(candidate).size) == size) return candidate;
    }
    reject(MPI_ERR_ARG, "the size", size, "and no type of this class has it");
  };
  switch (type_class) {
    case MPI_TYPECLASS_REAL: type = first_of({MPI_REAL4, MPI_REAL8, MPI_REAL16}); break;
    case MPI_TYPECLASS_INTEGER:
      type = first_of({MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8});
      break;
    case MPI_TYPECLASS_COMPLEX: type = first_of({MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32}); break;
    default: reject(MPI_ERR_ARG, "the type class", type_class, "which is no class");
  }
}

void api::get_address(const void* location, MPI_Aint& address) { address = address_of(location); }
MPI_Aint api::aint_add(MPI_Aint base, MPI_Aint displacement) { return base + displacement; }
MPI_Aint api::aint_diff(MPI_Aint a, MPI_Aint b) { return a - b; }

void api::get_count(const MPI_Status& status, const Datatype& type, int& count) {
  const std::size_t bytes = bytes_in(status);
  count = type.size == 0 ? 0 : bytes % type.size != 0 ? MPI_UNDEFINED : as_int(bytes / type.size);
}

void api::get_elements(const MPI_Status& status, const Datatype& type, int& count) {
  count = type.size == 0 ? 0 : as_int(elements_in(type, bytes_in(status)));
}

void api::get_elements_x(const MPI_Status& status, const Datatype& type, MPI_Count& count) {
  const auto elements = type.size == 0 ? 0 : elements_in(type, bytes_in(status));
  count = elements ? static_cast<MPI_Count>(*elements) : MPI_UNDEFINED;
}

void api::status_set_elements(MPI_Status& status, const Datatype& type, int count) {
  status_set_elements_x(status, type, count);
}

void api::status_set_elements_x(MPI_Status& status, const Datatype& type, MPI_Count count) {
  if (count < 0) reject(MPI_ERR_COUNT, "the count", count, "which is negative");
  set_status(&status, status.MPI_SOURCE, status.MPI_TAG,
             type.size == 0 ? 0 : bytes_for(type, static_cast<std::size_t>(count)),
             (status.count_hi_and_cancelled & 1) != 0);
}

void api::type_get_envelope(const Datatype& type, int& integers, int& addresses, int& types, int& combiner) {
  integers = as_int(type.contents.integers.size());
  addresses = as_int(type.contents.addresses.size());
  types = as_int(type.contents.types.size());
  combiner = type.contents.combiner;
}

void api::type_get_contents(const Datatype& type, std::size_t max_integers, std::size_t max_addresses,
                            std::size_t max_types, int* integers, MPI_Aint* addresses, MPI_Datatype* types) {
  const TypeContents& contents = type.contents;
  if (contents.combiner == MPI_COMBINER_NAMED) fail(MPI_ERR_TYPE, "a named datatype has no contents");
  copy_out(contents.integers, integers, max_integers, "max_integers");
  copy_out(contents.addresses, addresses, max_addresses, "max_addresses");
  // Handles are made only once nothing can fail.
  copy_out(std::vector(contents.types.size(), MPI_DATATYPE_NULL), types, max_types, "max_datatypes");
  for (const TypeRef& part : contents.types) *types++ = world().datatypes.handle_for(part);
}

void api::type_set_name(MPI_Datatype type, std::string_view name) { datatype_of(type).name = name; }
void api::type_get_name(const Datatype& type, char* name, int& length) {
  length = copy_text(type.name, name, MPI_MAX_OBJECT_NAME);
}

void api::address(void* location, MPI_Aint& address) { get_address(location, address); }
void api::type_extent(const Datatype& type, MPI_Aint& extent) { extent = type.extent; }
void api::type_lb(const Datatype& type, MPI_Aint& lb) { lb = type.lb; }
void api::type_ub(const Datatype& type, MPI_Aint& ub) { ub = type.lb + type.extent; }

}  // namespace berth::runtime::mpi
