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
