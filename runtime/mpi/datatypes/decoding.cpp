#include <algorithm>

#include "runtime/mpi/api.hpp"

// MPI_Type_get_envelope and MPI_Type_get_contents, which say how a datatype was made.
namespace berth::runtime::mpi {
namespace {

// A constructor's arguments, in the lists that the program gets them in.
struct ArgumentLists {
  std::vector<MPI_Count> integers;
  std::vector<MPI_Aint> addresses;
  std::vector<MPI_Count> large_counts;
};

// What a large-count constructor took as an MPI_Count is in a list of its own. That is every number, except
// in the two constructors for arrays.
ArgumentLists argument_lists(const TypeContents& contents) {
  ArgumentLists lists{contents.integers, contents.addresses, {}};
  if (contents.form == CountForm::small) return lists;
  auto first = lists.integers.begin();
  auto last = lists.integers.end();
  if (contents.combiner == MPI_COMBINER_SUBARRAY) {
    ++first;
    --last;
  } else if (contents.combiner == MPI_COMBINER_DARRAY) {
    first += 3;
    last = first + contents.integers[2];
  }
  lists.large_counts.assign(first, last);
  lists.large_counts.insert(lists.large_counts.end(), lists.addresses.begin(), lists.addresses.end());
  lists.integers.erase(first, last);
  lists.addresses.clear();
  return lists;
}

void refuse_large_counts(const Datatype& type) {
  if (type.contents.form == CountForm::large)
    fail(MPI_ERR_TYPE,
         "a large-count constructor made the datatype, so only the call that ends in _c decodes it");
}

void check_room(std::size_t needed, const void* array, MPI_Count room, const char* name) {
  if (checked_count(room, name) < needed)
    reject(MPI_ERR_ARG, name, room, "less than the type's envelope has");
  if (needed > 0 && array == nullptr) fail(MPI_ERR_ARG, "an array is a null pointer");
}

// The lists of a subarray and a darray end with constants, which differ between ABIs.
void translate_constants(int combiner, std::span<int> integers, const ContentsIntegers& translate) {
  if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY) return;
  integers.back() = translate.order(integers.back());
  if (combiner != MPI_COMBINER_DARRAY) return;
  const auto dimensions = static_cast<std::size_t>(integers[2]);
  const std::span distributions_onward = integers.last(3 * dimensions + 1);
  for (int& each : distributions_onward.first(dimensions)) each = translate.distribution(each);
  for (int& each : distributions_onward.subspan(dimensions, dimensions))
    each = translate.distribution_argument(each);
}

}  // namespace

void api::type_get_envelope_c(const Datatype& type, MPI_Count& integers, MPI_Count& addresses,
                              MPI_Count& large_counts, MPI_Count& types, int& combiner) {
  const ArgumentLists lists = argument_lists(type.contents);
  integers = std::ssize(lists.integers);
  addresses = std::ssize(lists.addresses);
  large_counts = std::ssize(lists.large_counts);
  types = std::ssize(type.contents.types);
  combiner = type.contents.combiner;
}

void api::type_get_envelope(const Datatype& type, int& integers, int& addresses, int& types, int& combiner) {
  refuse_large_counts(type);
  integers = static_cast<int>(type.contents.integers.size());
  addresses = static_cast<int>(type.contents.addresses.size());
  types = static_cast<int>(type.contents.types.size());
  combiner = type.contents.combiner;
}

void api::type_get_contents_c(const Datatype& type, MPI_Count max_integers, MPI_Count max_addresses,
                              MPI_Count max_large_counts, MPI_Count max_types, ContentsIntegers integers,
                              MPI_Aint* addresses, MPI_Count* large_counts, OutputArray<MPI_Datatype> types) {
  const TypeContents& contents = type.contents;
  if (contents.combiner == MPI_COMBINER_NAMED) fail(MPI_ERR_TYPE, "a named datatype has no contents");
  const ArgumentLists lists = argument_lists(contents);
  check_room(lists.integers.size(), integers.items, max_integers, "max_integers");
  check_room(lists.addresses.size(), addresses, max_addresses, "max_addresses");
  check_room(lists.large_counts.size(), large_counts, max_large_counts, "max_large_counts");
  check_room(contents.types.size(), types.items, max_types, "max_datatypes");
  std::ranges::transform(lists.integers, integers.items,
                         [](MPI_Count each) { return static_cast<int>(each); });
  translate_constants(contents.combiner, {integers.items, lists.integers.size()}, integers);
  std::ranges::copy(lists.addresses, addresses);
  std::ranges::copy(lists.large_counts, large_counts);
  for (std::size_t index = 0; index < contents.types.size(); ++index)
    types.set(index, world().datatypes.handle_for(contents.types[index]));
}

void api::type_get_contents(const Datatype& type, int max_integers, int max_addresses, int max_types,
                            ContentsIntegers integers, MPI_Aint* addresses, OutputArray<MPI_Datatype> types) {
  refuse_large_counts(type);
  type_get_contents_c(type, max_integers, max_addresses, 0, max_types, integers, addresses, nullptr, types);
}

}  // namespace berth::runtime::mpi
