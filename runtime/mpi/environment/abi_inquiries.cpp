#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/mpi/api.hpp"

// What a program can ask about the ABI. The library is built for gfortran's default types, so a Fortran layer
// that describes its own compiler can only confirm them.
namespace berth::runtime::mpi {
namespace {

Info fortran_info() {
  Info info{{{"mpi_logical_size", "4"},
             {"mpi_integer_size", "4"},
             {"mpi_real_size", "4"},
             {"mpi_double_precision_size", "8"}}};
  for (const std::string type :
       {"logical1", "logical2", "logical4", "logical8", "logical16", "integer1", "integer2", "integer4",
        "integer8", "integer16", "real2", "real4", "real8", "real16", "complex4", "complex8", "complex16",
        "complex32", "double_complex"})
    info.set("mpi_" + type + "_supported", "true");
  return info;
}

// Returns the bytes of a LOGICAL of that size.
std::vector<std::byte> logical(int size, bool value) {
  if (size < 1 || size > 16 || !std::has_single_bit(static_cast<unsigned>(size)))
    reject(MPI_ERR_ARG, "the size", size, "and no LOGICAL has it");
  std::vector<std::byte> bytes(static_cast<std::size_t>(size));
  (std::endian::native == std::endian::little ? bytes.front() : bytes.back()) =
      value ? std::byte{1} : std::byte{0};
  return bytes;
}

std::byte* required_logical(void* address) {
  return &required(static_cast<std::byte*>(address), "a LOGICAL");
}

}  // namespace

void api::abi_get_version(int& major, int& minor, long own_major, long own_minor) {
  major = static_cast<int>(own_major);
  minor = static_cast<int>(own_minor);
}

void api::abi_get_info(MPI_Info& info) {
  info = handle_for(Info{{{"mpi_aint_size", std::to_string(sizeof(MPI_Aint))},
                          {"mpi_count_size", std::to_string(sizeof(MPI_Count))},
                          {"mpi_offset_size", std::to_string(sizeof(MPI_Offset))}}});
}

// The header of an ABI from before MPI 5 lacks some of the types, so the list would not hold for its
// programs.
void api::abi_get_fortran_info(MPI_Info& info, long abi_version) {
  info = abi_version >= 5 ? handle_for(fortran_info()) : MPI_INFO_NULL;
}

void api::abi_set_fortran_info(Info& given) {
  for (const auto& [key, value] : fortran_info().entries) {
    if (key.ends_with("_size") && given.get(key).value_or(value) != value)
      throw Failure(MPI_ERR_ABI,
                    std::string("the library is built for an ").append(key).append(" of ") + value);
  }
}

void api::abi_get_fortran_booleans(int size, void* truth, void* falsehood, int& is_set) {
  std::ranges::copy(logical(size, true), required_logical(truth));
  std::ranges::copy(logical(size, false), required_logical(falsehood));
  is_set = 1;
}

void api::abi_set_fortran_booleans(int size, void* truth, void* falsehood) {
  for (const bool value : {true, false}) {
    const std::vector<std::byte> own = logical(size, value);
    if (std::memcmp(own.data(), required_logical(value ? truth : falsehood), own.size()) != 0)
      fail(MPI_ERR_ABI, "the library is built for a LOGICAL that is 1 or 0");
  }
}

}  // namespace berth::runtime::mpi
