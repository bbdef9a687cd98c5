# The libraries that read and write files, and the modules that hold the heavy ones.
set(SCORESWEEP_ARROW AUTO CACHE STRING "Read Parquet and Arrow: ON, OFF, or AUTO for when Arrow C++ is found")
set(SCORESWEEP_HDF5 AUTO CACHE STRING "Read HDF5: ON, OFF, or AUTO for when HDF5 is found")
set(SCORESWEEP_IMAGES AUTO CACHE STRING "Read PNG and TIFF: ON, OFF, or AUTO for when libpng and libtiff are found")
set(SCORESWEEP_ZIP AUTO CACHE STRING "Read .npz: ON, OFF, or AUTO for when libzip is found")
set(SCORESWEEP_ZLIB AUTO CACHE STRING "Read gzip: ON, OFF, or AUTO for when zlib is found")
set(SCORESWEEP_ZSTD AUTO CACHE STRING "Read zstd: ON, OFF, or AUTO for when libzstd is found")
option(SCORESWEEP_FUZZ "Link the fuzzers, which needs clang; fuzz/run.sh sets it" OFF)

# Sets SCORESWEEP_HAS_<option> to whether the option wants a library and `found` holds.
function(scoresweep_settle option found formats)
  set(has OFF)
  if(SCORESWEEP_${option} AND found)
    set(has ON)
  elseif(SCORESWEEP_${option} STREQUAL "AUTO")
    message(STATUS "SCORESWEEP_${option}: the library was not found, so this build cannot read ${formats}")
  elseif(SCORESWEEP_${option})
    message(FATAL_ERROR "SCORESWEEP_${option} is ON, but the library was not found")
  endif()
  set(SCORESWEEP_HAS_${option} ${has} PARENT_SCOPE)
endfunction()

# Finds a C library by its files, since not every distribution ships a CMake package, as scoresweep_<option>_library.
function(scoresweep_find option header formats)
  set(found OFF)
  if(SCORESWEEP_${option})
    find_path(SCORESWEEP_${option}_INCLUDE_DIR ${header} PATH_SUFFIXES hdf5/serial)
    find_library(SCORESWEEP_${option}_LIBRARY NAMES ${ARGN} NAMES_PER_DIR)
    if(SCORESWEEP_${option}_INCLUDE_DIR AND SCORESWEEP_${option}_LIBRARY)
      set(found ON)
      add_library(scoresweep_${option}_library UNKNOWN IMPORTED GLOBAL)
      set_target_properties(scoresweep_${option}_library PROPERTIES IMPORTED_LOCATION ${SCORESWEEP_${option}_LIBRARY}
                            INTERFACE_INCLUDE_DIRECTORIES ${SCORESWEEP_${option}_INCLUDE_DIR})
    endif()
  endif()
  scoresweep_settle(${option} ${found} "${formats}")
  set(SCORESWEEP_HAS_${option} ${SCORESWEEP_HAS_${option}} PARENT_SCOPE)
endfunction()

# libscoresweep_<name>.so, from modules/<name>*.cpp and the libraries named. The global property SCORESWEEP_MODULES
# lists the targets.
function(scoresweep_module name)
  set(target scoresweep_${name})
  file(GLOB sources CONFIGURE_DEPENDS io/*/module/${name}*.cpp)
  scoresweep_unite(sources ${target})
  add_library(${target} MODULE ${sources})
  if(SCORESWEEP_HAS_CUDA) # a module only reads and writes files, so it need not have its own copy of the kernels
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:scoresweep_no_kernels>)
  endif()
  target_link_libraries(${target} PRIVATE scoresweep_settings scoresweep_io fmt::fmt ${ARGN})
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_VISIBILITY_PRESET hidden
                        INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(scoresweep_program ${target})
  set_property(GLOBAL APPEND PROPERTY SCORESWEEP_MODULES ${target})
endfunction()

scoresweep_find(ZLIB zlib.h "gzip" z)
scoresweep_find(ZSTD zstd.h "zstd" zstd)
foreach(option ZLIB ZSTD)
  if(SCORESWEEP_HAS_${option})
    target_link_libraries(scoresweep_io PRIVATE scoresweep_${option}_library)
    target_compile_definitions(scoresweep_io PRIVATE SCORESWEEP_HAS_${option})
  endif()
endforeach()

scoresweep_find(ZIP zip.h ".npz" zip)
if(SCORESWEEP_HAS_ZIP)
  scoresweep_module(zip scoresweep_ZIP_library)
endif()

scoresweep_find(HDF5 hdf5.h "HDF5" hdf5 hdf5_serial)
if(SCORESWEEP_HAS_HDF5)
  scoresweep_module(hdf5 scoresweep_HDF5_library)
endif()

if(SCORESWEEP_IMAGES)
  find_package(PNG 1.6 QUIET)
  find_package(TIFF 4.5 QUIET) # the first whose errors go to each file's own handler
endif()
set(found OFF)
if(PNG_FOUND AND TIFF_FOUND)
  set(found ON)
endif()
scoresweep_settle(IMAGES ${found} "PNG or TIFF")
if(SCORESWEEP_HAS_IMAGES)
  scoresweep_module(images PNG::PNG TIFF::TIFF)
endif()

# Arrow's own CMake package looks for all that Arrow was built with, which a user of the shared library does not need.
scoresweep_find(ARROW parquet/arrow/reader.h "Parquet or Arrow" parquet)
if(SCORESWEEP_HAS_ARROW)
  cmake_path(GET SCORESWEEP_ARROW_LIBRARY PARENT_PATH folder)
  find_library(SCORESWEEP_ARROW_CORE_LIBRARY arrow HINTS ${folder} REQUIRED)
  scoresweep_module(arrow scoresweep_ARROW_library ${SCORESWEEP_ARROW_CORE_LIBRARY} nlohmann_json::nlohmann_json)
endif()

if(SCORESWEEP_FUZZ OR SCORESWEEP_TESTS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/fuzz ${PROJECT_BINARY_DIR}/fuzz EXCLUDE_FROM_ALL)
endif()
