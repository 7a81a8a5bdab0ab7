#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <string>
#include <tuple>
#include <vector>

#include "tests/runtime/mpi/support.hpp"

namespace berth::test {
namespace {

// A type of ints, beside its type map as the standard defines it. All in units of an int.
struct Model {
  MPI_Datatype type = MPI_INT;
  Ints map = {0};
  int lb = 0;
  int ub = 1;

  int extent() const { return ub - lb; }
};

Model copies_at(const Model& inner, const Ints& places) {
  const auto [lowest, highest] = std::ranges::minmax(places);
  Model outer{MPI_DATATYPE_NULL, {}, lowest + inner.lb, highest + inner.ub};
  for (const int place : places) {
    for (const int offset : inner.map) outer.map.push_back(place + offset);
  }
  return outer;
}

// Wraps `inner` in one random constructor. No two ints of the result overlap.
Model wrapped(const Model& inner, Dice& dice) {
  const int count = dice.between(1, 4);
  const int length = dice.between(1, 3);
  const int stride = (length + dice.between(0, 2)) * (dice.one_in(4) ? -1 : 1);
  const MPI_Aint bytes = MPI_Aint{4} * inner.extent();
  const Ints lengths = filled(count, length);
  Ints starts;
  std::vector<MPI_Aint> byte_starts;
  Ints places;
  for (const int block : counting(count)) {
    starts.push_back(block * stride);
    byte_starts.push_back(starts.back() * bytes);
    for (const int element : counting(length, starts.back())) places.push_back(element * inner.extent());
  }
  Model outer = copies_at(inner, places);
  MPI_Datatype* const made = &outer.type;
  switch (dice.between(0, 9)) {
    case 0: MPI_Type_vector(count, length, stride, inner.type, made); break;
    case 1: MPI_Type_create_hvector(count, length, stride * bytes, inner.type, made); break;
    case 2: MPI_Type_indexed(count, lengths.data(), starts.data(), inner.type, made); break;
    case 3: MPI_Type_create_hindexed(count, lengths.data(), byte_starts.data(), inner.type, made); break;
    case 4: MPI_Type_create_indexed_block(count, length, starts.data(), inner.type, made); break;
    case 5: MPI_Type_create_hindexed_block(count, length, byte_starts.data(), inner.type, made); break;
    case 6:
      MPI_Type_create_struct(count, lengths.data(), byte_starts.data(), filled(count, inner.type).data(),
                             made);
      break;
    case 7:
      outer = copies_at(inner, {places.begin(), places.begin() + length});
      MPI_Type_contiguous(length, inner.type, made);
      break;
    case 8:
      outer = {MPI_DATATYPE_NULL, inner.map, inner.lb - dice.between(0, 2), inner.ub + dice.between(0, 2)};
      MPI_Type_create_resized(inner.type, MPI_Aint{4} * outer.lb, MPI_Aint{4} * outer.extent(), made);
      break;
    default: outer = inner; MPI_Type_dup(inner.type, made);
  }
  // The outer type must go on working without its handle.
  if (MPI_Datatype old = inner.type; old != MPI_INT) MPI_Type_free(&old);
  return outer;
}

// The same type map, under more levels than berth walks by recursion. Frees the type that it is given.
MPI_Datatype nested_deeply(MPI_Datatype type) {
  for (int level = 0; level < 35; ++level) {
    MPI_Datatype inner = type;
    MPI_Type_contiguous(1, inner, &type);
    MPI_Type_free(&inner);
  }
  return type;
}

Ints sent_to_self(const void* buffer, MPI_Datatype type, int ints) {
  MPI_Type_commit(&type);
  Ints flat = filled(ints);
  MPI_Sendrecv(buffer, 1, type, 0, 0, flat.data(), ints, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Type_free(&type);
  return flat;
}

struct Contents {
  int combiner = MPI_COMBINER_NAMED;
  Ints integers;
  std::vector<MPI_Aint> addresses;
  Types types;

  bool operator==(const Contents&) const = default;
};

Contents contents_of(MPI_Datatype type) {
  Contents contents;
  int integers = 0;
  int addresses = 0;
  int types = 0;
  MPI_Type_get_envelope(type, &integers, &addresses, &types, &contents.combiner);
  if (contents.combiner == MPI_COMBINER_NAMED) return contents;
  contents = {contents.combiner, filled(integers), std::vector<MPI_Aint>(static_cast<std::size_t>(addresses)),
              filled(types, MPI_DATATYPE_NULL)};
  MPI_Type_get_contents(type, integers, addresses, types, contents.integers.data(), contents.addresses.data(),
                        contents.types.data());
  return contents;
}

std::string name_of(MPI_Datatype type) {
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = -1;
  MPI_Type_get_name(type, name.data(), &length);
  return {name.data(), static_cast<std::size_t>(length)};
}

std::array<MPI_Count, 2> lb_and_extent(MPI_Datatype type) {
  std::array<MPI_Count, 2> bounds{};
  MPI_Type_get_extent_x(type, bounds.data(), &bounds[1]);
  return bounds;
}

// An array that is dealt out to a grid of ranks.
struct Dealing {
  explicit Dealing(Dice& dice) : order(dice.one_in(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN) {
    for (int axis = dice.between(1, 3); axis > 0; --axis) {
      const int how = dice.one_in(5)   ? MPI_DISTRIBUTE_NONE
                      : dice.one_in(2) ? MPI_DISTRIBUTE_BLOCK
                                       : MPI_DISTRIBUTE_CYCLIC;
      distributions.push_back(how);
      sizes.push_back(dice.between(1, 9));
      grid.push_back(how == MPI_DISTRIBUTE_NONE ? 1 : dice.between(1, 3));
      const int least = how == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes.back() + grid.back() - 1) / grid.back();
      lengths.push_back(least + dice.between(0, 2));
      arguments.push_back(lengths.back() == least ? MPI_DISTRIBUTE_DFLT_DARG : lengths.back());
      elements *= sizes.back();
      ranks *= grid.back();
    }
  }

  int owner_of(int element) const {
    Ints coordinates = grid;
    for (std::size_t step = 0; step < sizes.size(); ++step) {
      const std::size_t axis = order == MPI_ORDER_C ? sizes.size() - 1 - step : step;
      coordinates[axis] = element % sizes[axis] / lengths[axis] % grid[axis];
      element /= sizes[axis];
    }
    int owner = 0;
    for (std::size_t axis = 0; axis < grid.size(); ++axis) owner = owner * grid[axis] + coordinates[axis];
    return owner;
  }

  int order;
  Ints sizes, distributions, arguments, lengths, grid;
  int elements = 1;
  int ranks = 1;
};

// In hexadecimal. Also checks that it unpacks to the same value.
template <class Value>
std::string external_form(Value value, MPI_Datatype type) {
  MPI_Aint size = 0;
  MPI_Pack_external_size("external32", 1, type, &size);
  std::vector<unsigned char> packed(static_cast<std::size_t>(size));
  MPI_Aint packed_to = 0;
  MPI_Aint unpacked_to = 0;
  Value again{};
  MPI_Pack_external("external32", &value, 1, type, packed.data(), size, &packed_to);
  MPI_Unpack_external("external32", packed.data(), size, &unpacked_to, &again, 1, type);
  CHECK((again == value && packed_to == size && unpacked_to == size));
  std::string text;
  for (const unsigned char byte : packed)
    text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  return text;
}

}  // namespace

TEST_CASE_FIXTURE(Isolated, "random types have the standard's bounds, and move the standard's data") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Model model;
    for (int depth = dice.between(1, 3); depth > 0; --depth) {
      model = wrapped(model, dice);
      if (seed % 10 == 0) model.type = nested_deeply(model.type);
    }
    MPI_Type_commit(&model.type);
    std::array<MPI_Aint, 4> bounds{};
    MPI_Type_get_extent(model.type, bounds.data(), &bounds[1]);
    MPI_Type_get_true_extent(model.type, &bounds[2], &bounds[3]);
    const auto [first, last] = std::ranges::minmax(model.map);
    CHECK(bounds ==
          std::array<MPI_Aint, 4>{4L * model.lb, 4L * model.extent(), 4L * first, 4L * (last + 1 - first)});

