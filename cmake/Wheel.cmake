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

# pyarrow's copy of Arrow is two self-contained libraries, and is to be had wherever pip works.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import pyarrow; print(pyarrow.__path__[0])" OUTPUT_VARIABLE pyarrow
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
file(GLOB arrow_library ${pyarrow}/libarrow.so.*00)
file(GLOB parquet_library ${pyarrow}/libparquet.so.*00)
if(pyarrow AND arrow_library AND parquet_library)
  set(SCORESWEEP_ARROW_INCLUDE_DIR ${pyarrow}/include)
  set(SCORESWEEP_ARROW_LIBRARY ${parquet_library})
  set(SCORESWEEP_ARROW_CORE_LIBRARY ${arrow_library})
endif()
