#!/usr/bin/env bash
# Completion for berth's commands, from their --help. `berth shellenv` has an interactive bash read this.

_berth_words() { "$@" --help 2>/dev/null | sed -nE '/^Example:/q; s/^  (-[^ ,[]+), (-[^ []+).*/\1 \2/p; t; s/^  ([^ []+).*/\1/p'; }

_berth_complete() {
  local command=("$1") words word
  words=$(_berth_words "${command[@]}")
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word != -* && $'\n'$words$'\n' == *$'\n'"$word"$'\n'* ]] || break
    command+=("$word")
    words=$(_berth_words "${command[@]}")
  done
  if [[ $2 != -* ]]; then
    case ${command[*]##*/} in
      qalter | qdel | qhold | qorder | qrerun | qrls | qrun | qsig | qstat | canceljob | checkjob | showstart | \
        'berth wait' | 'berth why')
        words=$(qstat 2>/dev/null | awk 'NR > 2 && $1 ~ /^[][0-9A-Za-z._-]+$/ { print $1 }')
        ;;
      *) words=$(grep -v '^-' <<<"$words") ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}

complete -o default -F _berth_complete berth bsub canceljob checkjob mpiexec mpirun mpirun.lsf msub oshrun pbsdsh pbsnodes \
  qalter qdel qhold qmove qorder qrerun qrls qrun qselect qsig qstat qsub releaseres setres showq showres showstart
