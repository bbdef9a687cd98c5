#!/usr/bin/env bash
# Copies the licences of some files from the packages that they belong to. An install runs it.
#
#   scripts/collect-licences.sh FOLDER NAME=FILE...
#
# FOLDER gets a folder for each package, and index.txt, with a line of "NAME PACKAGE" for each file. Where no notice is
# found, as for most of Spack's packages, PACKAGE is "unknown". That is a warning here, and an error in check-licences.sh.
set -euo pipefail
shopt -s nullglob

# Each from_* takes a file and a folder above it. If the file's package is known there, it sets `package` and `notices`.
from_conda() {
  local records=("$2"/conda-meta/*.json) record unpacked
  ((${#records[@]})) && record=$(grep -lF "\"${1#"$2"/}\"" "${records[@]}" | sed -n 1p) || return 1
  package=$(basename "${record%-*}")
  unpacked=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$record")
  notices=("$unpacked"/info/licenses/*)
  mapfile -t -O ${#notices[@]} notices < <(sed -En "s#^ *\"(share/(licenses/.*|.*/NOTICE.*))\",?\$#$2/\1#p" "$record")
  # GCC's libraries come with their exception to the GPL, but not with the GPL.
  ! grep -q '"license": "GPL-3' "$record" || notices+=(/usr/share/common-licenses/GPL-[3])
}

from_pip() {
  local records=("$2"/{,dist-info/}*.dist-info/RECORD) record
  ((${#records[@]})) && record=$(grep -lF "${1#"$2"/}," "${records[@]}" | sed -n 1p) || return 1
  package=$(basename "${record%.dist-info/RECORD}")
  notices=("${record%/*}"/{licenses/*,LICEN[CS]E*,NOTICE*})
}

# NVIDIA's own installer.
from_toolkit() {
  package=cuda-toolkit
  notices=("$2"/EULA.tx[t])
  ((${#notices[@]}))
}

from_dpkg() {
  package=$(dpkg-query --search "$1" "${1#/usr}" 2>/dev/null | sed -n '1s/[:,].*//p') || true
  notices=("/usr/share/doc/$package"/copyrigh[t])
  [[ -n $package ]] && ((${#notices[@]})) || return 1
  mapfile -t -O 1 notices < <(grep -oE '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "${notices[0]}" | sort -u)
}

from_rpm() {
  package=$(rpm --query --file "$1" --queryformat '%{NAME}' 2>/dev/null) || return 1
  mapfile -t notices < <(rpm --query --licensefiles "$package" | grep ^/)
}

find_package() {
  local folder=$1
  while folder=${folder%/*} && [[ -n $folder ]]; do
    if from_pip "$1" "$folder" || from_conda "$1" "$folder" || from_toolkit "$1" "$folder"; then return; fi
  done
  from_dpkg "$1" || from_rpm "$1"
}

out=$1
rm -rf "$out"
mkdir -p "$out"
for entry in "${@:2}"; do
  name=${entry%%=*}
  file=$(realpath "${entry#*=}")
  if [[ $name == cub || $name == robin_map ]]; then # their notice heads each header, and their packages may lack it
    package=$name
    mkdir -p "$out/$package"
    sed '\|\*/|q' "$file" >"$out/$package/LICENSE"
  elif find_package "$file" && ((${#notices[@]})); then
    mkdir -p "$out/$package"
    for notice in "${notices[@]}"; do
      [[ ! -e $notice ]] || cp -RLf "$notice" "$out/$package"
    done
  else
    echo "Warning: no licence was found for $file. Add it before passing this install on." >&2
    package=unknown
  fi
  echo "$name $package"
done | sort -u >"$out/index.txt"
