#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/runtime/mpi/support.hpp"

namespace {
int data_syncs = 0;
bool data_sync_fails = false;
}  // namespace

// It takes the place of the C library's.
extern "C" int fdatasync(int fildes) {
  ++data_syncs;
  errno = EIO;
  return data_sync_fails ? -1 : static_cast<int>(::syscall(SYS_fdatasync, fildes));
}

namespace berth::test {
namespace {

constexpr int create_for_both = MPI_MODE_CREATE | MPI_MODE_RDWR;

int file_error(int code) {
  MPI_Error_class(code, &code);
  return code;
}

std::pair<MPI_File, int> noted_file_error;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's type
void note_file_error(MPI_File* file, int* code, ...) { noted_file_error = {*file, file_error(*code)}; }

// One folder for all ranks, and the file that a test has open in it.
struct InFolder {
  InFolder() {
    std::array<char, 1024> name{};
    if (rank() == 0) scratch.emplace().path.string().copy(name.data(), name.size() - 1);
    MPI_Bcast(name.data(), name.size(), MPI_CHAR, 0, world);
    path = std::filesystem::path(name.data()) / "data";
  }
  ~InFolder() {
    if (file != MPI_FILE_NULL) MPI_File_close(&file);
    MPI_Barrier(world);
  }

  int try_open(int mode) {
    return file_error(MPI_File_open(world, path.c_str(), mode, MPI_INFO_NULL, &file));
  }

  // From here on, any fault ends the job.
  void open(int mode = create_for_both, const std::string& prefix = "") {
    if (file != MPI_FILE_NULL) MPI_File_close(&file);
    REQUIRE(MPI_File_open(world, (prefix + path.string()).c_str(), mode, MPI_INFO_NULL, &file) ==
            MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
  }

  // Of ints. Frees the filetype, unless that is MPI_INT.
  int view(MPI_Datatype filetype = MPI_INT, MPI_Offset displacement = 0,
           const char* representation = "native") const {
    if (filetype != MPI_INT) MPI_Type_commit(&filetype);
    const int code = MPI_File_set_view(file, displacement, MPI_INT, filetype, representation, MPI_INFO_NULL);
    if (filetype != MPI_INT) MPI_Type_free(&filetype);
    return file_error(code);
  }

  int hint(const char* key, const std::string& value) const {
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value.c_str());
    const int code = MPI_File_set_info(file, info);
    MPI_Info_free(&info);
    return code;
  }

  // What all ranks have written, read without MPI.
  template <class Value = int>
  std::vector<Value> contents() const {
    MPI_Barrier(world);
    std::vector<Value> values(std::filesystem::file_size(path) / sizeof(Value));
    std::ifstream(path).read(reinterpret_cast<char*>(values.data()),
                             std::ssize(values) * std::streamsize{sizeof(Value)});
    MPI_Barrier(world);
    return values;
  }

  void fill(const Ints& values) {
    open();
    MPI_File_set_size(file, 0);
    if (rank() == 0)
      MPI_File_write_at(file, 0, values.data(), static_cast<int>(values.size()), MPI_INT, MPI_STATUS_IGNORE);
    MPI_Barrier(world);
  }

  MPI_Offset position(int (*get)(MPI_File, MPI_Offset*) = MPI_File_get_position) const {
    MPI_Offset result = -1;
    get(file, &result);
    return result;
  }

  std::optional<ScratchDirectory> scratch;
  std::filesystem::path path;
  MPI_File file = MPI_FILE_NULL;
};

// Ints at these places, of every `period`.
MPI_Datatype ints_at(const Ints& places, int period) {
  MPI_Datatype some = MPI_DATATYPE_NULL;
  MPI_Datatype all = MPI_DATATYPE_NULL;
  MPI_Type_create_indexed_block(static_cast<int>(places.size()), 1, places.data(), MPI_INT, &some);
  MPI_Type_create_resized(some, 0, MPI_Aint{4} * period, &all);
  MPI_Type_free(&some);
  MPI_Type_commit(&all);
  return all;
}

// Each way to move data from the start of a view.
template <class Buffer>
struct Ways {
  int (*at)(MPI_File, MPI_Offset, Buffer, int, MPI_Datatype, MPI_Status*);
  int (*at_all)(MPI_File, MPI_Offset, Buffer, int, MPI_Datatype, MPI_Status*);
  int (*all)(MPI_File, Buffer, int, MPI_Datatype, MPI_Status*);
  int (*later)(MPI_File, Buffer, int, MPI_Datatype, MPI_Request*);
  int (*later_at_all)(MPI_File, MPI_Offset, Buffer, int, MPI_Datatype, MPI_Request*);
  int (*begin)(MPI_File, Buffer, int, MPI_Datatype);
  int (*end)(MPI_File, Buffer, MPI_Status*);

