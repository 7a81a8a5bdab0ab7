#pragma once

#include "queue/job.hpp"

namespace berth::embedded {

// Updates the record of a whole array after one of its members has changed from `before` to `after`. The
// array is running while any member runs, and complete when every member has ended.
void count_member_change(Job& array, const Job& before, const Job& after);

}  // namespace berth::embedded
