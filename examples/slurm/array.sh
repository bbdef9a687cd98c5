#!/bin/bash
# array.sh SHARDS --score 'scores-*.npy' --label 'labels-*.npy'
# Submits a job array, and a merge that runs when all of it has succeeded.
set -euo pipefail
shards=$1
shift

job=$(sbatch --parsable --hold --array="0-$((shards - 1))" "$(dirname "$0")/shard.sbatch" "$@")
job=${job%%;*}
mkdir "shards-$job"
sbatch --dependency="afterok:$job" --job-name=scoresweep-merge --mem=1G --wrap "scoresweep merge shards-$job -o report.json"
scontrol release "$job"
