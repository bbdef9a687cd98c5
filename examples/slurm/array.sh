#!/bin/bash
# array.sh SHARDS --score 'scores-*.npy' --label 'labels-*.npy'
# Submits a job array, and a merge that runs when all of it has succeeded. If any of it fails, run the same command
# again: only the shards that are missing, damaged or out of date are read.
set -euo pipefail
shards=$1

mkdir -p "shards-of-$shards"
job=$(sbatch --parsable --array="0-$((shards - 1))" "$(dirname "$0")/shard.sbatch" "$@")
sbatch --dependency="afterok:${job%%;*}" --kill-on-invalid-dep=yes --job-name=scoresweep-merge --mem=1G \
  --wrap "scoresweep merge shards-of-$shards -o report.json"
