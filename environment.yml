# The libraries that ./build.sh puts in .deps when a conda tool is at hand.
name: scoresweep
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libhwy >=1.2
  - cli11 >=2.1
  - nlohmann_json >=3.11
  - fmt >=9
  - gtest >=1.12
  - gmock >=1.12
  - benchmark >=1.7
  - xxhash >=0.8
  - libboost-headers >=1.74
  - eigen >=3.4
  - simdjson >=3.0
  - libutf8proc >=2.8
  - zlib
  - zstd
  - libzip >=1.7
  - libarrow >=23
  - libparquet >=23
  - hdf5 >=1.10
  - libpng >=1.6
  - libtiff >=4.5
