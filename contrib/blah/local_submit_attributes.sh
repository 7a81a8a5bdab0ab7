#!/bin/sh
# BLAH sources this, as pbs_local_submit_attributes.sh or slurm_local_submit_attributes.sh, after turning a job's
# CERequirements into assignments. A remote user chooses their names and values, even PATH's. So this runs only
# builtins, and lets through only names and digits, in a marker line that `berth jdl filter` later replaces.
set | {
  terms=
  while IFS='=' read -r name value; do
    case $name in
      *[!A-Za-z0-9_]*) continue ;;
      [Nn][Oo][Dd][Ee][Ss] | [Pp][Pp][Nn] | [Gg][Ll][Uu][Ee]* | *?_Min | *?_Max | blah_opt_mpinodes) ;;
      *) continue ;;
    esac
    # The shell's own quotes, and then those of a string.
    value=${value#\'} && value=${value%\'} && value=${value#\"} && value=${value%\"}
    case $value in '' | *[!0123456789]*) value=other ;; esac
    terms=${terms:+$terms+}$name:$value
  done
  if [ -n "$terms" ]; then
    printf '%s=%s\n' '#PBS -l berth_cerequirements' "$terms" '#SBATCH --berth-cerequirements' "$terms"
  fi
}
