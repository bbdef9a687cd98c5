#!/usr/bin/env bash
# Builds the fuzzers with clang, under ASan and UBSan, and runs them: fuzz/run.sh [SECONDS [NAME...]].
# The names are csv, jsonl, npy, safetensors, images, values, conditions and summary.
# What they find, and their corpora, stay in build-fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-120}
names=("${@:2}")
((${#names[@]})) || names=(csv jsonl npy safetensors images values conditions summary)

cmake -S . -B build-fuzz -G Ninja "-DCMAKE_CXX_COMPILER=${FUZZ_CXX:-clang++-19}" "-DCMAKE_PREFIX_PATH=${FUZZ_PREFIX:-$PWD/.deps}" \
  -DCMAKE_BUILD_TYPE=Debug '-DCMAKE_CXX_FLAGS_DEBUG=-O1 -gline-tables-only -fsanitize=fuzzer-no-link' \
  -DSCORESWEEP_SANITIZE=ON -DSCORESWEEP_FUZZ=ON -DSCORESWEEP_CUDA=OFF -DSCORESWEEP_MPI=OFF >/dev/null
for name in "${names[@]}"; do
  program=fuzz_table
  [[ ! -f fuzz/$name.cpp ]] || program=fuzz_$name
  cmake --build build-fuzz --target "$program" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
  python3 fuzz/seeds.py "$name" "build-fuzz/corpus/$name"
  "build-fuzz/fuzz/$program" "build-fuzz/corpus/$name" "-max_total_time=$seconds" -timeout=20 -malloc_limit_mb=512 \
    "-artifact_prefix=build-fuzz/$name-" -verbosity=0 -print_final_stats=1
done
