# shellcheck shell=bash
# Sourced by .ci/packages and .ci/platforms, from the project's root: what every install must do.
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# expect PATTERN COMMAND...
expect() {
  local output
  output=$("${@:2}")
  grep -q -- "$1" <<<"$output" || { echo "expected '$1' from ${*:2}, which said: $output" >&2 && return 1; }
}
# expect_failure PATTERN COMMAND...
expect_failure() {
  local output
  if output=$("${@:2}" 2>&1); then echo "expected ${*:2} to fail" >&2 && return 1; fi
  expect "$1" echo "$output"
}
# Fails if anything under a folder loads a library from the checkout or from the folders that it was built against.
require_self_contained() {
  local loaded
  loaded=$(find "$1" -type f \( -name scoresweep -o -name 'libscoresweep*.so' -o -name '_native*.so' \) -perm -u+x -exec ldd {} +)
  ! grep -e "not found" -e "=> $root/" -e "=> .*/\.deps/" -e "/pyarrow/" <<<"$loaded"
}

# The main job from a table of each kind, and the documents that go with the command.
check_command() {
  local prefix=$1 table
  for table in "$work/fraud.csv" "${@:2}"; do
    expect 'ROC AUC  *0.9522' "$prefix/bin/scoresweep" binary "$table" --score p_fraud --label is_fraud --at max-fpr=0.001
  done
  expect 'partial-auc MAX_FPR' env MANWIDTH=200 man --warnings -l "$prefix/share/man/man1/scoresweep.1"
  # shellcheck disable=SC2016 # the inner shell expands them
  local offer=(bash -c 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _scoresweep; echo "${COMPREPLY[*]}"'
    "$prefix/share/bash-completion/completions/scoresweep" "$prefix/bin/scoresweep")
  expect '^multiclass multilabel$' "${offer[@]}" mul
  expect '^--partial-auc$' "${offer[@]}" binary --part
  expect '^cpu cuda$' "${offer[@]}" binary --backend c
}

# Installs into a fresh environment, with nothing but what the package asks for, and runs the main job both ways.
# check_pip_install REQUIREMENT HAS_CUDA
check_pip_install() {
  local prefix=$work/environment has_cuda=$2
  rm -rf "$prefix"
  python -m venv "$prefix"
  "$prefix/bin/pip" install --quiet --disable-pip-version-check "$1"
  expect '^numpy scoresweep$' xargs < <("$prefix/bin/pip" freeze | sed 's/[= ].*//')
  require_self_contained "$prefix"
  (
    cd "$work" || exit
    check_command "$prefix" fraud.parquet
    PYTHONPATH=$root/tests/cli python -Bc 'from image_files import png
open("mask.png", "wb").write(png([[0, 255], [0, 0]]))'
    expect "^0.9522 0.9522 $has_cuda$" "$prefix/bin/python" -c '
import numpy, scoresweep
rows = numpy.genfromtxt("fraud.csv", delimiter=",", names=True)
labels, scores = rows["is_fraud"], rows["p_fraud"]
areas = scoresweep.binary(labels, scores).roc_auc, scoresweep.metrics.roc_auc_score(labels, scores)
assert scoresweep.binary("is_fraud", "p_fraud", data="fraud.parquet").roc_auc == areas[0]
assert scoresweep.binary("mask.png", "mask.png", negative=0).roc_auc == 1
print(*(round(area, 4) for area in areas), "no CUDA" not in str(scoresweep.devices()))'
  )
}

# The tables that those checks read. It needs pyarrow.
write_tables() {
  cp examples/fraud.csv "$work"
  python -c 'import sys, pyarrow.csv, pyarrow.parquet
pyarrow.parquet.write_table(pyarrow.csv.read_csv(sys.argv[1] + ".csv"), sys.argv[1] + ".parquet")' "$work/fraud"
}

# check_licences FOLDER: all is covered, each by its own package, and a library that is not covered is noticed.
check_licences() {
  scripts/check-licences.sh "$1"
  local name index
  index=$(find "$1" -path '*/third-party/index.txt')
  for name in boost cli11 eigen fmt nlohmann simdjson utf8proc xxhash; do
    expect "^${name}[a-z_]* .*$name" cat "$index"
  done
  touch "$1/libstray.so.1"
  expect_failure '^libstray.so.1 has no notice' scripts/check-licences.sh "$1"
  rm "$1/libstray.so.1"
}

# check_without_toolkit BUILD PREFIX: with the toolkit's runtime hidden, the build's program cannot start, and the
# installed one can.
check_without_toolkit() {
  local runtime
  runtime=$(ldd "$1/scoresweep" | awk '$1 ~ /^libcudart/ { print $3 }')
  # shellcheck disable=SC2016 # the inner shell expands them
  local hidden=(unshare --map-root-user --mount sh -c 'mount --bind /dev/null "$0" && exec "$@"' "$runtime")
  expect_failure 'error while loading shared libraries: .*libcudart' "${hidden[@]}" "$1/scoresweep" --version
  expect 'ROC AUC  *0.9522' "${hidden[@]}" "$2/bin/scoresweep" binary "$work/fraud.csv" --score p_fraud --label is_fraud
}
