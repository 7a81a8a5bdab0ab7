#pragma once

#include <fmt/format.h>

#include "base/error.hpp"

namespace berth {

// Torque's error numbers. Its commands exit with them, of which the shell sees the low byte.
enum class PbsCode {
  // This one is berth's own. It is for a job that could never run.
  impossible = 1,
  unknown_job = 15001,
  unauthorized = 15007,
  unknown_signal = 15015,
  job_is_running = 15017,
  wrong_state = 15018,
  unknown_queue = 15020,
  queue_disabled = 15023,
  no_room = 15046,
  bad_dependency = 15056,
  unknown_node = 15064,
  // This one is PBS Pro's.
  job_has_finished = 15139,
};

class PbsError : public Error {
 public:
  PbsError(PbsCode its_code, std::string_view cause, std::string_view remedy = {})
      : Error(cause, remedy), code(its_code) {}

  int exit_status() const { return static_cast<int>(code) % 256; }

  PbsCode code;
};

// Torque's refusal of a request that a job's state rules out. `state` completes "the job is", as in
// "complete".
inline PbsError invalid_for_state(std::string_view job, std::string_view state) {
  return {PbsCode::wrong_state, fmt::format("Request invalid for state of job: {} is {}", job, state)};
}

}  // namespace berth
