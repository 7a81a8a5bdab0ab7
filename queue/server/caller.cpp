#include "queue/server/caller.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/pbs_error.hpp"

namespace berth::embedded {
namespace {

constexpr std::size_t longest_word = 256;
constexpr std::size_t longest_path = 4096;
constexpr std::size_t longest_list = 65536;

// Other users' commands print these texts, and each member of an array has a copy of them.
void check_text(std::string_view what, std::string_view text, std::size_t longest) {
  if (text.size() > longest)
    throw Error(fmt::format("{} is longer than the shared queue's limit of {} bytes.", what, longest));
  if (printable(text) != text)
    throw Error(fmt::format("{} has a control character: {}.", what, quote(text)), "Leave it out.");
}

void check_letters(std::string_view what, std::string_view letters, std::string_view known) {
  if (letters.size() > known.size() || letters.find_first_not_of(known) != std::string_view::npos)
    throw Error(fmt::format("{} are {}.", what, quote(letters)), fmt::format("Use some of \"{}\".", known));
}

std::string managers_holds(const Job& job) {
  std::string holds = job.holds;
  std::erase(holds, 'u');
  std::ranges::sort(holds);
  return holds;
}

}  // namespace

Caller::Caller(UserAccount account, const std::vector<std::string>& administrators)
    : account_(std::move(account)),
      is_manager_(account_->user == 0 || std::ranges::count(administrators, account_->name) > 0) {}

void Caller::require_manager(std::string_view action) const {
  if (is_manager_) return;
  throw PbsError(PbsCode::unauthorized,
                 fmt::format("Unauthorized Request: only the queue's managers may {}.", action),
                 "Those are root, and the users in maui.cfg's ADMIN1.");
}

void Caller::check_may_change(const Job& job) const {
  if (!owns(job)) require_manager(fmt::format("change {}, which is {}'s job", job.id, job.owner));
}

void Caller::check_holds(std::string_view holds) const {
  if (!account_) return;
  check_letters("the holds", holds, "uos");
  if (holds.find_first_not_of('u') != std::string_view::npos)
    require_manager("set or release an operator's or a system hold");
}

// The grace is the time between qdel's SIGTERM and its SIGKILL. The walltime does not apply during that time,
// so a long grace would let a job outrun its walltime.
void Caller::check_grace(Seconds grace) const {
  constexpr Seconds longest_grace{60};
  if (grace > longest_grace || grace < Seconds{})
    require_manager(fmt::format("give a job more than {} seconds to end", longest_grace.count()));
}

void Caller::check_array_size(std::size_t members) const {
  if (account_ && members > most_waiting_jobs_of_user)
    throw Error(
        fmt::format("an array on the shared queue has at most {} members.", most_waiting_jobs_of_user),
        "Give each member several tasks.");
}

void Caller::check_spec(const JobSpec& spec) const {
  if (!account_) return;
  // The starter refuses root's jobs, so that a flaw in the server cannot give anyone root. Refusing here too
  // tells the caller at once.
  if (account_->user == 0)
    throw Error("the shared queue runs no jobs of root's.", "Submit it as another user.");
  check_text("the array's range", spec.array, longest_list);
  check_text("the directory", spec.directory, longest_path);
  check_text("the shell", spec.shell, longest_path);
  check_text("the terminal", spec.terminal, longest_path);
  check_attributes(spec.attributes);
}

void Caller::check_attributes(const JobAttributes& attributes) const {
  if (!account_) return;
  check_text("the name", attributes.name.value_or(""), longest_word);
  check_text("the queue", attributes.queue.value_or(""), longest_word);
  check_text("the account", attributes.account.value_or(""), longest_word);
  check_text("the project", attributes.project.value_or(""), longest_word);
  check_text("the group", attributes.group.value_or(""), longest_word);
  check_text("the list of mail addresses", attributes.mail_users.value_or(""), longest_word);
  check_text("the output path", attributes.output_path.value_or(""), longest_path);
  check_text("the error path", attributes.error_path.value_or(""), longest_path);
  check_text("the list of dependencies", attributes.depend.value_or(""), longest_list);
  if (fmt::to_string(fmt::join(attributes.resource_lists, ",")).size() > longest_path)
    throw Error(
        fmt::format("the resource list is longer than the shared queue's limit of {} bytes.", longest_path));
  check_letters("the holds", attributes.holds.value_or(""), "uos");
  check_letters("the mail points", attributes.mail_points.value_or(""), "abef");
  constexpr Time year_10000{Seconds(253'402'300'800)};
  if (const Time start = attributes.not_before.value_or(Time{}); start < Time{} || start >= year_10000)
    throw Error("the start time is not between the years 1970 and 9999.");
  if (attributes.slot_limit.value_or(0) < 0) throw Error("the slot limit is negative.");
}

void Caller::check_change(const Job& before, const Job& after) const {
  if (!account_) return;
  // These come from the job's variables too.
  check_text("the output path", after.output_path, longest_path);
  check_text("the error path", after.error_path, longest_path);
  check_text("the working directory", after.directory, longest_path);
  if (after.group != before.group) member_group(account_named(after.owner), after.group);
  if (after.user_priority > before.user_priority) require_manager("raise a job's priority");
  if (managers_holds(after) != managers_holds(before)) check_holds("os");
  if (!before.started || after.resources == before.resources) return;
  // The scheduler has planned other users' jobs by this job's end.
  const auto walltime = [](const Job& job) {
    return parse_resource_list(job.resources).walltime.value_or(Seconds::max());
  };
  if (walltime(after) > walltime(before)) require_manager("lengthen the walltime of a running job");
}

}  // namespace berth::embedded
