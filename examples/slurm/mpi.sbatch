#!/bin/bash
# sbatch mpi.sbatch --score 'scores-*.npy' --label 'labels-*.npy'
# For GPUs, add --gres=gpu:2. Each rank takes one of its node's.
# Submitted again, it makes the report from all.sweep, unless the input or the options have changed.
#SBATCH --job-name=scoresweep-mpi
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --mem=1G
set -euo pipefail

srun --mpi=pmix --kill-on-bad-exit scoresweep binary "$@" --mpi --save all.sweep --reuse -o report.json
