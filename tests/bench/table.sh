#!/usr/bin/env bash
# Sourced by a benchmark that has `work`, `rounds`, the array `peers`, and a function
# `measure MPI RANKS ARGUMENT...`. That prints a time, or "-" for a case that the MPI is not run in.
# shellcheck disable=SC2154

# start_table TITLE...: one for each peer.
start_table() {
  echo "| operation | ranks |$(printf ' %s |' "$@") berth | lead |"
  echo "|---|---|$(printf -- '---|%.0s' "$@")---|---|"
}

# row TITLE RANKS ARGUMENT...: the MPIs take turns, so that a change in the machine hits all alike.
row() {
  local mpi
  for ((round = 0; round < rounds; round++)); do
    for mpi in "${peers[@]}" berth; do measure "$mpi" "${@:2}" >>"$work/$mpi.times"; done
  done
  for mpi in "${peers[@]}" berth; do
    sort -g "$work/$mpi.times" | sed -n "$((rounds / 2 + 1))p"
    rm "$work/$mpi.times"
  done | xargs | awk -v title="$1" -v ranks="$2" '{
    for (column = 1; column <= NF; column++) {
      time = $column
      cells = cells " " (time == "-" ? time : sprintf(time < 100 ? "%.3g" : "%.0f", time)) " |"
      if (column < NF && time != "-" && (best == "" || time < best)) best = time
    }
    printf "| %s | %d |%s %.2f |\n", title, ranks, cells, best / $NF
  }'
}
