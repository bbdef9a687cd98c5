#!/usr/bin/env bash
# Builds and runs the tests. Those that need a GPU or MPI are skipped, by name, where there is none.
#
#   SCORESWEEP_PRESET=cpu|sanitize     another preset than release
#   SCORESWEEP_GPU_LAUNCHER=COMMAND    run the GPU tests through a simulator or compute-sanitizer
#
# Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")"
source scripts/dependencies.sh
preset=${SCORESWEEP_PRESET:-release}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

command -v python3 >/dev/null || apt_install python3
provide_dependencies test
cmake --preset "$preset" "${cmake_options[@]}" -DSCORESWEEP_TESTS=ON \
  "-DSCORESWEEP_GPU_LAUNCHER=${SCORESWEEP_GPU_LAUNCHER:-}" "$@"
cmake --build --preset "$preset" --parallel "$jobs"
ctest --preset "$preset" --parallel "$jobs"
