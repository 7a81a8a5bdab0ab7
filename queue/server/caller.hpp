#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/users.hpp"
#include "queue/job.hpp"

// Who may do what on the shared queue, and the limits that keep one user from stalling the others.
namespace berth::embedded {

inline constexpr std::int64_t most_waiting_jobs_of_user = 10'000;
inline constexpr std::size_t most_connections_of_user = 128;
inline constexpr std::size_t longest_shared_request = mebibytes(4);

// The user whose request is being served. Each check throws a refusal that names the rule. The one user of a
// private queue passes them all.
class Caller {
 public:
  // The one user of a private queue.
  Caller() = default;
  // A user of the shared queue. The account must come from the socket, and never from a request. Root and the
  // `administrators`, from maui.cfg's ADMIN1, are managers.
  Caller(UserAccount account, const std::vector<std::string>& administrators);

  bool is_manager() const { return is_manager_; }
  // This is absent on a private queue.
  const std::optional<UserAccount>& account() const { return account_; }
  bool owns(const Job& job) const { return !account_ || job.owner == account_->name; }

  // `action` completes "only managers may".
  void require_manager(std::string_view action) const;
  void check_may_change(const Job& job) const;
  // For the letters that qhold sets, or that qrls releases.
  void check_holds(std::string_view holds) const;
  void check_grace(Seconds grace) const;
  void check_array_size(std::size_t members) const;

  // These two check a request's own fields, before the server does any work on them. berth's commands have
  // checked most of this, but a client need not be one of berth's commands.
  void check_spec(const JobSpec& spec) const;
  void check_attributes(const JobAttributes& attributes) const;
  // Checks what the attributes have made of a job. For a new job, `before` is the result of new_job().
  void check_change(const Job& before, const Job& after) const;

 private:
  std::optional<UserAccount> account_;
  bool is_manager_ = true;
};

}  // namespace berth::embedded
