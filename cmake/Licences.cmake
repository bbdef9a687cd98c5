# Installs in `licences` the notices of other people's code: the libraries that the install has copied so far, and those
# listed here, which are compiled in. Each is named by one of its files, which leads to its package.
set(compiled_in "boost=${SCORESWEEP_BOOST_DIR}/boost/math/distributions.hpp" "eigen=${SCORESWEEP_EIGEN_DIR}/Eigen/Dense"
                "xxhash=${SCORESWEEP_XXHASH_DIR}/xxhash.h" "utf8proc=${SCORESWEEP_UTF8PROC_DIR}/utf8proc.h")

# Adds a header of an imported target.
function(scoresweep_compiles_in name target header)
  get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
  find_file(${name}_header ${header} HINTS ${folders} PATH_SUFFIXES cccl NO_CACHE REQUIRED)
  set(compiled_in ${compiled_in} "${name}=${${name}_header}" PARENT_SCOPE)
endfunction()

scoresweep_compiles_in(cli11 CLI11::CLI11 CLI/CLI.hpp)
scoresweep_compiles_in(fmt fmt::fmt fmt/format.h)
scoresweep_compiles_in(highway hwy::hwy hwy/highway.h)
scoresweep_compiles_in(nlohmann_json nlohmann_json::nlohmann_json nlohmann/json.hpp)
scoresweep_compiles_in(simdjson simdjson::simdjson simdjson.h)
if(SCORESWEEP_HAS_CUDA)
  scoresweep_compiles_in(cub ${SCORESWEEP_CUDA_RUNTIME} cub/cub.cuh)
  scoresweep_compiles_in(cccl ${SCORESWEEP_CUDA_RUNTIME} cuda/std/type_traits)
  get_target_property(path ${SCORESWEEP_CUDA_RUNTIME} LOCATION)
  list(APPEND compiled_in "cudart=${path}")
endif()
if(TARGET scoresweep_arrow) # its headers, even where its library stays behind
  list(APPEND compiled_in "arrow=${SCORESWEEP_ARROW_CORE_LIBRARY}")
endif()
if(SKBUILD)
  get_directory_property(nanobind DIRECTORY src/python DEFINITION NB_DIR)
  list(APPEND compiled_in "nanobind=${nanobind}/include/nanobind/nanobind.h")
  list(APPEND compiled_in "robin_map=${nanobind}/ext/robin_map/include/tsl/robin_map.h")
endif()
if(SCORESWEEP_OLD_LIBSTDCXX)
  find_library(SCORESWEEP_LIBSTDCXX libstdc++.so.6 REQUIRED)
  find_library(SCORESWEEP_LIBAEC aec REQUIRED) # h5py's wheel has this library, but not its notice
  list(APPEND compiled_in "libstdc++=${SCORESWEEP_LIBSTDCXX}" "libaec=${SCORESWEEP_LIBAEC}")
endif()

list(JOIN compiled_in "\" \"" compiled_in)
install(CODE "scoresweep_write_licences(\"${licences}\" \"${PROJECT_SOURCE_DIR}/scripts/collect-licences.sh\"
              \"${compiled_in}\")" ${part})
