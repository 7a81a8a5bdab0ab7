#pragma once

#include <shmem.h>

#include <string>

// The calls that make teams. A split succeeds on all PEs of the parent, or fails on all with one message.
namespace berth::runtime::shmem {

// What a PE asks of a new team.
struct Split {
  int start = 0;
  int stride = 1;
  int size = 0;
  const shmem_team_config_t* config = nullptr;
  long mask = 0;
  shmem_team_t* made = nullptr;
};

int split_strided(shmem_team_t parent, const Split& split);
int split_2d(shmem_team_t parent, int width, Split row, Split column);

// Every member calls this. If any gives a fault, they all report one and return true.
bool report_any_fault(shmem_team_t team, const std::string& own_fault);

}  // namespace berth::runtime::shmem