    // Some are long enough to go in several pieces, which start in the middle of an element.
    const int count = dice.one_in(8) ? 20'000 / static_cast<int>(model.map.size()) + 1 : dice.between(1, 3);
    const int span = count * model.extent();
    const Ints source = counting(span);
    Ints flat;
    Ints sparse = filled(span);
    for (const int element : counting(count)) {
      for (const int offset : model.map) {
        flat.push_back(element * model.extent() + offset - model.lb);
        sparse[static_cast<std::size_t>(flat.back())] = flat.back();
      }
    }
    const auto ints = static_cast<int>(flat.size());
    const auto origin = [&](auto& memory) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside the array.
      return reinterpret_cast<void*>(reinterpret_cast<MPI_Aint>(memory.data()) - 4L * model.lb);
    };

    Ints received = filled(ints);
    MPI_Sendrecv(origin(source), count, model.type, right(), 0, received.data(), ints, MPI_INT, left(), 0,
                 world, MPI_STATUS_IGNORE);
    CHECK(received == flat);
    received = filled(span);
    MPI_Sendrecv(flat.data(), ints, MPI_INT, right(), 0, origin(received), count, model.type, left(), 0,
                 world, MPI_STATUS_IGNORE);
    CHECK(received == sparse);

    int bytes = 0;
    MPI_Pack_size(count, model.type, world, &bytes);
    std::vector<char> packed(static_cast<std::size_t>(bytes));
    int position = 0;
    MPI_Pack(origin(source), count, model.type, packed.data(), bytes, &position, world);
    CHECK(position == 4 * ints);
    position = 0;
    received = filled(span);
    MPI_Unpack(packed.data(), bytes, &position, origin(received), count, model.type, world);
    CHECK(received == sparse);
    MPI_Type_free(&model.type);
  }
}

