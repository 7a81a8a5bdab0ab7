#pragma once

// A published name is a file in ~/.berth-names, so it reaches the user's jobs on every machine that shares
// the home directory. A name from inside a batch job is that job's own, since the tasks of an array all use
// the same names.
namespace berth::runtime::mpi {

void unpublish_all_names();

}  // namespace berth::runtime::mpi
