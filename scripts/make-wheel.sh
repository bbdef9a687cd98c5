#!/usr/bin/env bash
# Makes a manylinux_2_28 wheel for x86-64 with CUDA 12.4, in dist/. It needs a conda tool, and no root, compiler or GPU.
#
#   scripts/make-wheel.sh [PYTHON_VERSION]    such as 3.12; by default, that of python3
#
# CUDAARCHS chooses the GPU architectures, and CMAKE_ARGS passes further options.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/manylinux.sh
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
use_manylinux_toolchain "$@"
python scripts/loosen_highway.py "$CMAKE_PREFIX_PATH/lib/libhwy.so"

# conda-forge's HDF5 loads Amazon's SDK, and h5py's does not. It has no headers, so conda-forge's must be of its ABI.
hdf5=$(echo "$(python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')"/h5py.libs/libhdf5-*)
abi=${hdf5##*.so.}
if [[ ! -e $CMAKE_PREFIX_PATH/lib/libhdf5.so.${abi%%.*} ]]; then
  echo "conda-forge's HDF5 does not have the ABI of $hdf5. Pin hdf5 or h5py in scripts/manylinux.sh." >&2
  exit 1
fi

# The MPI module has to be built for the site's own MPI.
options=(-DSCORESWEEP_MPI=OFF "-DSCORESWEEP_HDF5_LIBRARY=$hdf5" "-DSCORESWEEP_OLD_LIBSTDCXX=$old_runtime/libstdc++.so.6")
options+=(-DSCORESWEEP_{CUDA,ARROW,HDF5,IMAGES,ZIP,ZLIB,ZSTD}"=ON")
rm -f build-manylinux/CMakeCache.txt
CMAKE_ARGS="${options[*]} ${CMAKE_ARGS:-}" python -m pip wheel --verbose --no-deps --no-build-isolation \
  --config-settings build-dir=build-manylinux --wheel-dir "$work/built" . >&2

auditwheel repair --plat manylinux_2_28_x86_64 --only-plat --wheel-dir "$work/audited" "$work"/built/*.whl >&2
wheel=$(echo "$work"/audited/*.whl)
python -m zipfile --extract "$wheel" "$work/unpacked"
scripts/check-licences.sh "$work/unpacked"
mkdir -p dist
mv "$wheel" dist
echo "dist/${wheel##*/}"
