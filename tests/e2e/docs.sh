#!/usr/bin/env bash
# Runs the commands that the manual shows, and follows its links. Those that install berth or set up a cluster are
# run by docs_as_root.sh, package.sh, openpbs.sh, shared_queue.sh, slurm.sh and torque.sh.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/guides.sh
source "$source_dir/tests/support/guides.sh"

ln -s "$source_dir/contrib" "$build" .
[[ -e build ]] || ln -s "$build" build
mkdir lsf mesh
echo 'n[1-4] np=8 lammpi' >nodes
echo 'JOBNODEMATCHPOLICY EXACTNODE' >maui.cfg
echo 'LSB_DEFAULT_PJLTYPE=lammpi' >lsf/lsf.conf
printf 'Begin Host\nHOSTNAME RESOURCES\nn1 (lammpi)\nEnd Host\n' >lsf/lsf.cluster.site
printf 'Begin Resource\nRESOURCENAME TYPE\nlammpi Boolean\nEnd Resource\n' >lsf/lsf.shared
echo '1 0 -1 100 8 -1 -1 8 200 -1 1 1 1 -1 -1 -1 -1 -1' >trace.swf
touch mesh/a.dat
printf 'use mpi_f08\ncall MPI_Init\ncall MPI_Finalize\nend\n' >solver.f90
for script in job.sh sweep.sh collect.sh; do printf '#!/bin/sh\ntrue\n' >$script && chmod +x $script; done
mpicc contrib/examples/ring.c -o program
for copy in master worker flow; do cp program $copy; done
blocks "$source_dir/docs/jdl.md" '' >flow.jdl
export HWLOC_SYNTHETIC='core:8 pu:1'

ran=0
for page in "$source_dir/README.md" "$source_dir"/docs/*.md; do
  # As root, a setup would change this machine.
  [[ $page != */install.md && $(blocks "$page" sh) != *'berth setup'* ]] || continue
  # The page's own user, paths and dates become the test's.
  { blocks "$page" sh && blocks "$page" console | sed -n 's/^\$ //p'; } |
    sed -E "/^(contrib\/quickstart|tests\/run) /d; s|/etc/lsf|lsf|; s/--user ann/--user $(id -un)/; s|8:00_12/31|+1:00:00|" >commands
  [[ -s commands ]] || continue
  ((ran += $(wc -l <commands)))
  echo "$page"
  rm -rf "$BERTH_HOME"
  if [[ $page != */README.md ]]; then
    berth up --nodes nodes >/dev/null
    qsub -z -h job.sh && qsub -z -h job.sh && qsub -z -h job.sh
  fi
  if [[ $page == */mpirun.md ]]; then
    # It names hosts, so it runs in a job that has them.
    berth wait "$(qsub -d . -j oe -o mpirun.out -l nodes=n1:ppn=8+n2:ppn=8 -S /bin/bash <<<"set -e; $(<commands)")" ||
      fail "$(<mpirun.out)"
  else
    bash -e commands >shown
    if [[ $page == */placement.md ]]; then same "$(<shown)" "$(blocks "$page" console | sed 1d)"; fi
  fi
  berth down --cancel 2>/dev/null
done
((ran > 30)) || fail "only $ran commands were found"

# A guide starts with nothing.
for page in "$source_dir"/docs/guides/*.md; do
  [[ $(blocks "$page" sh) != *sudo* ]] || continue
  echo "$page"
  rm -rf "$BERTH_HOME"
  bash -e <(blocks "$page" sh) >shown
  shows_its_text "$page" "$(<shown)"
done

anchors() { sed -nE 's/^#+ //p' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -cd '[:alnum:]_\n-'; }
for page in "$source_dir"/{README,CHANGELOG,CONTRIBUTING}.md "$source_dir"/docs/{,guides/}*.md; do
  while IFS='#' read -r file anchor; do
    target=$(dirname "$page")/${file:-$(basename "$page")}
    [[ -e $target ]] || fail "$page links to $file"
    [[ -z $anchor || $(anchors "$target" | grep -cx -- "$anchor") == 1 ]] || fail "$page links to $file#$anchor"
  done < <(grep -oP '\]\(\K(?!https?:)[^) ]+(?=\))' "$page")
done

# The pages for developers name files by their paths from the top folder.
named=0
# shellcheck disable=SC2016 # The backquotes are Markdown's.
while read -r path; do
  [[ -e $source_dir/$path ]] || fail "the pages for developers name $path"
  ((++named))
done < <(grep -ohP '`\K(?!build)[\w.]+/[\w./-]*(?=`)' "$source_dir"/{CONTRIBUTING,docs/architecture}.md)
((named > 50)) || fail "only $named paths were found"
