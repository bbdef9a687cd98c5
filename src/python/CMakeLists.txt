# The extension module. With links to python/scoresweep, it makes a package that PYTHONPATH=build/python imports.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
if(NOT nanobind_DIR)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu)
if(SCORESWEEP_HAS_CUDA)
  list(FILTER sources EXCLUDE REGEX "_absent.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX ".cu$")
endif()
set(device_sources ${sources})
list(FILTER device_sources INCLUDE REGEX "/device_memory[^/]*$")
list(REMOVE_ITEM sources ${device_sources})

scoresweep_layer(scoresweep_device_memory ${device_sources})
target_link_libraries(scoresweep_device_memory PRIVATE scoresweep_kernels ${SCORESWEEP_CUDA_RUNTIME})

scoresweep_unite(sources scoresweep_python)
nanobind_add_module(scoresweep_python NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(scoresweep_python PRIVATE scoresweep_settings scoresweep_device_memory scoresweep_report scoresweep_io
                      scoresweep scoresweep_kernels nlohmann_json::nlohmann_json fmt::fmt)
# It shares a process with other libraries: it loads only what it calls, and shows nothing but its entry point.
target_link_options(scoresweep_python PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)
set(package ${PROJECT_BINARY_DIR}/python/scoresweep)
set_target_properties(scoresweep_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})

file(MAKE_DIRECTORY ${package})
add_executable(scoresweep_write_types generator/write_types.cpp)
target_link_libraries(scoresweep_write_types PRIVATE scoresweep_settings scoresweep_schema fmt::fmt)
set(written ${package}/_figures.py ${package}/_keywords.py)
add_custom_command(OUTPUT ${written} COMMAND scoresweep_write_types DEPENDS scoresweep_write_types WORKING_DIRECTORY ${package})
target_sources(scoresweep_python PRIVATE ${written})
if(SKBUILD)
  install(FILES ${written} DESTINATION scoresweep COMPONENT wheel)
endif()

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python/scoresweep ${PROJECT_SOURCE_DIR}/python/scoresweep/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/scoresweep/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

# A wheel's package uses the command's format modules. This one has links to them, but for Arrow's where there is pyarrow:
# the command's Arrow may need a newer C++ library than the one that NumPy has loaded.
if(NOT SKBUILD)
  get_property(modules GLOBAL PROPERTY SCORESWEEP_MODULES)
  list(REMOVE_ITEM modules scoresweep_mpi)
  include(${PROJECT_SOURCE_DIR}/cmake/Pyarrow.cmake)
  set(arrow_module ${package}/libscoresweep_arrow.so)
  if(TARGET scoresweep_arrow AND pyarrow_found)
    list(REMOVE_ITEM modules scoresweep_arrow)
    if(IS_SYMLINK ${arrow_module})
      file(REMOVE ${arrow_module})
    endif()
    file(GLOB sources CONFIGURE_DEPENDS ../io/arrow/module/*.cpp)
    scoresweep_unite(sources scoresweep_python_arrow)
    add_library(scoresweep_python_arrow MODULE ${sources})
    target_include_directories(scoresweep_python_arrow SYSTEM BEFORE PRIVATE ${pyarrow_include})
    target_link_libraries(scoresweep_python_arrow PRIVATE scoresweep_settings scoresweep_io fmt::fmt ${pyarrow_parquet}
                          ${pyarrow_arrow} nlohmann_json::nlohmann_json)
    set_target_properties(scoresweep_python_arrow PROPERTIES OUTPUT_NAME scoresweep_arrow CXX_VISIBILITY_PRESET hidden
                          LIBRARY_OUTPUT_DIRECTORY ${package})
    add_dependencies(scoresweep_python scoresweep_python_arrow)
  endif()
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${PROJECT_BINARY_DIR}/lib${module}.so ${package}/lib${module}.so SYMBOLIC)
    add_dependencies(scoresweep_python ${module})
  endforeach()
endif()
