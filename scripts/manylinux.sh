# shellcheck shell=bash
# Sourced from the project's root: the toolchain of a manylinux_2_28 wheel, which is conda-forge's.
source scripts/dependencies.sh
old_runtime=$PWD/build-toolchain/gcc8/lib # the C++ library of RHEL 8

# use_manylinux_toolchain [PYTHON_VERSION]: installs it in build-toolchain, and points CMake and pip at it.
use_manylinux_toolchain() {
  local prefix=$PWD/build-toolchain libraries python
  python=${1:-$(python3 -c 'import sys; print(*sys.version_info[:2], sep=".")')}
  mapfile -t libraries < <(sed -n '/^dependencies/,$s/^  - //p' environment.yml |
    grep -vE '^(libarrow|libparquet|gtest|gmock|benchmark) ') # Arrow is pyarrow's
  # This CUDA takes no later g++. Later builds of Lerc, which libtiff loads, need too new a C++ library.
  conda_environment "$prefix" "python=$python" pip cmake ninja sysroot_linux-64=2.28 gxx_linux-64=12 \
    cuda-version=12.4 cuda-nvcc cuda-cudart-static cuda-cccl "${libraries[@]}" lerc=4.0.0=h27087fc_0
  conda_environment "${old_runtime%/lib}" libstdcxx-ng=8 libgcc-ng=8
  export PATH=$prefix/bin:$PATH CMAKE_PREFIX_PATH=$prefix
  export CXX=$prefix/bin/x86_64-conda-linux-gnu-g++ CUDACXX=$prefix/bin/nvcc
  export CUDAHOSTCXX=$CXX CUDAARCHS=${CUDAARCHS:-70-real;80-real;90}
  unset CXXFLAGS CUDAFLAGS LDFLAGS
  sed -n 's/^requires = //p' pyproject.toml | tr -d '[]' | sed 's/", /" /g' |
    xargs python -m pip install --quiet --disable-pip-version-check --root-user-action=ignore auditwheel h5py 'lief>=0.17' >&2
}