TEST_CASE("a struct is padded like the compiler's, and a part of one counts its elements") {
  struct Record {
    double mass;
    std::array<char, 3> tag;
  };
  const Ints lengths = {1, 3};
  const std::array<MPI_Aint, 2> places = {offsetof(Record, mass), offsetof(Record, tag)};
  const Types types = {MPI_DOUBLE, MPI_CHAR};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(2, lengths.data(), places.data(), types.data(), &type);
  MPI_Type_commit(&type);
  MPI_Aint lb = -1;
  MPI_Aint extent = 0;
  int bytes = 0;
  MPI_Type_get_extent(type, &lb, &extent);
  MPI_Type_size(type, &bytes);
  CHECK(std::tuple(lb, extent, bytes) == std::tuple(0, MPI_Aint{sizeof(Record)}, 11));

  const std::array<char, 20> packed{};
  std::array<Record, 2> records{};
  MPI_Status status;
  MPI_Sendrecv(packed.data(), 20, MPI_PACKED, 0, 0, records.data(), 2, type, 0, 0, MPI_COMM_SELF, &status);
  int elements = 0;
  MPI_Get_elements(&status, type, &elements);
  CHECK(std::tuple(count_in(status, type), elements) == std::tuple(MPI_UNDEFINED, 6));
  MPI_Type_free(&type);
}

TEST_CASE("subarrays, absolute addresses and empty types") {
  const Ints grid = counting(12);
  const Ints sizes = {3, 4};
  const Ints part = {2, 2};
  const Ints corner = {1, 2};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_subarray(2, sizes.data(), part.data(), corner.data(), MPI_ORDER_C, MPI_INT, &type);
  CHECK(sent_to_self(grid.data(), type, 4) == Ints{6, 7, 10, 11});
  MPI_Type_create_subarray(2, sizes.data(), part.data(), corner.data(), MPI_ORDER_FORTRAN, MPI_INT, &type);
  CHECK(sent_to_self(grid.data(), type, 4) == Ints{7, 8, 10, 11});

  std::array<MPI_Aint, 2> addresses{};
  MPI_Get_address(&grid[9], addresses.data());
  MPI_Get_address(sizes.data(), &addresses[1]);
  MPI_Type_create_hindexed_block(2, 1, addresses.data(), MPI_INT, &type);
  CHECK(sent_to_self(MPI_BOTTOM, type, 2) == Ints{9, 3});

  MPI_Type_vector(0, 1, 1, MPI_INT, &type);
  CHECK(sent_to_self(grid.data(), type, 1) == Ints{-1});
  MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &type);
  CHECK(type == MPI_REAL8);
}

