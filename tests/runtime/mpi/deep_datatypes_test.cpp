#include <pthread.h>

#include <array>
#include <vector>

#include "tests/runtime/mpi/support.hpp"

namespace berth::test {
namespace {

constexpr int very_deep = 30'000;

// The stack has under 9 bytes for each level of a very deep type, so any recursion overflows it.
void on_small_stack(void (*test)()) {
  if (size() > 1) return;
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, std::size_t{256} << 10);
  const auto run = [](void* function) -> void* { return reinterpret_cast<void (*)()>(function)(), nullptr; };
  pthread_t thread{};
  REQUIRE(::pthread_create(&thread, &attributes, run, reinterpret_cast<void*>(test)) == 0);
  ::pthread_join(thread, nullptr);
  ::pthread_attr_destroy(&attributes);
}

// Each level adds one field of 4 bytes, before or after those so far. The fields are every other int in
// memory.
MPI_Datatype nested_fields(int fields, bool appends) {
  MPI_Datatype list = MPI_DATATYPE_NULL;
  MPI_Type_dup(MPI_INT, &list);
  for (int field = 1; field < fields; ++field) {
    const MPI_Datatype added = field % 2 == 0 ? MPI_INT : MPI_UNSIGNED;
    const std::array parts{appends ? list : added, appends ? added : list};
    const std::array<MPI_Aint, 2> places{0, appends ? 8L * field : 8L};
    MPI_Datatype inner = list;
    MPI_Type_create_struct(2, std::array{1, 1}.data(), places.data(), parts.data(), &list);
    MPI_Type_free(&inner);
  }
  MPI_Type_commit(&list);
  return list;
}

void use_deep_types() {
  const ScratchDirectory folder;
  const Ints memory = counting(2 * very_deep);
  Ints fields = counting(very_deep);
  for (int& field : fields) field *= 2;
  for (const bool appends : {true, false}) {
    MPI_Datatype type = nested_fields(very_deep, appends);
    Ints got = filled(very_deep);
    MPI_Status status;
    MPI_Sendrecv(memory.data(), 1, type, 0, 0, got.data(), very_deep, MPI_INT, 0, 0, world, &status);
    CHECK((got == fields));

    for (const int some : {1, very_deep - 1}) {
      int elements = 0;
      MPI_Status_set_elements(&status, type, some);
      MPI_Get_elements(&status, type, &elements);
      CHECK(Ints{elements, count_in(status)} == Ints{some, some});
    }

    MPI_Aint bytes = 0;
    MPI_Aint position = 0;
    MPI_Pack_external_size("external32", 1, type, &bytes);
    CHECK(bytes == 4 * very_deep);
    Ints external = filled(very_deep);
    MPI_Pack_external("external32", memory.data(), 1, type, external.data(), bytes, &position);
    position = 0;
    got = filled(very_deep);
    MPI_Unpack_external("external32", external.data(), bytes, &position, got.data(), very_deep, MPI_INT);
    CHECK((got == fields));

    MPI_File file = MPI_FILE_NULL;
    MPI_File_open(world, (folder.path / "data").c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                  &file);
    CHECK(MPI_File_set_view(file, 0, MPI_INT, type, appends ? "external32" : "native", MPI_INFO_NULL) ==
          MPI_SUCCESS);
    MPI_Offset offset = 0;
    MPI_File_get_byte_offset(file, 5, &offset);
    CHECK(offset == 40);
    MPI_Type_free(&type);
    MPI_File_close(&file);
  }
}

void free_chain_of_duplicates() {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_dup(MPI_INT, &type);
  for (int level = 0; level < very_deep; ++level) {
    MPI_Datatype inner = type;
    MPI_Type_dup(inner, &type);
    MPI_Type_free(&inner);
  }
  CHECK(MPI_Type_free(&type) == MPI_SUCCESS);
}

}  // namespace

TEST_CASE("berth: a very deep datatype can be sent, counted, converted, viewed and freed") {
  on_small_stack(use_deep_types);
}

TEST_CASE("berth: a very long chain of duplicates can be freed") { on_small_stack(free_chain_of_duplicates); }

}  // namespace berth::test
