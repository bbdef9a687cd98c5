find_package(GTest CONFIG REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_library(scoresweep_test_main OBJECT support/main.cpp)
target_link_libraries(scoresweep_test_main PUBLIC scoresweep_settings GTest::gmock)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
list(FILTER sources EXCLUDE REGEX "/support/main.cpp$")
scoresweep_unite(sources scoresweep_tests)
add_executable(scoresweep_tests ${sources})
target_link_libraries(scoresweep_tests PRIVATE scoresweep_test_main scoresweep scoresweep_cli scoresweep_kernels)
target_compile_options(scoresweep_tests PRIVATE $<$<CONFIG:Release>:-O1> -Wno-sign-compare) # half the time to build
if(SCORESWEEP_HAS_CUDA)
  file(GLOB sources CONFIGURE_DEPENDS device/*_test.cpp)
  scoresweep_unite(sources scoresweep_device_tests)
  target_sources(scoresweep_tests PRIVATE ${sources})
  target_link_libraries(scoresweep_tests PRIVATE CUDA::cudart)
endif()

set(program ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/cli/run.py $<TARGET_FILE:scoresweep_program>)
include(Launcher.cmake)

add_executable(scoresweep_outcomes outcomes.cpp)
target_link_libraries(scoresweep_outcomes PRIVATE scoresweep_test_main)
function(expect_exit_status name filter status)
  add_test(NAME exit_status_${name} COMMAND sh -c "\"$0\" '--gtest_filter=${filter}'; test $? = ${status}"
                                            $<TARGET_FILE:scoresweep_outcomes>)
endfunction()
expect_exit_status(all_fail *Fails 1)
expect_exit_status(all_skip *Skips 77)
expect_exit_status(skip_and_fail *Skips:*Fails 1)
expect_exit_status(skip_and_pass *Skips:*Passes 0)
expect_exit_status(none_selected Absent 1)

add_test(NAME layers COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/layers.py)
add_test(NAME library_cpu COMMAND scoresweep_tests --gtest_filter=-*cuda)
foreach(vectors AVX2 AVX512)
  add_test(NAME library_cpu_without_${vectors}
           COMMAND scoresweep_tests --gtest_filter=Binary*cpu:Multi*cpu:Weights*cpu:Packed*:ByteTables*)
  set_tests_properties(library_cpu_without_${vectors} PROPERTIES ENVIRONMENT SCORESWEEP_NO_${vectors}=1)
endforeach()
add_test(NAME program_cpu COMMAND ${program} cpu)
add_test(NAME program_mpi COMMAND ${program} mpi)

set(cuda_tests program_cuda library_cuda)
add_test(NAME library_cuda COMMAND ${launcher} $<TARGET_FILE:scoresweep_tests> --gtest_filter=*cuda)
set_tests_properties(library_cuda PROPERTIES ENVIRONMENT CUDASIM_DEVICES=2 FAIL_REGULAR_EXPRESSION "missing synchronisation")
# A simulator orders streams, blocks and warps by its seed, and the routes depend most on that order.
if(simulated)
  add_test(NAME routes_cuda_reordered COMMAND ${launcher} $<TARGET_FILE:scoresweep_tests> --gtest_filter=*Route*cuda)
  set_tests_properties(routes_cuda_reordered PROPERTIES ENVIRONMENT "CUDASIM_SEED=1;CUDASIM_DEVICES=2"
                       FAIL_REGULAR_EXPRESSION "missing synchronisation")
endif()
add_test(NAME program_cuda COMMAND ${launcher} ${program} cuda)
set_tests_properties(${cuda_tests} PROPERTIES COST 1) # the longest, so they start first

set_tests_properties(program_mpi PROPERTIES SKIP_RETURN_CODE 77)
if(NOT simulated) # the simulator always has a GPU, so not finding one there is a failure
  set_tests_properties(${cuda_tests} PROPERTIES SKIP_RETURN_CODE 77)
endif()
