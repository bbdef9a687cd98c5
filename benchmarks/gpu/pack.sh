#!/usr/bin/env bash
# Packs what run.py needs into one archive, for a GPU machine that cannot build: pack.sh ARCHIVE.tar.gz
# The build in build/ must have the tests and the benchmarks. The C library and the driver are the other machine's.
set -euo pipefail
archive=$(realpath -m "${1:?name the archive}")
cd "$(dirname "$0")/../.."
programs=(build/scoresweep build/tests/scoresweep_tests build/benchmarks/scoresweep_benchmarks)
rm -rf build/carried
mkdir build/carried
trap 'rm -r build/carried' EXIT
ldd "${programs[@]}" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|cuda)\.so/ { print $3 }' | sort -u |
  xargs cp --dereference --target-directory build/carried
tar --create --gzip --file "$archive" "${programs[@]}" build/carried benchmarks tests examples README.md
