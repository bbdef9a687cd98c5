find_package(GTest CONFIG REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
list(FILTER sources EXCLUDE REGEX "/device_[^/]*$")
add_executable(scoresweep_tests ${sources})
target_link_libraries(scoresweep_tests PRIVATE scoresweep_settings scoresweep scoresweep_cli GTest::gmock_main)
target_compile_options(scoresweep_tests PRIVATE -O1 -Wno-sign-compare) # half the time to build
if(SCORESWEEP_HAS_CUDA)
  file(GLOB sources CONFIGURE_DEPENDS device_*_test.cpp)
  target_sources(scoresweep_tests PRIVATE ${sources})
  target_link_libraries(scoresweep_tests PRIVATE CUDA::cudart)
endif()

set(program ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/cli/run.py $<TARGET_FILE:scoresweep_program>)
separate_arguments(launcher UNIX_COMMAND "${SCORESWEEP_GPU_LAUNCHER}")

add_test(NAME library_cpu COMMAND scoresweep_tests --gtest_filter=-*cuda)
foreach(vectors AVX2 AVX512)
  add_test(NAME library_cpu_without_${vectors} COMMAND scoresweep_tests --gtest_filter=Binary*cpu:Multi*cpu:Weights*cpu)
  set_tests_properties(library_cpu_without_${vectors} PROPERTIES ENVIRONMENT SCORESWEEP_NO_${vectors}=1)
endforeach()
add_test(NAME program_cpu COMMAND ${program} cpu)
add_test(NAME program_mpi COMMAND ${program} mpi)

# A simulator orders streams, blocks and warps by its seed, so the library's tests run under two.
foreach(seed 0 1)
  if(launcher OR seed EQUAL 0)
    add_test(NAME library_cuda_${seed} COMMAND ${launcher} $<TARGET_FILE:scoresweep_tests> --gtest_filter=*cuda)
    set_tests_properties(library_cuda_${seed} PROPERTIES ENVIRONMENT "CUDASIM_SEED=${seed};CUDASIM_DEVICES=2"
                         SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests" FAIL_REGULAR_EXPRESSION "missing synchronisation")
  endif()
endforeach()
add_test(NAME program_cuda COMMAND ${launcher} ${program} cuda)
set_tests_properties(program_mpi program_cuda PROPERTIES SKIP_RETURN_CODE 77)
