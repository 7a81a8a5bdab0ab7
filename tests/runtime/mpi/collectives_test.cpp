#include <array>
#include <complex>

#include "tests/runtime/mpi/support.hpp"

namespace berth::test {
namespace {

constexpr std::array counts = {0, 1, 300, 20'011};

// The maps x -> a x + b, under composition: associative, but not commutative.
struct Affine {
  unsigned a;
  unsigned b;
  bool operator==(const Affine&) const = default;
};
Affine then(Affine f, Affine g) { return {f.a * g.a, f.b * g.a + g.b}; }

// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature.
void compose(void* in, void* inout, int* count, MPI_Datatype* /*type*/) {
  auto* const right = static_cast<Affine*>(inout);
  for (int i = 0; i < *count; ++i) right[i] = then(static_cast<Affine*>(in)[i], right[i]);
}

// Elements `first` onwards of the maps of the ranks from `from` to before `to`, composed.
std::vector<Affine> composed(int from, int to, int count, int first = 0) {
  std::vector<Affine> maps;
  for (const int element : counting(count, first)) {
    Affine map{1, 0};
    for (int r = from; r < to; ++r)
      map = then(map, {static_cast<unsigned>(2 * r + 3), static_cast<unsigned>(element + r)});
    maps.push_back(map);
  }
  return maps;
}

// Blocks of 1, 2, 3... times `unit`, in reverse order of rank.
struct Uneven {
  explicit Uneven(int unit) : counts(counting(size(), 1)), starts(counts) {
    for (std::size_t r = counts.size(); r-- > 0;) {
      counts[r] *= unit;
      starts[r] = total;
      total += counts[r];
    }
  }
  int own_count() const { return counts[static_cast<std::size_t>(rank())]; }
  int own_start() const { return starts[static_cast<std::size_t>(rank())]; }

  Ints counts;
  Ints starts;
  int total = 0;
};

template <class Value>
Value everyone(Value own, MPI_Datatype type, MPI_Op op) {
  Value result{};
  MPI_Allreduce(&own, &result, 1, type, op, world);
  return result;
}

}  // namespace

TEST_CASE("no rank leaves a barrier before the last has entered") {
  const double entered = MPI_Wtime();
  MPI_Barrier(world);
  const double gone = MPI_Wtime();
  CHECK(everyone(entered, MPI_DOUBLE, MPI_MAX) <= everyone(gone, MPI_DOUBLE, MPI_MIN));
}

TEST_CASE("broadcast, gather and scatter, from each root") {
  for (const int count : counts) {
    for (const int root : counting(size())) {
      Ints shared = rank() == root ? counting(count, root) : filled(count);
      MPI_Bcast(shared.data(), count, MPI_INT, root, world);
      CHECK(shared == counting(count, root));

      Ints all = filled(rank() == root ? count * size() : 0);
      Ints own = counting(count, count * rank());
      MPI_Gather(own.data(), count, MPI_INT, all.data(), count, MPI_INT, root, world);
      CHECK(all == counting(static_cast<int>(all.size())));
      own = filled(count);
      MPI_Scatter(all.data(), count, MPI_INT, own.data(), count, MPI_INT, root, world);
      CHECK(own == counting(count, count * rank()));
    }
  }
}

TEST_CASE("uneven blocks, in place at the root") {
  for (const int unit : {1, 3000}) {
    const Uneven blocks(unit);
    const int root = size() / 2;
    const bool at_root = rank() == root;
    const Ints own = counting(blocks.own_count(), blocks.own_start());
    Ints all = filled(blocks.total);
    std::copy(own.begin(), own.end(), all.begin() + blocks.own_start());
    MPI_Gatherv(at_root ? MPI_IN_PLACE : own.data(), blocks.own_count(), MPI_INT, all.data(),
                blocks.counts.data(), blocks.starts.data(), MPI_INT, root, world);
    if (at_root) CHECK(all == counting(blocks.total));

    Ints back = filled(blocks.own_count());
    MPI_Scatterv(all.data(), blocks.counts.data(), blocks.starts.data(), MPI_INT,
                 at_root ? MPI_IN_PLACE : back.data(), blocks.own_count(), MPI_INT, root, world);
    if (!at_root) CHECK(back == own);

    all = filled(blocks.total);
    MPI_Allgatherv(own.data(), blocks.own_count(), MPI_INT, all.data(), blocks.counts.data(),
                   blocks.starts.data(), MPI_INT, world);
    CHECK(all == counting(blocks.total));
  }
}

TEST_CASE("empty, short and long blocks mix in one call, from any root and into a type with gaps") {
  MPI_Datatype spaced = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
  MPI_Type_commit(&spaced);
  for (int seed = 0; seed < 4; ++seed) {
    const auto block = [seed](int from, int to) {
      constexpr std::array counts{0, 1, 7, 2048, 2049};
      Dice dice(static_cast<unsigned>((seed * size() + from) * size() + to));
      return counting(counts.at(static_cast<std::size_t>(dice.between(0, 4))), 100 * from + to);
    };
    const auto with_gaps = [](const Ints& values) {
      Ints result;
      for (const int value : values) result.insert(result.end(), {value, -1});
      return result;
    };
    struct Side {
      void add(const Ints& block) {
        starts.push_back(static_cast<int>(values.size()));
        counts.push_back(static_cast<int>(block.size()));
        values.insert(values.end(), block.begin(), block.end());
      }
      Ints values, counts, starts;
    } out, in;
    for (const int other : counting(size())) out.add(block(rank(), other)), in.add(block(other, rank()));
    const int room = 2 * static_cast<int>(in.values.size());

    Ints all = filled(room);
    MPI_Alltoallv(out.values.data(), out.counts.data(), out.starts.data(), MPI_INT, all.data(),
                  in.counts.data(), in.starts.data(), spaced, world);
    CHECK(all == with_gaps(in.values));

    const int root = seed * (size() - 1) / 3;
    const Ints for_root = block(rank(), root);
    all = filled(room);
    MPI_Gatherv(for_root.data(), static_cast<int>(for_root.size()), MPI_INT, all.data(), in.counts.data(),
                in.starts.data(), spaced, root, world);
    CHECK(all == (rank() == root ? with_gaps(in.values) : filled(room)));

    const Ints from_root = block(root, rank());
    Ints own = filled(2 * static_cast<int>(from_root.size()));
    MPI_Scatterv(out.values.data(), out.counts.data(), out.starts.data(), MPI_INT, own.data(),
                 static_cast<int>(from_root.size()), spaced, root, world);
    CHECK(own == with_gaps(from_root));
  }
  MPI_Type_free(&spaced);
}

TEST_CASE("berth: a block that is longer than the root expects is an error there, and nobody hangs") {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(world, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  for (const int too_many : {2, 5000}) {
    const Ints own = counting(rank() == size() - 1 ? too_many : 1, rank());
    Ints all = filled(size() + 1);
    const int code = MPI_Gatherv(own.data(), static_cast<int>(own.size()), MPI_INT, all.data(),
                                 filled(size(), 1).data(), counting(size()).data(), MPI_INT, 0, comm);
    CHECK(code == (rank() == 0 ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
    CHECK(all.back() == -1);
  }
  MPI_Comm_free(&comm);
}

TEST_CASE("allgather and the all-to-alls, apart and in place") {
  for (const int count : {1, 300, 20'011}) {
    const int total = count * size();
    const Ints own = counting(count, count * rank());
    Ints all = filled(total);
    MPI_Allgather(own.data(), count, MPI_INT, all.data(), count, MPI_INT, world);
    CHECK(all == counting(total));

    const Ints row = counting(total, total * rank());
    Ints column;
    Ints starts;
    Ints byte_starts;
    for (const int r : counting(size())) {
      for (const int value : counting(count, total * r + count * rank())) column.push_back(value);
      starts.push_back(r * count);
      byte_starts.push_back(r * count * 4);
    }
    const Ints each = filled(size(), count);
    const Types types = filled(size(), MPI_INT);
    MPI_Alltoall(row.data(), count, MPI_INT, all.data(), count, MPI_INT, world);
    CHECK(all == column);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all.data(), count, MPI_INT, world);
    CHECK(all == row);
    MPI_Alltoallv(row.data(), each.data(), starts.data(), MPI_INT, all.data(), each.data(), starts.data(),
                  MPI_INT, world);
    CHECK(all == column);
    all = filled(total);
    MPI_Alltoallw(column.data(), each.data(), byte_starts.data(), types.data(), all.data(), each.data(),
                  byte_starts.data(), types.data(), world);
    CHECK(all == row);
  }
}

TEST_CASE("all-to-all on each side of the longest blocks that fit in 64 KiB together") {
  const int longest = 65'536 / static_cast<int>(sizeof(int)) / size();
  for (const int count : {1, longest, longest + 1}) {
    CAPTURE(count);
    const int total = count * size();
    const Ints row = counting(total, total * rank());
    Ints column;
    for (const int r : counting(size())) {
      for (const int value : counting(count, total * r + count * rank())) column.push_back(value);
    }
    Ints all = filled(total);
    MPI_Alltoall(row.data(), count, MPI_INT, all.data(), count, MPI_INT, world);
    CHECK((all == column));
  }
}

namespace {

void check_reductions(MPI_Datatype type, MPI_Op op, bool in_place, int count) {
  CAPTURE(in_place);
  CAPTURE(count);
  // Runs the call on so many of this rank's elements, and gives the first `kept` of its result.
  const auto result_of = [&](int given, int kept, auto call) {
    const auto own = composed(rank(), rank() + 1, given);
    auto result = in_place ? own : composed(0, 0, given);
    call(in_place ? MPI_IN_PLACE : own.data(), result.data());
    result.resize(static_cast<std::size_t>(kept));
    return result;
  };
  const auto by = [&](auto function) {
    return result_of(count, count,
                     [&](const void* in, void* out) { function(in, out, count, type, op, world); });
  };
  CHECK(by(MPI_Allreduce) == composed(0, size(), count));
  CHECK(by(MPI_Scan) == composed(0, rank() + 1, count));
  const auto exclusive = by(MPI_Exscan);
  if (rank() > 0) CHECK(exclusive == composed(0, rank(), count));

  for (const int root : {0, size() - 1}) {
    const auto reduced = result_of(count, count, [&](const void* in, void* out) {
      MPI_Reduce(in_place && rank() != root ? out : in, rank() == root ? out : nullptr, count, type, op, root,
                 world);
    });
    if (rank() == root) CHECK(reduced == composed(0, size(), count));
  }

  const auto block = result_of(count * size(), count, [&](const void* in, void* out) {
    MPI_Reduce_scatter_block(in, out, count, type, op, world);
  });
  CHECK(block == composed(0, size(), count, count * rank()));
  const Uneven blocks(count / 10);
  const auto part = result_of(blocks.total, blocks.own_count(), [&](const void* in, void* out) {
    MPI_Reduce_scatter(in, out, blocks.counts.data(), type, op, world);
  });
  CHECK(part ==
        composed(0, size(), blocks.own_count(), blocks.total - blocks.own_start() - blocks.own_count()));
}

}  // namespace

TEST_CASE("reductions keep rank order, apart and in place") {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(2, MPI_UNSIGNED, &type);
  MPI_Type_commit(&type);
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(compose, 0, &op);
  for (const bool in_place : {false, true}) {
    for (const int count : counts) {
      check_reductions(type, op, in_place, count);
    }
  }
  MPI_Op_free(&op);
  MPI_Type_free(&type);
}

// Debian's MPICH 4.0.2 compares these as signed.
TEST_CASE("berth: unsigned values compare as unsigned") {
  CHECK(everyone(rank() == 0 ? ~0U : 1U, MPI_UNSIGNED, MPI_MAX) == ~0U);
}

TEST_CASE("the predefined operations") {
  const int n = size();
  const int triangle = n * (n - 1) / 2;
  CHECK(everyone<long>(rank(), MPI_LONG, MPI_SUM) == triangle);
  CHECK(everyone<long double>(2, MPI_LONG_DOUBLE, MPI_PROD) == 1 << n);
  CHECK(everyone(static_cast<short>(-rank()), MPI_SHORT, MPI_MIN) == 1 - n);

  CHECK(everyone(std::complex<double>(1, rank()), MPI_C_DOUBLE_COMPLEX, MPI_SUM) ==
        std::complex<double>(n, triangle));
  CHECK(everyone(1 << rank(), MPI_INT, MPI_BOR) == (1 << n) - 1);
  CHECK(everyone(~(1 << rank()), MPI_INT, MPI_BAND) == -(1 << n));
  CHECK(everyone<unsigned char>(5, MPI_BYTE, MPI_BXOR) == n % 2 * 5);
  CHECK((everyone(rank() + 1, MPI_INT, MPI_LAND) != 0));
  CHECK(everyone(rank() == 1, MPI_CXX_BOOL, MPI_LOR) == (n > 1));
  CHECK(everyone(1, MPI_INT, MPI_LXOR) == n % 2);
  using Located = std::pair<double, int>;
  CHECK(everyone(Located(rank() % 2, rank()), MPI_DOUBLE_INT, MPI_MAXLOC) ==
        (n > 1 ? Located(1, 1) : Located(0, 0)));
  CHECK(everyone(Located(-rank(), rank()), MPI_DOUBLE_INT, MPI_MINLOC) == Located(1 - n, n - 1));

  int sum = -1;
  const int own = rank();
  MPI_Reduce(&own, &sum, 1, MPI_INT, MPI_SUM, n / 2, world);
  if (rank() == n / 2) CHECK(sum == triangle);
  sum = 1;
  MPI_Reduce_local(&own, &sum, 1, MPI_INT, MPI_SUM);
  CHECK(sum == own + 1);
}

TEST_CASE_FIXTURE(Isolated,
                  "berth: a neighbourhood all-to-all takes MPI_BOTTOM, with addresses as displacements") {
  const int ranks = size();
  const int periodic = 1;
  MPI_Comm ring = MPI_COMM_NULL;
  MPI_Cart_create(world, 1, &ranks, &periodic, 0, &ring);
  const Ints out = filled(2, rank());
  Ints in = filled(2);
  const auto addresses_in = [](const Ints& values) {
    std::array<MPI_Aint, 2> addresses{};
    for (const std::size_t each : {0U, 1U}) MPI_Get_address(&values[each], &addresses[each]);
    return addresses;
  };
  const Types types = filled(2, MPI_INT);
  MPI_Neighbor_alltoallw(MPI_BOTTOM, filled(2, 1).data(), addresses_in(out).data(), types.data(), MPI_BOTTOM,
                         filled(2, 1).data(), addresses_in(in).data(), types.data(), ring);
  CHECK(in == Ints{left(), right()});
  MPI_Comm_free(&ring);
}

}  // namespace berth::test
