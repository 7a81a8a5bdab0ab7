#include "base/users.hpp"

#include <fmt/format.h>
#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include <algorithm>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace berth {

std::vector<gid_t> groups_of(const UserAccount& account) {
  std::vector<gid_t> groups;
  // A call that fails gives the number of groups that it needs room for.
  for (int count = 32;;) {
    groups.resize(static_cast<std::size_t>(count));
    if (::getgrouplist(account.name.c_str(), account.group, groups.data(), &count) < 0) continue;
    groups.resize(static_cast<std::size_t>(count));
    return groups;
  }
}

UserAccount account_named(const std::string& name) {
  const passwd* const entry = ::getpwnam(name.c_str());
  if (entry == nullptr) throw Error(fmt::format("there is no user {}.", quote(name)));
  return {entry->pw_name, entry->pw_uid, entry->pw_gid};
}

UserAccount account_of(uid_t user) {
  const passwd* const entry = ::getpwuid(user);
  if (entry == nullptr) throw Error(fmt::format("the user id {} has no account on this machine.", user));
  return {entry->pw_name, entry->pw_uid, entry->pw_gid};
}

gid_t member_group(const UserAccount& account, const std::string& name) {
  if (name.empty() || name == group_name(account.group)) return account.group;
  const std::vector<gid_t> groups = groups_of(account);
  const group* const entry = ::getgrnam(name.c_str());
  if (entry != nullptr && std::ranges::count(groups, entry->gr_gid) > 0) return entry->gr_gid;
  throw Error(fmt::format("{} is not in the group {}.", account.name, quote(name)),
              fmt::format("`groups {}` lists the choices.", account.name));
}

void take_groups(const UserAccount& account, gid_t group) {
  if (::initgroups(account.name.c_str(), account.group) != 0 || ::setresgid(group, group, group) != 0)
    throw_errno("take the groups of " + account.name);
}

void become(const UserAccount& account) {
  take_groups(account, account.group);
  if (::setresuid(account.user, account.user, account.user) != 0) throw_errno("become " + account.name);
}

ScopedFsIds::ScopedFsIds(uid_t user, gid_t group)
    : own_group_(static_cast<gid_t>(::setfsgid(group))), own_user_(static_cast<uid_t>(::setfsuid(user))) {}

ScopedFsIds::~ScopedFsIds() {
  ::setfsuid(own_user_);
  ::setfsgid(own_group_);
}

}  // namespace berth
