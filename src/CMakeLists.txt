# One target for each layer. Dependencies point up this file only, as tests/layers.py checks of the includes.
scoresweep_sources(sources platform)
scoresweep_layer(scoresweep_platform COLD ${sources})
target_link_libraries(scoresweep_platform PRIVATE scoresweep_utf8proc Threads::Threads ${CMAKE_DL_LIBS})

scoresweep_sources(sources schema)
scoresweep_layer(scoresweep_schema SETUP ${sources})
target_link_libraries(scoresweep_schema PRIVATE scoresweep_platform)

scoresweep_sources(sources backend/cpu)
scoresweep_layer(scoresweep_cpu WHOLE ${sources})
target_link_libraries(scoresweep_cpu PRIVATE scoresweep_platform hwy::hwy hwy::hwy_contrib)
target_include_directories(scoresweep_cpu SYSTEM PRIVATE ${SCORESWEEP_EIGEN_DIR})

scoresweep_sources(sources engine)
scoresweep_layer(scoresweep_engine WHOLE COLD ${sources})
target_link_libraries(scoresweep_engine PRIVATE scoresweep_cpu scoresweep_kernels scoresweep_schema)
target_include_directories(scoresweep_engine SYSTEM PRIVATE ${SCORESWEEP_XXHASH_DIR})

scoresweep_sources(sources stats)
scoresweep_layer(scoresweep_stats ${sources})
target_link_libraries(scoresweep_stats PRIVATE scoresweep_schema)
target_include_directories(scoresweep_stats SYSTEM PRIVATE ${SCORESWEEP_BOOST_DIR} ${SCORESWEEP_EIGEN_DIR})

# The self-test is part of the library, and calls it as a user would.
scoresweep_sources(sources tasks selftest)
scoresweep_layer(scoresweep WHOLE COLD ${sources})
target_link_libraries(scoresweep PRIVATE scoresweep_stats scoresweep_engine scoresweep_cpu scoresweep_kernels
                                         scoresweep_platform)
target_compile_definitions(scoresweep PRIVATE SCORESWEEP_VERSION="${PROJECT_VERSION}")
target_compile_features(scoresweep INTERFACE cxx_std_20)
target_include_directories(scoresweep INTERFACE ${PROJECT_SOURCE_DIR}/include)
add_library(scoresweep::scoresweep ALIAS scoresweep)

scoresweep_sources(sources io)
scoresweep_layer(scoresweep_io COLD ${sources})
target_link_libraries(scoresweep_io PRIVATE scoresweep_engine scoresweep_platform simdjson::simdjson)

scoresweep_sources(sources report)
scoresweep_layer(scoresweep_report COLD ${sources})
target_link_libraries(scoresweep_report PRIVATE scoresweep nlohmann_json::nlohmann_json)

scoresweep_sources(sources cli)
list(REMOVE_ITEM sources cli/main.cpp)
scoresweep_layer(scoresweep_cli SETUP ${sources})
target_link_libraries(scoresweep_cli PUBLIC nlohmann_json::nlohmann_json
                      PRIVATE scoresweep_report scoresweep_io scoresweep scoresweep_kernels CLI11::CLI11 ${CMAKE_DL_LIBS})

add_executable(scoresweep_program cli/main.cpp)
target_link_libraries(scoresweep_program PRIVATE scoresweep_settings scoresweep_cli)
set_target_properties(scoresweep_program PROPERTIES OUTPUT_NAME scoresweep RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(MPI_CXX_FOUND)
  add_library(scoresweep_mpi MODULE engine/mpi/module/mpi_communicator.cpp)
  # Sites swap in their vendor's libmpi through LD_LIBRARY_PATH. That outranks a RUNPATH, and a module that has one does
  # not inherit the program's RPATH, so this must have one even where MPI needs none. Given among the libraries, the
  # flag comes after the opposite one of the other targets and of MPI's own compiler.
  target_link_libraries(scoresweep_mpi PRIVATE scoresweep_settings MPI::MPI_CXX -Wl,--enable-new-dtags)
  set(search_path $ORIGIN ${MPI_CXX_LIBRARIES})
  list(TRANSFORM search_path REPLACE "/[^/]*$" "")
  set_target_properties(scoresweep_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        BUILD_RPATH "${search_path}" INSTALL_RPATH "${search_path}")
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Formats.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Page.cmake)
