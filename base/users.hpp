#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

// The machine's users, and the ids under which this process acts.
namespace berth {

struct UserAccount {
  std::string name;
  uid_t user = 0;
  // The user's primary group.
  gid_t group = 0;
};

// These two throw if there is no such user.
UserAccount account_named(const std::string& name);
UserAccount account_of(uid_t user);

// The primary group is among them.
std::vector<gid_t> groups_of(const UserAccount& account);
// The id of the named group, or of the user's primary group if the name is empty. It throws unless the group
// database lists the user as a member.
gid_t member_group(const UserAccount& account, const std::string& name);

// Only root can call these two. The first takes the user's supplementary groups, with `group` as the main
// one.
void take_groups(const UserAccount& account, gid_t group);
// Gives up root for good.
void become(const UserAccount& account);

// While it lives, files are reached with this user's rights. Root may name any user, and others only their
// own real or effective one.
class ScopedFsIds {
 public:
  ScopedFsIds(uid_t user, gid_t group);
  ScopedFsIds(const ScopedFsIds&) = delete;
  ScopedFsIds& operator=(const ScopedFsIds&) = delete;
  ~ScopedFsIds();

 private:
  gid_t own_group_;
  uid_t own_user_;
};

}  // namespace berth
