# shellcheck shell=bash
# Sourced by build.sh and test.sh: installs what a build lacks, saying so first, and sets `cmake_options`.
#
# The libraries go to .deps through a conda tool, if there is one and SCORESWEEP_DEPS is not "system". Otherwise
# they are the system's, and come from apt if they are missing and apt is here.

cmake_options=()

# Installs the Debian packages named that are not there yet. Without apt, it leaves the finding to CMake.
apt_install() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Not root, so not installing: ${missing[*]}. CMake will look for them on CMAKE_PREFIX_PATH." >&2
      return 0
    fi
    as_root=(sudo)
  fi
  echo "Installing with apt: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

conda_tool() {
  [[ ${SCORESWEEP_DEPS:-} != system ]] && { type -P micromamba || type -P mamba || type -P conda; }
}

# Makes .deps from environment.yml, with any further packages named, unless it was made from just those.
conda_install() {
  local tool=$1 wanted
  shift
  wanted=$(cat environment.yml && for package in "$@"; do echo "  - $package"; done)
  [[ $(cat .deps/made-from.yml 2>/dev/null) != "$wanted" ]] || return 0
  echo "Installing into .deps with ${tool##*/}: $(sed -n '/^dependencies/,$s/^  - \([^ ]*\).*/\1/p' <<<"$wanted" | xargs)" >&2
  local spec
  spec=$(mktemp -d)/environment.yml
  echo "$wanted" >"$spec"
  rm -rf .deps
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$tool" env create --quiet --prefix "$PWD/.deps" --file "$spec" >&2
  mv "$spec" .deps/made-from.yml
  rmdir "${spec%/*}"
}

# conda_environment PREFIX PACKAGE...: makes an environment of those from conda-forge, unless it was made of just those.
conda_environment() {
  local tool wanted
  wanted=$(printf '%s\n' "${@:2}")
  [[ $(cat "$1/made-from.txt" 2>/dev/null) != "$wanted" ]] || return 0
  if ! tool=$(SCORESWEEP_DEPS='' conda_tool); then
    echo "${1##*/} comes from conda-forge: install micromamba, mamba or conda." >&2
    return 1
  fi
  rm -rf "$1"
  "$tool" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}" >&2 || return
  echo "$wanted" >"$1/made-from.txt"
}

# conda_program PROGRAM PACKAGE...: prints the path of a development tool, having installed it in build-tools if need be.
conda_program() {
  local prefix=$PWD/build-tools/$1
  [[ -x $prefix/bin/$1 ]] || conda_environment "$prefix" "${@:2}" || return
  echo "$prefix/bin/$1"
}

has_cmake() { cmake --version 2>/dev/null | awk -F'[ .]' 'NR == 1 { ok = $3 * 100 + $4 >= 325 } END { exit !ok }'; }

# provide_dependencies build|test
provide_dependencies() {
  local tool tools=() libraries=(libhwy-dev libcli11-dev nlohmann-json3-dev libfmt-dev libxxhash-dev libboost-dev)
  libraries+=(libeigen3-dev libsimdjson-dev libutf8proc-dev)
  libraries+=(zlib1g-dev libzstd-dev libzip-dev libhdf5-dev libpng-dev libtiff-dev) # Debian has no Arrow, so Parquet needs a conda tool
  [[ $1 != test ]] || libraries+=(libgtest-dev libgmock-dev)
  command -v "${CXX:-c++}" >/dev/null || apt_install g++
  has_cmake || tools+=(cmake)
  command -v ninja >/dev/null || tools+=(ninja)
  if tool=$(conda_tool); then
    conda_install "$tool" "${tools[@]}"
    ((${#tools[@]} == 0)) || export PATH=$PWD/.deps/bin:$PATH
    cmake_options+=("-DCMAKE_PREFIX_PATH=$PWD/.deps")
  else
    apt_install "${tools[@]/ninja/ninja-build}" "${libraries[@]}"
  fi
}
