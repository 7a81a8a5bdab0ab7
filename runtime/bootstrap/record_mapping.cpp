#include "runtime/bootstrap/record_mapping.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <utility>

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
  struct flock lock {};
  lock.l_type = F_WRLCK;
  lock.l_start = static_cast<off_t>(index * sizeof(RankRecord));
  lock.l_len = sizeof(RankRecord);
  ::fcntl(records.get(), F_SETLK, &lock);
  locked_file_ = std::move(records);
}

RecordMapping::~RecordMapping() {
  record_->attached = 0;
  if (mapping_ != nullptr) ::munmap(mapping_, mapped_);
}

}  // namespace berth::runtime
