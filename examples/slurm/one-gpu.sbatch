#!/bin/bash
# sbatch one-gpu.sbatch --score 'scores-*.npy' --label 'labels-*.npy'
#SBATCH --job-name=scoresweep
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=2
#SBATCH --mem=1G
set -euo pipefail

srun scoresweep binary "$@" --backend cuda -o report.json
