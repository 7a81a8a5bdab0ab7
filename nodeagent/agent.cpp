#include "nodeagent/agent.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "nodeagent/grant_environment.hpp"
#include "nodeagent/ledger.hpp"

namespace berth {
namespace fs = std::filesystem;
namespace {

// The time since boot. Leases expire by this clock, because setting the date does not move it.
Seconds uptime() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return Seconds(now.tv_sec);
}

void set_lease_limits(const ReserveOptions& options, Lease& lease) {
  if (options.holder) lease.holder = identify(*options.holder);
  if (options.holder && !is_alive(lease.holder))
    throw Error(fmt::format("there is no process {}.", *options.holder));
  if (options.lifetime) lease.expires = uptime() + *options.lifetime + Seconds(1);
}

bool has_lapsed(const Lease& lease) {
  return lease.ending || lease.holder.boot != this_boot() ||
         (lease.holder.pid != 0 && !is_alive(lease.holder)) ||
         (lease.expires != Seconds{} && lease.expires <= uptime());
}

// The ballast file only takes up disk space. On a full disk it is deleted, so that a release
// can still commit.
fs::path ballast_beside(const fs::path& ledger) { return ledger.parent_path() / "ballast"; }

void keep_ballast(const fs::path& path) {
  constexpr off_t size = 256 << 10;
  std::error_code absent;
  if (fs::file_size(path, absent) == size) return;
  errno = ::posix_fallocate(open_file(path, O_WRONLY | O_CREAT | O_NOFOLLOW).get(), 0, size);
  if (errno != 0) throw_errno("write " + path.string());
}

}  // namespace

std::string this_node() { return variable("BERTH_NODE").value_or(host_name()); }

Agent::Agent(const fs::path& home, std::string_view node)
    : ledger_file_(home / "nodes" / lower_case(node) / "ledger.db") {
  if (node.empty() || node.starts_with('.') || node.find('/') != std::string_view::npos) {
    throw Error(fmt::format("{} is not a node's name.", quote(node)));
  }
}

Ledger& Agent::ledger() const {
  if (!ledger_) {
    make_private_directory(ledger_file_.parent_path());
    ledger_ = std::make_shared<Ledger>(ledger_file_);
  }
  return *ledger_;
}

void Agent::despite_full_disk(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error&) {
    if (!fs::remove(ballast_beside(ledger_file_))) throw;
    work();
  }
}

std::variant<Grant, Refusal> Agent::record(std::string_view job, const Claim& claim, const Machine& machine,
                                           const ReserveOptions& options) const {
  Transaction transaction = ledger().lock();
  keep_ballast(ballast_beside(ledger_file_));
  const auto existing = ledger().find(job);
  Lease lease = existing ? ledger().leases().at(std::string(job))
                         : Lease{options.owner, file_time_now(), {.boot = this_boot()}};
  if (existing && (existing->claim != claim || lease.owner != options.owner)) {
    throw Error(fmt::format("job {} already holds another grant here, for {}.", quote(job),
                            counted(existing->claim.ranks.count, "rank")),
                "Release it first.");
  }
  set_lease_limits(options, lease);
  NodeUsage node_usage = ledger().node_usage(options.suspended_jobs);
  estimate_held_outside(node_usage, machine.units);
  auto answer = existing ? *existing : plan_grant(machine, node_usage, claim, options.allotted);
  auto* const grant = std::get_if<Grant>(&answer);
  if (grant == nullptr) return answer;
  if (!existing) {
    grant->tempdir = name_tempdir(options.roots, ledger_file_, job);
    ledger().record(job, *grant, node_usage);
  }
  ledger().save(job, lease);
  transaction.commit();
  return answer;
}

std::variant<Grant, Refusal> Agent::reserve(std::string_view job, const Claim& claim, const Machine& machine,
                                            const ReserveOptions& options) const {
  reap();
  auto answer = record(job, claim, machine, options);
  // The tempdir is made after the commit, so that there is never one that the ledger does not name.
  if (const auto* const grant = std::get_if<Grant>(&answer);
      grant != nullptr && !options.only_names_tempdir) {
    try {
      make_tempdir(grant->tempdir, options.owner);
    } catch (const Error&) {
      despite_full_disk([&] { ledger().erase(job, grant->tempdir); });
      throw;
    }
  }
  return answer;
}

std::optional<Grant> Agent::grant_of(std::string_view job) const {
  return has_ledger() ? ledger().find(job) : std::nullopt;
}

void Agent::release(std::string_view job, const ReleaseOptions& options) const {
  if (!has_ledger()) return;
  std::optional<Grant> grant;
  std::map<std::string, Lease, std::less<>> others;
  Lease lease;
  despite_full_disk([&] {
    Transaction transaction = ledger().lock();
    grant = ledger().find(job);
    if (!grant) return;
    others = ledger().leases();
    lease = others.extract(std::string(job)).mapped();
    if (options.only_if_lapsed && !has_lapsed(lease)) return grant.reset();
    lease.ending = true;
    ledger().save(job, lease);
    transaction.commit();
  });
  if (!grant) return;
  const auto forget = [&] { despite_full_disk([&] { ledger().erase(job, grant->tempdir); }); };
  if (options.leaves_files) return forget();

  LeftoverShmFiles leftovers;
  if (!options.processes_are_gone)
    end_tagged_processes(lease.owner.user, grant_tag(*grant),
                         std::bind_front(&LeftoverShmFiles::add_used_by, &leftovers));
  leftovers.add_made_between(lease.owner.user, lease.began, [&] {
    FileTime oldest = options.others_since();
    for (const auto& [name, other] : others)
      oldest = other.owner.user == lease.owner.user ? std::min(oldest, other.began) : oldest;
    return oldest;
  });
  leftovers.remove_unused(lease.owner.user);

  // The files go first, so that after a crash the ledger still names them.
  try {
    remove_tempdir(grant->tempdir);
  } catch (const std::exception&) {
    forget();
    throw;
  }
  forget();
}

std::vector<std::string> Agent::reap() const {
  std::vector<std::string> lapsed;
  despite_full_disk([&] {
    if (!has_ledger()) return;
    for (const auto& [job, lease] : ledger().leases()) {
      if (has_lapsed(lease)) lapsed.push_back(job);
    }
  });
  // Meanwhile another caller may have released a job and reserved it again, as when it is requeued.
  for (const std::string& job : lapsed)
    reporting_faults("job " + quote(job), [&] { release(job, {.only_if_lapsed = true}); });
  return lapsed;
}

Paths Agent::sweep(const Paths& roots) const {
  // The directories are listed before the ledger is read. A tempdir is recorded before it is made, so that of
  // a job which is just starting cannot be taken for an orphan.
  Paths orphans = tempdirs_of(roots, ledger_file_);
  for (const std::string& job : orphans.empty() ? std::vector<std::string>{} : jobs()) {
    const fs::path kept = grant_of(job).value_or(Grant{}).tempdir.filename();
    std::erase_if(orphans, [&](const fs::path& path) { return path.filename() == kept; });
  }
  for (const fs::path& orphan : orphans) reporting_faults("berth", [&] { remove_tempdir(orphan); });
  return orphans;
}

std::vector<std::string> Agent::jobs() const {
  return has_ledger() ? ledger().jobs() : std::vector<std::string>{};
}

NodeUsage Agent::node_usage(const std::vector<Unit>& units) const {
  NodeUsage node_usage;
  if (has_ledger()) {
    const Transaction snapshot = ledger().lock();
    node_usage = ledger().node_usage();
  }
  estimate_held_outside(node_usage, units);
  return node_usage;
}

}  // namespace berth