TEST_CASE("vectors of blocks of any length pack and unpack") {
  std::vector<char> source(1000);
  std::iota(source.begin(), source.end(), char{1});
  for (const int length : counting(70, 1)) {
    CAPTURE(length);
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector(7, length, length + 3, MPI_CHAR, &type);
    MPI_Type_commit(&type);
    std::vector<char> flat;
    std::vector<char> sparse(source.size());
    for (const int index : counting(7 * (length + 3))) {
      const auto place = static_cast<std::size_t>(index);
      if (index % (length + 3) < length) flat.push_back(sparse[place] = source[place]);
    }
    std::vector<char> packed(flat.size());
    std::vector<char> unpacked(source.size());
    std::array<int, 2> positions{};
    MPI_Pack(source.data(), 1, type, packed.data(), 7 * length, positions.data(), world);
    MPI_Unpack(flat.data(), 7 * length, &positions[1], unpacked.data(), 1, type, world);
    CHECK((packed == flat && unpacked == sparse));
    MPI_Type_free(&type);
  }
}

TEST_CASE("a distributed array gives each rank the elements that are dealt to it") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Dealing array(dice);
    const Ints all = counting(array.elements);
    for (const int owner : counting(array.ranks)) {
      MPI_Datatype type = MPI_DATATYPE_NULL;
      MPI_Type_create_darray(array.ranks, owner, static_cast<int>(array.sizes.size()), array.sizes.data(),
                             array.distributions.data(), array.arguments.data(), array.grid.data(),
                             array.order, MPI_INT, &type);
      Ints own = all;
      std::erase_if(own, [&](int element) { return array.owner_of(element) != owner; });
      if (!own.empty()) CHECK(lb_and_extent(type) == std::array<MPI_Count, 2>{0, 4L * array.elements});
      own.resize(all.size(), -1);
      CHECK(sent_to_self(all.data(), type, array.elements) == own);
    }
  }
}

TEST_CASE("a type tells how it was made, even from types that have been freed") {
  MPI_Datatype inner = MPI_DATATYPE_NULL;
  MPI_Datatype outer = MPI_DATATYPE_NULL;
  const Ints lengths = {2, 0, 1};
  const Ints places = {7, 3, 1};
  const std::vector<MPI_Aint> bytes = {0, 100, 200};
  MPI_Type_indexed(3, lengths.data(), places.data(), MPI_INT32_T, &inner);
  MPI_Type_create_struct(3, lengths.data(), bytes.data(), Types{MPI_LONG_LONG, MPI_2INT, inner}.data(),
                         &outer);
  MPI_Type_free(&inner);
  const Contents contents = contents_of(outer);
  MPI_Type_free(&outer);
  inner = contents.types.at(2);
  CHECK(contents == Contents{MPI_COMBINER_STRUCT, {3, 2, 0, 1}, bytes, {MPI_LONG_LONG, MPI_2INT, inner}});
  CHECK(contents_of(inner) == Contents{MPI_COMBINER_INDEXED, {3, 2, 0, 1, 7, 3, 1}, {}, {MPI_INT32_T}});
  CHECK(sent_to_self(counting(9).data(), inner, 3) == Ints{7, 8, 1});

  MPI_Type_create_resized(MPI_REAL, -4, 12, &outer);
  CHECK(contents_of(outer) == Contents{MPI_COMBINER_RESIZED, {}, {-4, 12}, {MPI_REAL}});
  MPI_Type_free(&outer);
  CHECK(contents_of(MPI_DOUBLE_INT) == Contents{});
}

TEST_CASE("types that are alike have names of their own, and a copy has none") {
  CHECK(name_of(MPI_INT) + name_of(MPI_INT32_T) + name_of(MPI_2REAL) == "MPI_INTMPI_INT32_TMPI_2REAL");
  CHECK(name_of(MPI_C_FLOAT_COMPLEX) == "MPI_C_COMPLEX");
  MPI_Datatype copy = MPI_DATATYPE_NULL;
  MPI_Type_dup(MPI_INT, &copy);
  CHECK(name_of(copy).empty());
  MPI_Type_set_name(copy, "cell");
  CHECK(name_of(copy) + name_of(MPI_INT) == "cellMPI_INT");
  MPI_Type_free(&copy);
}

