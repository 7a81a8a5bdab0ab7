#include "cli/common/job_actions.hpp"

#include <unistd.h>

#include <algorithm>

#include "queue/pbs_error.hpp"

namespace berth::cli {

int for_each_operand(std::string_view program, const Arguments& operands,
                     const std::function<void(const std::string&)>& act) {
  int status = 0;
  for (const std::string& operand : operands) {
    try {
      act(operand);
    } catch (const PbsError& refusal) {
      report(program, refusal.what());
      status = refusal.exit_status();
    }
  }
  return status;
}

Arguments cancel_all(JobControlEngine& engine, Seconds grace) {
  std::vector<Job> jobs = engine.jobs({});
  std::erase_if(jobs, [](const Job& job) {
    return job.ended || (::geteuid() != 0 && job.owner != passwd_entry().name);
  });
  // The youngest that wait go first, so that no job's end lets another start.
  std::ranges::reverse(jobs);
  std::stable_partition(jobs.begin(), jobs.end(), [](const Job& job) { return !job.started; });
  Arguments ids;
  for (const Job& job : jobs) {
    ids.push_back(job.id);
    try {
      engine.cancel({job.id}, grace);
    } catch (const PbsError& refusal) {
      // It may have ended meanwhile.
      if (refusal.code != PbsCode::wrong_state) throw;
    }
  }
  return ids;
}

}  // namespace berth::cli
