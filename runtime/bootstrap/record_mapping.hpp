#pragma once

#include <cstddef>

#include "base/rank_record.hpp"
#include "runtime/support/descriptor.hpp"

namespace berth::runtime {

// Maps this rank's record from the launcher's file. Another launcher than berth's gives no such file, and
// then the record is private memory that nobody reads.
class RecordMapping {
 public:
  RecordMapping(Descriptor records, std::size_t index);
  RecordMapping(const RecordMapping&) = delete;
  RecordMapping& operator=(const RecordMapping&) = delete;
  ~RecordMapping();

  RankRecord& record() const { return *record_; }

 private:
  // The rank holds a lock on its record. From that the launcher learns the rank's process id, even behind a
  // wrapper or in another PID namespace. Closing the file would release the lock.
  Descriptor locked_file_;
  RankRecord* record_;
  void* mapping_ = nullptr;
  std::size_t mapped_ = 0;
};

}  // namespace berth::runtime