TEST_CASE("Fortran's kinds are predefined types that can be reduced") {
  MPI_Datatype real = MPI_DATATYPE_NULL;
  MPI_Datatype again = MPI_DATATYPE_NULL;
  MPI_Type_create_f90_real(7, MPI_UNDEFINED, &real);
  MPI_Type_create_f90_real(7, MPI_UNDEFINED, &again);
  CHECK(real == again);
  CHECK(contents_of(real) == Contents{MPI_COMBINER_F90_REAL, {7, MPI_UNDEFINED}});
  MPI_Type_create_f90_complex(6, 37, &again);
  CHECK(lb_and_extent(again)[1] == 8);
  MPI_Type_create_f90_integer(10, &again);
  CHECK(lb_and_extent(again)[1] == 8);
  double sum = 0.5;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, real, MPI_SUM, world);
  CHECK(sum == 0.5 * size());
}

// MPICH 4.0 takes the count to be of whole elements of the type.
TEST_CASE("berth: a status is set in basic elements, however many") {
  MPI_Status status{};
  MPI_Count elements = 0;
  int few = 0;
  MPI_Status_set_elements(&status, MPI_DOUBLE_INT, 3);
  MPI_Get_elements(&status, MPI_DOUBLE_INT, &few);
  CHECK(std::tuple(few, count_in(status, MPI_BYTE)) == std::tuple(3, 20));
  MPI_Status_set_elements_x(&status, MPI_2INT, 1L << 40);
  MPI_Get_elements(&status, MPI_INT, &few);
  MPI_Get_elements_x(&status, MPI_INT, &elements);
  CHECK(std::tuple(few, elements) == std::tuple(MPI_UNDEFINED, 1L << 40));
}

TEST_CASE("berth: external32 has the standard's sizes and byte order") {
  CHECK(external_form(short{258}, MPI_SHORT) == "0102");
  CHECK(external_form(-2L, MPI_LONG) == "fffffffe");
  CHECK(external_form(-2LL, MPI_LONG_LONG) == "fffffffffffffffe");
  CHECK(external_form(L'A', MPI_WCHAR) == "0041");
  CHECK(external_form(-1.5L, MPI_LONG_DOUBLE) == "bfff8000000000000000000000000000");
  CHECK(external_form(std::complex(1.0F, 2.0F), MPI_C_FLOAT_COMPLEX) == "3f80000040000000");
  CHECK(external_form(std::pair(short{1}, 2), MPI_SHORT_INT) == "000100000002");

  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  const long large = 1L << 40;
  long packed = 0;
  MPI_Aint position = 0;
  CHECK(MPI_Pack_external("xdr", &large, 1, MPI_LONG, &packed, 8, &position) == MPI_ERR_UNSUPPORTED_DATAREP);
  CHECK(MPI_Pack_external("external32", &large, 1, MPI_LONG, &packed, 3, &position) == MPI_ERR_TRUNCATE);
  CHECK(MPI_Pack_external("external32", &large, 1, MPI_LONG, &packed, 8, &position) == MPI_ERR_CONVERSION);
  MPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL);
}

// Only the header of the MPICH ABI has these names.
#if defined(BERTH_MPI) && defined(MPI_LB)
TEST_CASE("berth: MPI-1's markers each set one bound, which outlasts further constructors") {
  const auto marked = [](Types types, std::vector<MPI_Aint> places) {
    MPI_Datatype one = MPI_DATATYPE_NULL;
    MPI_Datatype two = MPI_DATATYPE_NULL;
    MPI_Type_struct(static_cast<int>(types.size()), filled(3, 1).data(), places.data(), types.data(), &one);
    MPI_Type_contiguous(2, one, &two);
    std::array<MPI_Aint, 3> bounds{};
    MPI_Type_extent(one, bounds.data());
    MPI_Type_lb(two, &bounds[1]);
    MPI_Type_ub(two, &bounds[2]);
    MPI_Type_free(&one);
    MPI_Type_free(&two);
    return bounds;
  };
  CHECK(marked({MPI_LB, MPI_INT, MPI_UB}, {-3, 0, 6}) == std::array<MPI_Aint, 3>{9, -3, 15});
  CHECK(marked({MPI_INT, MPI_UB}, {4, 6}) == std::array<MPI_Aint, 3>{2, 4, 8});
  CHECK(marked({MPI_INT, MPI_LB, MPI_INT}, {0, 4, 8}) == std::array<MPI_Aint, 3>{8, 4, 20});
}
#endif

}  // namespace berth::test
