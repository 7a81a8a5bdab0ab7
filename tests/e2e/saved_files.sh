#!/usr/bin/env bash
# Each kind of file, as people save it, gives the clean file's result or a message with its name and line.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

crlf() { sed 's/$/\r/'; }
byte_order_mark() { printf '\xEF\xBB\xBF' && cat; }
notepad() { byte_order_mark | crlf | head -c -2; }
tabs() { tr ' ' '\t'; }
blank_lines() { sed 's/$/ \n\n \t/'; }
no_final_newline() { head -c -1; }
accents() { sed "1a $comment Réservé à Zoë"; }
latin1_accents() { accents | iconv -f utf8 -t latin1; }
# shellcheck disable=SC2317 # It is called by name.
upper_case() { tr '[:lower:]' '[:upper:]'; }
lower_case() { tr '[:upper:]' '[:lower:]'; }
no_break_space() { sed 's/ /\xC2\xA0/g'; }
utf16() { iconv -f utf8 -t utf16; }

tried=0
# check FILE COMMENT_MARK EXPECTED COMMAND...: the clean file is on standard input.
check() {
  local variant clean result
  comment=$2
  cat >clean
  cp clean "$1"
  clean=$("${@:4}" 2>&1)
  holds "$clean" "$3"
  for variant in crlf byte_order_mark notepad tabs blank_lines no_final_newline accents latin1_accents; do
    $variant <clean >"$1"
    result=$("${@:4}" 2>&1) || true
    [[ $result == "$clean" ]] || fail "$1 with $variant gives [$result], not [$clean]"
    ((++tried))
  done
  for variant in upper_case lower_case no_break_space utf16; do
    $variant <clean >"$1"
    result=$("${@:4}" 2>&1) || true
    [[ ${result,,} == "${clean,,}" || $result =~ $1:[0-9]+ ]] || fail "$1 with $variant gives [$result], not [$clean]"
    ((++tried))
  done
  cp clean "$1"
}

check nodes '#' 'n2  4 slots' berth place -l nodes=2:ppn=4:big --nodes nodes --policy exactnode <<'END'
n1 np=8 big
n2 np=4 big
n3 np=8
END
check maui.cfg '#' 'EXACTNODE gives' berth place -l nodes=2:ppn=2 --nodes nodes --config maui.cfg <<'END'
JOBNODEMATCHPOLICY EXACTNODE
NODEALLOCATIONPOLICY FIRSTAVAILABLE
END

mkdir lsf
printf 'Begin Resource\nRESOURCENAME TYPE INTERVAL INCREASING DESCRIPTION\nlammpi Boolean () () (LAM)\nEnd Resource\n' >shared
printf 'Begin Host\nHOSTNAME model type server RESOURCES\nn1 ! ! 1 (lammpi)\nEnd Host\n' >cluster
cp shared lsf/lsf.shared
cp cluster lsf/lsf.cluster.site
by_lsf=(berth place -l 'nodes=1,mpi=auto' --nodes nodes --lsf lsf)
check lsf/lsf.conf '#' 'type is lammpi' "${by_lsf[@]}" <<<'LSB_DEFAULT_PJLTYPE="rms lammpi"'
check lsf/lsf.shared '#' 'type is lammpi' "${by_lsf[@]}" <shared
check lsf/lsf.cluster.site '#' 'type is lammpi' "${by_lsf[@]}" <cluster

check job.jdl // nodes=3:ppn=8 berth jdl job.jdl <<'END'
JobType = "MPICH";
CERequirements = "nodes == 3 && ppn == 8";
END
check trace.swf ';' '"jobs":2' berth simulate trace.swf --nodes nodes --json <<'END'
; UnixStartTime: 749458803
1 0 -1 100 8 -1 -1 8 200 -1 1 1 1 -1 -1 -1 -1 -1
2 5 -1 100 16 -1 -1 16 200 -1 1 1 1 -1 -1 -1 -1 -1
END
check hosts '#' 'b: rank 2' mpirun -explain -m hosts true <<'END'
a: 2
b
END
export PSC_MPIRUN_DEFAULTS_PATH=mpirun.defaults
check mpirun.defaults '#' 'ranks 0-2' mpirun -explain true <<'END'
-np 3
-t 30
END
unset PSC_MPIRUN_DEFAULTS_PATH

up_with 'n1 np=4'
run_script() {
  local job
  job=$(qsub -j oe -S /bin/sh job.sh) && field "$job" resources && berth wait "$job" && cat "$(field "$job" output_path)"
}
# In other letters, the command is another command.
upper_case() { sed -E '/^#PBS/s/ [^-].*/\U&/'; }
check job.sh '#' $'nodes=1:ppn=2,walltime=00:01:00\nran' run_script <<'END'
#PBS -l nodes=1:ppn=2
#PBS -l walltime=60
echo ran
END
echo "$tried variants"
