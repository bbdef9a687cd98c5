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

# An old system's C++ library lacks parts of C++20. So the link takes what it can from that library, and only the rest from
# the compiler's archive, as Red Hat's toolsets do. A whole private copy would not serve: fmt and Arrow load the system's,
# and a locale or a stream that passes between two copies is freed wrongly.
set(SCORESWEEP_OLD_LIBSTDCXX "" CACHE FILEPATH "The oldest libstdc++.so that the wheel must run on; scripts/make-wheel.sh sets it")
if(SCORESWEEP_OLD_LIBSTDCXX)
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " \"${SCORESWEEP_OLD_LIBSTDCXX}\"")
  add_link_options(-static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--as-needed)
endif()

# pyarrow is to be had wherever pip works.
include(${CMAKE_CURRENT_LIST_DIR}/Pyarrow.cmake)
if(pyarrow_found)
  set(SCORESWEEP_ARROW_INCLUDE_DIR ${pyarrow_include})
  set(SCORESWEEP_ARROW_LIBRARY ${pyarrow_parquet})
  set(SCORESWEEP_ARROW_CORE_LIBRARY ${pyarrow_arrow})
endif()
