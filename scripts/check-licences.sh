#!/usr/bin/env bash
# Fails unless an install, or an unpacked wheel, has a notice for each library that it bundles or compiles in.
#
#   scripts/check-licences.sh FOLDER
set -euo pipefail
index=$(find "$1" -path '*/licenses/*third-party/index.txt')
[[ -f $index ]] || { echo "$1 has no index of licences" >&2 && exit 1; }

# A wheel's copy of libz.so.1 is libscoresweep-z.so.1.
bundled() {
  find "$1" -name 'lib*' \( -name '*.so' -o -name '*.so.*' -o -name '*.a' \) ! -name 'libscoresweep[_.]*' -printf '%f\n' |
    sed 's/^libscoresweep-/lib/'
}

status=0
while read -r name; do
  package=$(awk -v name="$name" '$1 == name { print $2; exit }' "$index")
  if [[ -z $package || -z $(find "${index%/*}/$package" -type f -size +0 2>/dev/null) ]]; then
    echo "$name has no notice in ${index%/*}" >&2
    status=1
  fi
done < <({ bundled "$1" && cut -d' ' -f1 "$index"; } | sort -u)
exit "$status"
