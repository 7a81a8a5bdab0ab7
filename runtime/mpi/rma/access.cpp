#include "runtime/mpi/rma/access.hpp"

#include "runtime/mpi/core/arguments.hpp"

namespace berth::runtime::mpi {
namespace {

// Copies the first `size` bytes of the packed form.
void copy_start(const Data& from, const Data& to, std::size_t size) {
  if (from.type->dense) return to.unpack(0, from.dense_at(0), size);
  if (to.type->dense) return from.pack(0, to.dense_at(0), size);
  const Scratch packed(size, datatype_of(MPI_BYTE));
  from.pack(0, packed.data().dense_at(0), size);
  to.unpack(0, packed.data().dense_at(0), size);
}

bool is_array_of(const Datatype& element, const Data& data) {
  return element.dense && data.type->dense &&
         address_of(data.dense_at(0)) % static_cast<Address>(element.alignment) == 0;
}

void accumulate(const Access& access, const Datatype& element) {
  const Kernel kernel = element.kernel_for(access.op);
  const std::size_t count = access.size / element.size;
  if (is_array_of(element, access.operand) && is_array_of(element, access.target))
    return kernel(access.operand.dense_at(0), access.target.dense_at(0), access.target.dense_at(0), count);
  const Scratch left(count, element);
  const Scratch right(count, element);
  copy_start(access.operand, left.data(), access.size);
  copy_start(access.target, right.data(), access.size);
  std::byte* const total = pointer_to(right.data().address);
  kernel(pointer_to(left.data().address), total, total, count);
  copy_start(right.data(), access.target, access.size);
}

}  // namespace

void apply(const Access& access, MPI_Datatype element) {
  // The comparison comes first, because a program may give the same buffer for it and for the result.
  const bool changes =
      access.op != MPI_NO_OP && (access.expected == nullptr ||
                                 std::memcmp(access.expected, access.target.dense_at(0), access.size) == 0);
  if (access.result) copy_start(access.target, *access.result, access.size);
  if (!changes) return;
  access.op == MPI_REPLACE ? copy_start(access.operand, access.target, access.size)
                           : accumulate(access, datatype_of(element));
}

remote::Layout layout_of(const Data& data, std::size_t size, Address base) {
  remote::Layout layout;
  const auto add = [&](Address address, std::size_t length) {
    remote::append(layout, address - base, length);
  };
  data.type->dense ? add(address_of(data.dense_at(0)), size) : data.for_each_run(0, size, add);
  return layout;
}

void apply_packed(PackedOperation operation, remote::Runs runs, Address base, const std::byte* operand,
                  std::byte* old) {
  const std::size_t size = remote::size_of(runs);
  if (old != nullptr) {
    remote::pack(runs, base, old);
    if (operation.compares && std::memcmp(operand + size, old, size) != 0) return;
  }
  if (operation.op == MPI_NO_OP) return;
  if (operation.op == MPI_REPLACE) return remote::unpack(runs, base, operand);
  const auto accumulate_into = [&](std::byte* packed) {
    accumulate({operation.op, true, size, raw_data(packed, size), raw_data(operand, size)},
               datatype_of(operation.element));
  };
  if (remote::is_contiguous(runs)) return accumulate_into(pointer_to(base + runs.front().start));
  const Scratch value(size, datatype_of(MPI_BYTE));
  std::byte* const packed = value.data().dense_at(0);
  remote::pack(runs, base, packed);
  accumulate_into(packed);
  remote::unpack(runs, base, packed);
}

}  // namespace berth::runtime::mpi
