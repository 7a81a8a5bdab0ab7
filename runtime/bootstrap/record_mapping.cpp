#include "runtime/bootstrap/record_mapping.hpp"

#include <sys/mman.h>

namespace berth {
namespace {
Record unwatched;
}  // namespace

Watch::Watch(Descriptor records, std::size_t index) : record_(&unwatched) {
  if (!records) return;
  const std::size_t size = (index + 1) * sizeof(Record);
  void* const memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, records.get(), 0);
  if (memory == MAP_FAILED) return;
  mapping_ = memory;
  mapped_ = size;
  record_ = static_cast<Record*>(memory) + index;
  record_->attached = 1;
}

Watch::~Watch() {
  record_->attached = 0;
  if (mapping_ != nullptr) ::munmap(mapping_, mapped_);
}

}  // namespace berth