  // Returns the status's count.
  int move(int way, MPI_File file, Buffer buffer, int count, MPI_Datatype type) const {
    MPI_Status status{};
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_File_seek(file, 0, MPI_SEEK_SET);
    switch (way) {
      case 0: at(file, 0, buffer, count, type, &status); break;
      case 1: at_all(file, 0, buffer, count, type, &status); break;
      case 2: all(file, buffer, count, type, &status); break;
      case 3: later(file, buffer, count, type, &request); break;
      case 4: later_at_all(file, 0, buffer, count, type, &request); break;
      default: begin(file, buffer, count, type); end(file, buffer, &status);
    }
    if (request != MPI_REQUEST_NULL) MPI_Wait(&request, &status);
    return count_in(status);
  }
};

const Ways<const void*> ways_to_write{MPI_File_write_at,     MPI_File_write_at_all,  MPI_File_write_all,
                                      MPI_File_iwrite,       MPI_File_iwrite_at_all, MPI_File_write_all_begin,
                                      MPI_File_write_all_end};
const Ways<void*> ways_to_read{MPI_File_read_at,     MPI_File_read_at_all,  MPI_File_read_all,
                               MPI_File_iread,       MPI_File_iread_at_all, MPI_File_read_all_begin,
                               MPI_File_read_all_end};

// This process's system calls of one kind, so far.
long system_calls(const std::string& kind) {
  std::ifstream counts("/proc/self/io");
  std::string name;
  for (long count = 0; counts >> name >> count;) {
    if (name == kind) return count;
  }
  throw std::runtime_error("/proc/self/io has no " + kind +
                           " line: this test needs the kernel's I/O counters");
}

// A representation in which an int is a double, times what the state points to.
int ints_from_doubles(void* memory, MPI_Datatype /*type*/, int count, void* file, MPI_Offset first,
                      void* state) {
  for (const int index : counting(count))
    static_cast<int*>(memory)[first + index] =
        static_cast<int>(static_cast<double*>(file)[index] / *static_cast<double*>(state));
  return MPI_SUCCESS;
}

int ints_to_doubles(void* memory, MPI_Datatype type, int count, void* file, MPI_Offset first, void* state) {
  if (type != MPI_INT) return MPI_ERR_TYPE;
  for (const int index : counting(count))
    static_cast<double*>(file)[index] =
        static_cast<int*>(memory)[first + index] * *static_cast<double*>(state);
  return MPI_SUCCESS;
}

int extent_of_double(MPI_Datatype /*type*/, MPI_Aint* extent, void* /*state*/) {
  *extent = sizeof(double);
  return MPI_SUCCESS;
}

}  // namespace

TEST_CASE_FIXTURE(InFolder, "random views write and read their own ints, and leave the holes alone") {
  for (unsigned seed = 0; seed < 36; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    // Each rank has one int of a tile for sure. The others go to any rank, or to none.
    Ints owners = counting(size());
    for (int runs = dice.between(0, 12); runs > 0; --runs) {
      const Ints run = filled(dice.one_in(8) ? 2100 : dice.between(1, 5), dice.between(-1, size() - 1));
      owners.insert(owners.begin() + dice.between(0, size()), run.begin(), run.end());
    }
    const auto period = static_cast<int>(owners.size());
    const int skipped = dice.between(0, 3);
    const int reach = dice.between(1, 3 * period);
    const int spacing = dice.between(1, 2);
    Ints places = counting(period);
    std::erase_if(places, [&](int place) { return owners[static_cast<std::size_t>(place)] != rank(); });
    Ints expected = filled(skipped + 3 * period);
    fill(expected);
    Ints own;
    for (const int place : counting(reach)) {
      const int owner = owners[static_cast<std::size_t>(place % period)];
      if (owner >= 0) *(expected.begin() + skipped + place) = place;
      if (owner != rank()) continue;
      own.push_back(place);
      if (spacing == 2) own.push_back(-1);
    }
    const int count = static_cast<int>(own.size()) / spacing;

    hint("cb_buffer_size", std::to_string(dice.between(period / 2 + 16, 4 * period + 16)));
    view(ints_at(places, period), MPI_Offset{4} * skipped);
    MPI_Datatype spaced = ints_at({0}, spacing);
    CHECK(ways_to_write.move(static_cast<int>(seed % 6), file, own.data(), count, spaced) == count);
    CHECK(contents() == expected);
    Ints again = filled(count * spacing);
    CHECK(ways_to_read.move(static_cast<int>(seed / 6), file, again.data(), count, spaced) == count);
    CHECK(again == own);
    MPI_Type_free(&spaced);
  }
}

TEST_CASE_FIXTURE(InFolder, "data with gaps may be longer than any buffer on its way") {
  if (rank() != 0) return;
  constexpr int count = 1'100'000;
  REQUIRE(MPI_File_open(MPI_COMM_SELF, path.c_str(), create_for_both, MPI_INFO_NULL, &file) == MPI_SUCCESS);
  const Ints source = counting(2 * count);
  Ints again = source;
  for (std::size_t index = 0; index < again.size(); index += 2) again[index] = -1;
  MPI_Datatype spaced = ints_at({0}, 2);
  MPI_File_write_at(file, 0, source.data(), count, spaced, MPI_STATUS_IGNORE);
  MPI_File_read_at(file, 0, again.data(), count, spaced, MPI_STATUS_IGNORE);
  CHECK((again == source));
  MPI_Type_free(&spaced);
}

TEST_CASE_FIXTURE(InFolder, "berth: short runs do not each take a system call") {
  constexpr int count = 5000;
  open();
  view(ints_at({rank()}, size()));
  Ints own = counting(count);
  const long before = system_calls("syscr:") + system_calls("syscw:");
  MPI_File_write_at_all(file, 0, own.data(), count, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_read_at(file, 0, own.data(), count, MPI_INT, MPI_STATUS_IGNORE);
  CHECK(system_calls("syscr:") + system_calls("syscw:") - before < count / 5);
}

TEST_CASE_FIXTURE(InFolder, "positions count etypes in the view") {
  fill(counting(10));
  view(ints_at({1, 2}, 4), 4);
  std::array<int, 2> two{};
  MPI_File_seek(file, 1, MPI_SEEK_SET);
  MPI_File_read(file, two.data(), 2, MPI_INT, MPI_STATUS_IGNORE);
  CHECK(std::tuple(two, position()) == std::tuple(std::array{3, 6}, 3));
  MPI_File_seek(file, -2, MPI_SEEK_CUR);
  MPI_Offset offset = 0;
  MPI_File_get_byte_offset(file, 3, &offset);
  CHECK(std::tuple(position(), offset) == std::tuple(1, 28));
  MPI_File_seek(file, -1, MPI_SEEK_END);
  CHECK(position() == 3);

  MPI_Datatype etype = MPI_DATATYPE_NULL;
  MPI_Datatype filetype = MPI_DATATYPE_NULL;
  std::array<char, MPI_MAX_DATAREP_STRING> representation{};
  MPI_Aint extent = 0;
  MPI_File_get_view(file, &offset, &etype, &filetype, representation.data());
  MPI_File_get_type_extent(file, filetype, &extent);
  CHECK(std::tuple(offset, etype, extent, std::string(representation.data())) ==
        std::tuple(4, MPI_INT, 16, "native"));
  MPI_Type_free(&filetype);
}

TEST_CASE_FIXTURE(InFolder, "berth: a read stops at the end of the file, and says how far it got") {
  fill(counting(5));
  view(ints_at({0}, 2));
  Ints got = filled(8);
  MPI_Status status;
  MPI_Datatype spaced = ints_at({0}, 2);
  MPI_File_read_all(file, got.data(), 4, spaced, &status);
  MPI_Type_free(&spaced);
  CHECK(std::tuple(count_in(status), got) == std::tuple(3, Ints{0, -1, 2, -1, 4, -1, -1, -1}));
  MPI_File_read(file, got.data(), 1, MPI_INT, &status);
  CHECK(count_in(status) == 0);
}

TEST_CASE_FIXTURE(InFolder,
                  "the shared pointer gives each access a place of its own, and ordered ones go by rank") {
  constexpr int turns = 20;
  const int total = turns * size();
  open();
  view();
  for (const int value : counting(turns, turns * rank()))
    MPI_File_write_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
  // Rank r writes r ints.
  const Ints own = counting(rank(), total + rank() * (rank() - 1) / 2);
  const int end = total + size() * (size() - 1) / 2;
  MPI_Barrier(world);
  MPI_File_write_ordered(file, own.data(), rank(), MPI_INT, MPI_STATUS_IGNORE);
  Ints all = contents();
  CHECK(position(MPI_File_get_position_shared) == end);
  REQUIRE(std::ssize(all) == end);
  std::sort(all.begin(), all.begin() + total);
  CHECK(all == counting(end));

  MPI_Barrier(world);
  MPI_File_seek_shared(file, total - end, MPI_SEEK_CUR);
  Ints again = filled(rank());
  MPI_File_read_ordered_begin(file, again.data(), rank(), MPI_INT);
  MPI_File_read_ordered_end(file, again.data(), MPI_STATUS_IGNORE);
  CHECK(again == own);
  view();
  CHECK(position(MPI_File_get_position_shared) == 0);
  MPI_File_close(&file);
  MPI_Barrier(world);
  CHECK(std::distance(std::filesystem::directory_iterator(path.parent_path()), {}) == 1);
}

TEST_CASE_FIXTURE(InFolder, "berth: the shared pointer has no file, which a killed job would leave behind") {
  open();
  MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_Barrier(world);
  CHECK(std::distance(std::filesystem::directory_iterator(path.parent_path()), {}) == 1);
}

TEST_CASE_FIXTURE(InFolder, "the shared pointer moves while the other ranks are outside MPI") {
  open();
  if (rank() == size() - 1) MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
  while (std::filesystem::file_size(path) == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  CHECK(position(MPI_File_get_position_shared) == 1);
}

TEST_CASE_FIXTURE(InFolder,
                  "a sequential file is appended to, and its next view starts where the last ended") {
  fill({7});
  open(MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND);
  const Ints own = {rank(), size() + rank()};
  MPI_File_write_ordered(file, own.data(), 1, MPI_INT, MPI_STATUS_IGNORE);
  view(MPI_INT, MPI_DISPLACEMENT_CURRENT);
  MPI_File_write_ordered(file, &own[1], 1, MPI_INT, MPI_STATUS_IGNORE);
  Ints expected = counting(2 * size() + 1, -1);
  expected[0] = 7;
  CHECK(contents() == expected);
}

TEST_CASE_FIXTURE(InFolder, "in atomic mode no read sees parts of two writes") {
  constexpr int count = 300;
  fill(filled(2 * count));
  view(ints_at({0}, 2));
  MPI_File_set_atomicity(file, 1);
  for (const int turn : counting(20)) {
    Ints values = filled(count, turn * size() + rank());
    MPI_File_write_at(file, 0, values.data(), count, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 0, values.data(), count, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(std::ranges::count(values, values[0]) == count);
  }
}

TEST_CASE_FIXTURE(InFolder, "a file that is said to be on NFS takes interleaved writes") {
  open(create_for_both, "nfs:");
  view(ints_at({rank()}, size()));
  const Ints own = {rank(), size() + rank(), 2 * size() + rank()};
  MPI_File_write_all(file, own.data(), 2, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_write(file, &own[2], 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  CHECK(contents() == counting(3 * size()));
}

TEST_CASE_FIXTURE(InFolder,
                  "a file has a size, a mode, a group and a Fortran handle, and may go when it is closed") {
  open(create_for_both | MPI_MODE_DELETE_ON_CLOSE);
  MPI_File_set_size(file, 100);
  MPI_File_preallocate(file, 50);
  CHECK(contents<char>().size() == 100);
  MPI_File_preallocate(file, 200);
  MPI_Barrier(world);
  CHECK(position(MPI_File_get_size) == 200);
  int mode = 0;
  int place = -1;
  MPI_Group group = MPI_GROUP_NULL;
#ifdef MPI_ABI_VERSION
  MPI_File_get_amode(MPI_File_fromint(MPI_File_toint(file)), &mode);
#else
  MPI_File_get_amode(MPI_File_f2c(MPI_File_c2f(file)), &mode);
#endif
  MPI_File_get_group(file, &group);
  MPI_Group_rank(group, &place);
  MPI_Group_free(&group);
  CHECK(std::tuple(mode, place) == std::tuple(create_for_both | MPI_MODE_DELETE_ON_CLOSE, rank()));
  MPI_File_close(&file);
  MPI_Barrier(world);
  CHECK((file == MPI_FILE_NULL && !std::filesystem::exists(path)));
}

TEST_CASE_FIXTURE(InFolder, "each fault with a file has its class, and goes to the file's handler") {
  CHECK(try_open(MPI_MODE_RDONLY) == MPI_ERR_NO_SUCH_FILE);
  CHECK(file_error(MPI_File_delete(path.c_str(), MPI_INFO_NULL)) == MPI_ERR_NO_SUCH_FILE);
  CHECK(try_open(MPI_MODE_RDONLY | MPI_MODE_CREATE) == MPI_ERR_AMODE);
  CHECK(try_open(MPI_MODE_RDWR | MPI_MODE_WRONLY) == MPI_ERR_AMODE);
  open(create_for_both | MPI_MODE_EXCL);
  MPI_File_close(&file);
  CHECK(try_open(create_for_both | MPI_MODE_EXCL) == MPI_ERR_FILE_EXISTS);

  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_File_create_errhandler(note_file_error, &handler);
  open(MPI_MODE_WRONLY);
  MPI_File_set_errhandler(file, handler);
  MPI_Errhandler_free(&handler);
  int value = 0;
  MPI_File_read(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
  CHECK(noted_file_error == std::pair(file, MPI_ERR_ACCESS));
  MPI_File_call_errhandler(file, MPI_ERR_QUOTA);
  CHECK(noted_file_error.second == MPI_ERR_QUOTA);
}

TEST_CASE_FIXTURE(InFolder,
                  "a view may not go backwards, and may overlap only in a file that is not written") {
  REQUIRE(try_open(create_for_both) == MPI_SUCCESS);
  CHECK(view(ints_at({-1, 1}, 4)) == MPI_ERR_IO);
  CHECK(view(ints_at({2, 0}, 4)) == MPI_ERR_IO);
  CHECK(view(ints_at({1, 1}, 4)) == MPI_ERR_IO);
  fill(counting(8));
  open(MPI_MODE_RDONLY);
  view(ints_at({1, 1}, 4));
  Ints got = filled(4);
  MPI_File_read(file, got.data(), 4, MPI_INT, MPI_STATUS_IGNORE);
  CHECK(got == Ints{1, 1, 5, 5});
}

TEST_CASE_FIXTURE(InFolder,
                  "berth: one rank's fault in a collective call fails it on all, and changes nothing") {
  const bool last = rank() == size() - 1;
  CHECK(try_open(last ? 0 : create_for_both) == MPI_ERR_AMODE);
  const std::string name = last ? path / "absent" : path;
  CHECK(MPI_File_open(world, name.c_str(), create_for_both, MPI_INFO_NULL, &file) ==
        (size() > 1 ? MPI_ERR_BAD_FILE : MPI_ERR_NO_SUCH_FILE));
  REQUIRE(try_open(create_for_both) == MPI_SUCCESS);
  const int own = rank();
  CHECK(view(MPI_INT, 0, last ? "xdr" : "native") == MPI_ERR_UNSUPPORTED_DATAREP);
  CHECK(MPI_File_write_all(file, &own, last ? -1 : 1, MPI_INT, MPI_STATUS_IGNORE) == MPI_ERR_COUNT);
  CHECK(MPI_File_write_at_all(file, last ? -1 : 0, &own, 1, MPI_INT, MPI_STATUS_IGNORE) == MPI_ERR_ARG);
  CHECK(MPI_File_write_ordered(file, &own, 1, last ? MPI_DATATYPE_NULL : MPI_INT, MPI_STATUS_IGNORE) ==
        MPI_ERR_TYPE);
  CHECK(MPI_File_seek_shared(file, last ? -1 : 1, MPI_SEEK_SET) == MPI_ERR_ARG);
  CHECK(MPI_File_set_size(file, own) == (size() > 1 ? MPI_ERR_NOT_SAME : MPI_SUCCESS));
  CHECK(MPI_File_write_all_end(file, &own, MPI_STATUS_IGNORE) == MPI_ERR_IO);
  CHECK(hint("cb_buffer_size", "plenty") == MPI_ERR_INFO_VALUE);
  CHECK(std::tuple(position(), position(MPI_File_get_position_shared), contents().size()) ==
        std::tuple(0, 0, 0U));

  // Only the rank that collects the others' data meets the full device.
  MPI_File_close(&file);
  REQUIRE(MPI_File_open(world, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file) == MPI_SUCCESS);
  view(ints_at({own}, size()));
  CHECK(MPI_File_write_all(file, counting(2).data(), 2, MPI_INT, MPI_STATUS_IGNORE) == MPI_ERR_NO_SPACE);
}

TEST_CASE_FIXTURE(InFolder, "berth: in external32, a view's holes shrink with its elements") {
  open();
  MPI_Datatype filetype = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, size(), MPI_LONG, &filetype);
  MPI_Type_commit(&filetype);
  MPI_File_set_view(file, MPI_Offset{4} * rank(), MPI_LONG, filetype, "external32", MPI_INFO_NULL);
  MPI_Type_free(&filetype);
  const std::array<long, 2> own = {rank(), size() + rank()};
  MPI_File_write_at_all(file, 0, own.data(), 2, MPI_LONG, MPI_STATUS_IGNORE);
  std::vector<std::array<char, 4>> expected;
  for (const int value : counting(2 * size())) expected.push_back({0, 0, 0, static_cast<char>(value)});
  CHECK(contents<std::array<char, 4>>() == expected);

  MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL);
  std::array<long, 2> got = {-1, -1};
  MPI_Status status;
  MPI_File_read_at(file, 2 * size() - 1, got.data(), 2, MPI_LONG, &status);
  CHECK(std::tuple(count_in(status, MPI_LONG), got) ==
        std::tuple(1, std::array<long, 2>{2 * size() - 1, -1}));
}

TEST_CASE_FIXTURE(InFolder, "berth: a program's own representation converts both ways") {
  static double scale = 0.5;
  const auto add = [] {
    return MPI_Register_datarep("halves", ints_from_doubles, ints_to_doubles, extent_of_double, &scale);
  };
  CHECK(add() == MPI_SUCCESS);
  CHECK(add() == MPI_ERR_DUP_DATAREP);
  REQUIRE(try_open(create_for_both) == MPI_SUCCESS);
  view(MPI_INT, 0, "halves");
  const int own = rank() + 1;
  CHECK(MPI_File_write_ordered(file, &own, 1, MPI_FLOAT, MPI_STATUS_IGNORE) == MPI_ERR_CONVERSION);
  MPI_File_write_ordered(file, &own, 1, MPI_INT, MPI_STATUS_IGNORE);
  CHECK(contents<double>().at(static_cast<std::size_t>(rank())) == own * scale);
  Ints all = filled(size() + 1, size() + 1);
  MPI_Status status;
  MPI_File_read(file, all.data(), size() + 1, MPI_INT, &status);
  CHECK(std::tuple(count_in(status), all) == std::tuple(size(), counting(size() + 1, 1)));
}

TEST_CASE_FIXTURE(InFolder, "berth: closing syncs what was written, and every rank hears if that fails") {
  open();
  const int own = rank();
  MPI_File_write_at(file, 4L * own, &own, 1, MPI_INT, MPI_STATUS_IGNORE);
  data_syncs = 0;
  MPI_File_close(&file);
  CHECK(data_syncs == 1);

  open(MPI_MODE_RDONLY);
  MPI_File_close(&file);
  CHECK(data_syncs == 1);

  REQUIRE(try_open(MPI_MODE_WRONLY) == MPI_SUCCESS);
  data_sync_fails = rank() == size() - 1;
  CHECK(file_error(MPI_File_close(&file)) == MPI_ERR_IO);
  CHECK(MPI_File_close(&file) == MPI_SUCCESS);
  data_sync_fails = false;
}

}  // namespace berth::test
