# What `pip install` needs before anything is looked for: the libraries that a fresh machine lacks.

# As ./build.sh does, unless the environment names a prefix that already has them, as Spack and modules do.
find_path(SCORESWEEP_GIVEN_HIGHWAY hwy/highway.h PATHS ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH PATH_SUFFIXES include
          NO_DEFAULT_PATH NO_CACHE)
if(NOT SCORESWEEP_GIVEN_HIGHWAY)
  set(script [[set -eo pipefail; source scripts/dependencies.sh; provide_dependencies build >&2; echo "${cmake_options[*]}"]])
  execute_process(COMMAND bash -c "${script}" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE provided
                  COMMAND_ERROR_IS_FATAL ANY)
  if(provided MATCHES "CMAKE_PREFIX_PATH")
    list(PREPEND CMAKE_PREFIX_PATH ${PROJECT_SOURCE_DIR}/.deps)
  endif()
endif()

# Old systems have too old a C++ library for C++20, so each binary has a private copy of what it calls.
option(SCORESWEEP_MANYLINUX "Build a wheel for old systems; scripts/make-wheel.sh sets it" OFF)
if(SCORESWEEP_MANYLINUX)
  add_link_options(-static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--as-needed)
endif()

# pyarrow is to be had wherever pip works.
include(${CMAKE_CURRENT_LIST_DIR}/Pyarrow.cmake)
if(pyarrow_found)
  set(SCORESWEEP_ARROW_INCLUDE_DIR ${pyarrow_include})
  set(SCORESWEEP_ARROW_LIBRARY ${pyarrow_parquet})
  set(SCORESWEEP_ARROW_CORE_LIBRARY ${pyarrow_arrow})
endif()
