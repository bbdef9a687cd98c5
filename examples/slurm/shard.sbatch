#!/bin/bash
# One task of the job array that array.sh submits. Any of them can be submitted again alone:
# sbatch --array=5,17 shard.sbatch SHARDS --score 'scores-*.npy' --label 'labels-*.npy'
#SBATCH --job-name=scoresweep-shard
#SBATCH --mem=1G
#SBATCH --requeue
set -euo pipefail
shards=$1
shift

scoresweep binary "$@" --shard "slurm/$shards" --save "shards-of-$shards/$SLURM_ARRAY_TASK_ID.sweep" --reuse
