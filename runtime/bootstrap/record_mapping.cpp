#include "runtime/bootstrap/record_mapping.hpp"

#include <sys/mman.h>

namespace berth::runtime {
namespace {
RankRecord private_record;
}  // namespace

RecordMapping::RecordMapping(Descriptor records, std::size_t index) : record_(&private_record) {
  if (!records) return;
  const std::size_t size = (index + 1) * sizeof(RankRecord);
  void* const memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, records.get(), 0);
  if (memory == MAP_FAILED) return;
  mapping_ = memory;
  mapped_ = size;
  record_ = static_cast<RankRecord*>(memory) + index;
  record_->attached = 1;
}

RecordMapping::~RecordMapping() {
  record_->attached = 0;
  if (mapping_ != nullptr) ::munmap(mapping_, mapped_);
}

}  // namespace berth::runtime
