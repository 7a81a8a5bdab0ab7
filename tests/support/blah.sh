#!/usr/bin/env bash
# Sourced after lib.sh. It writes job scripts in the order that BLAH's submit scripts do.
# shellcheck disable=SC2154 # lib.sh sets them.

# blah_script pbs|slurm ASSIGNMENTS OWN_LINES: the hook runs under /bin/sh, after the assignments, with no stderr.
blah_script() {
  local requirements
  requirements=$(mktemp)
  printf '#!/bin/sh\n%s\nsource %s\n' "$2" "$build/share/berth/blah/$1_local_submit_attributes.sh" >"$requirements"
  echo '#!/bin/bash'
  PATH=$build/share/berth/blah/dash:$PATH "${blah_shell-/bin/sh}" "$requirements" 2>/dev/null
  echo "$3"
}
