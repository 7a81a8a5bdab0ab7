#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <filesystem>
#include <string_view>
#include <vector>

// tempdirs/ makes and removes a job's temporary files. A tempdir, or scratch directory, is the private
// directory that a job gets as its TMPDIR on one node. shared_memory.hpp removes what MPI libraries
// leave in /dev/shm.
//
// nodeagent/agent.cpp takes one tempdir along this path:
//  1. name_tempdir() chooses a path under one of the scratch_roots(), and the agent records it in its ledger.
//  2. make_tempdir() creates the directory, and gives it to the job's user.
//  3. remove_tempdir() removes it when the job's grant is released.
//  4. If the ledger has lost it, tempdirs_of() still finds it, by a hash of the ledger's path in its name.
//
// These always hold, although root may be the caller and the job controls the directory's contents:
//  - Nobody can guess a tempdir's name, and only its owner can enter it.
//  - Removal touches nothing outside the directory.
namespace berth {

using Paths = std::vector<std::filesystem::path>;

struct Owner {
  uid_t user = ::geteuid();
  gid_t group = ::getegid();

  bool operator==(const Owner&) const = default;
};

// Gives the user with their primary group. Throws if there is no such user.
Owner owner_named(const std::string& user);

// The directories that may hold tempdirs: those in BERTH_SCRATCH, separated by colons, or else
// TMPDIR or /tmp.
Paths scratch_roots();

// Chooses a random name under the first root that is writable and has room, but creates nothing.
// `ledger_file` is the ledger that will record it. `label`, such as the job's id, is in the name for
// people to read.
std::filesystem::path name_tempdir(const Paths& roots, const std::filesystem::path& ledger_file,
                                   std::string_view label);
// Lists the tempdirs under the roots that were named for this ledger.
Paths tempdirs_of(const Paths& roots, const std::filesystem::path& ledger_file);

// Creates the directory with mode 0700, and gives it to the owner. It is safe to repeat.
void make_tempdir(const std::filesystem::path& path, Owner owner);

// Removes the directory and whatever a job left in it, however deep or unreadable. It follows no symbolic
// link, enters no mount, and has only the rights of the directory's owner inside it. A directory that is gone
// already is no fault.
void remove_tempdir(const std::filesystem::path& path);

}  // namespace berth
