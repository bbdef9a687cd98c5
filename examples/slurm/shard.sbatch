#!/bin/bash
# One task of the job array that array.sh submits.
#SBATCH --job-name=scoresweep-shard
#SBATCH --mem=1G
set -euo pipefail

scoresweep binary "$@" --shard slurm --save "shards-$SLURM_ARRAY_JOB_ID/$SLURM_ARRAY_TASK_ID.sweep"
