#include "runtime/mpi/fortran/array_sections.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "runtime/mpi/fortran/conversions.hpp"

namespace berth::runtime::fortran {

void* first_element(const ArrayDescriptor* array) { return c_buffer(array->first_element); }

// These two are not inline, since some hundreds of entry points would each compile them.
Sections::Sections(const char* call, Completion completion) : call_(call), completion_(completion) {}

Sections::~Sections() {
  for (MPI_Datatype& datatype : datatypes_) PMPI_Type_free(&datatype);
}

TypedBuffer Sections::typed(const ArrayDescriptor* array, MPI_Count count, MPI_Datatype datatype,
                            Access access) {
  const ArrayLayout layout(*array);
  const TypedBuffer unchanged{first_element(array), count, datatype};
  // The C function reports a wrong count or datatype.
  if (layout.is_contiguous() || count <= 0 || datatype == MPI_DATATYPE_NULL) return unchanged;
  MPI_Aint lower_bound = 0;
  MPI_Aint extent = 0;
  MPI_Aint start = 0;
  MPI_Aint length = 0;
  if (PMPI_Type_get_extent(datatype, &lower_bound, &extent) != MPI_SUCCESS) return unchanged;
  PMPI_Type_get_true_extent(datatype, &start, &length);
  if (length == 0) return unchanged;

  MPI_Aint last_item = 0;
  if (__builtin_mul_overflow(count - 1, extent, &last_item) || std::min(last_item, MPI_Aint{0}) < -start ||
      std::max(last_item, MPI_Aint{0}) > layout.bytes() - start - length) {
    refuse("the count and the datatype reach beyond the array section");
    return unchanged;
  }
  if (start + length > extent || layout.run_bytes() % extent != 0)
    return {stage(layout, access), count, datatype};
  return {layout.first_element(), 1, datatypes_.emplace_back(layout.datatype_for(count, datatype, extent))};
}

void* Sections::contiguous(const ArrayDescriptor* array, Access access) {
  const ArrayLayout layout(*array);
  return layout.is_contiguous() ? first_element(array) : stage(layout, access);
}

void* Sections::stage(const ArrayLayout& layout, Access access) {
  if (completion_ == Completion::unknown) {
    refuse("this call cannot use an array section with such gaps. Give it a contiguous array");
    return nullptr;
  }
  StagedSection section{layout, access == Access::write,
                        std::vector<std::byte>(static_cast<std::size_t>(layout.bytes()))};
  layout.gather(section.copy.data());
  if (section.is_written && completion_ == Completion::request) section.original = section.copy;
  return staged_.emplace_back(std::move(section)).copy.data();
}

// An error handler gets only a code, so the reason is printed here.
void Sections::refuse(const char* reason) {
  std::fprintf(stderr, "%s: %s.\n", call_, reason);
  refusal_ = MPI_ERR_BUFFER;
}

void Sections::finish(MPI_Request request) {
  if (staged_.empty()) return;
  if (completion_ == Completion::on_return) {
    for (const StagedSection& section : staged_) {
      if (section.is_written) section.layout.scatter(section.copy.data());
    }
  } else if (request != MPI_REQUEST_NULL) {
    attach_staged(request, std::move(staged_), completion_ == Completion::persistent_request);
  }
}

}  // namespace berth::runtime::fortran
