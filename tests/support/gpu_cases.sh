#!/usr/bin/env bash
# Sourced on a cluster in which only n2 and n3 have GPUs, two each.
# shellcheck disable=SC2016 # The jobs expand them.

# Each rank sees its own node's GPU, which is not the one that another job has.
first=$(ann_holds 'echo $CUDA_VISIBLE_DEVICES' -l nodes=n2:gpus=1)
same "$(<"$HOME/$first.said")" 0
for mpi in berth mpich openmpi; do
  same "$mpi $(ann_runs "mpirun -mpi $mpi sh -c 'echo \$(hostname)=\$CUDA_VISIBLE_DEVICES'" -l nodes=2:gpus=1)" "$mpi n2=1 n3=0"
done
same "$(ann_runs 'hostname; echo $CUDA_VISIBLE_DEVICES | tr , "\n"' -l nodes=1:gpus=2)" '0 1 n3'
waiting=$(ann_submits 'echo ran' -l nodes=2:gpus=2)
same "$(ann_runs hostname -l host=n1)" n1
same "$(about "$waiting" state)" Q
finish_jobs "$first"
same "$(output_of "$waiting")" ran

# A job that asked for no GPU sees none where the manager counts them, even if it was submitted with a list.
show_gpus="sh -c 'echo \$(hostname):\${CUDA_VISIBLE_DEVICES-unset}:\${ROCR_VISIBLE_DEVICES-unset}'"
same "$(ann_runs "$show_gpus; mpirun $show_gpus; mpirun -mpi openmpi $show_gpus" -l nodes=n2+n3 -v CUDA_VISIBLE_DEVICES=1)" \
  'n2:: n2:: n2:: n3:: n3::'
same "$(ann_runs "mpirun $show_gpus" -l nodes=n1+n2)" 'n1:unset:unset n2::'
# The empty lists of such a job do not hide the GPUs of one that it submits with -V.
same "$(ann_runs 'echo $CUDA_VISIBLE_DEVICES ${ROCR_VISIBLE_DEVICES-0}' -l nodes=1:gpus=1 -v ROCR_VISIBLE_DEVICES=)" '0 0'
