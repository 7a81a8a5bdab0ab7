#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <filesystem>
#include <string_view>
#include <vector>

namespace berth {

using Paths = std::vector<std::filesystem::path>;

struct Owner {
  uid_t user = ::geteuid();
  gid_t group = ::getegid();

  bool operator==(const Owner&) const = default;
};

// With that user's own group. Throws if there is none.
Owner owner_named(const std::string& user);

// BERTH_SCRATCH, a list with colons. Otherwise TMPDIR, or /tmp.
Paths scratch_roots();

// A name that nobody can guess, under the first root that is writable and has room. `keeper` is the path of
// whatever records it, and `label` is for people.
std::filesystem::path name_tempdir(const Paths& roots, const std::filesystem::path& ledger_file,
                                   std::string_view label);
// Those under the roots that were named for this keeper.
Paths tempdirs_of(const Paths& roots, const std::filesystem::path& ledger_file);

// Only its owner can enter it. Safe to repeat.
void make_tempdir(const std::filesystem::path& path, Owner owner);

// Removes the directory and whatever a job left in it, however deep or unreadable. It follows no symbolic
// link, enters no mount, and has only the rights of the directory's owner inside it. A directory that is gone
// already is no fault.
void remove_tempdir(const std::filesystem::path& path);

}  // namespace berth
