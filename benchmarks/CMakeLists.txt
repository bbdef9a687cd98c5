find_package(benchmark CONFIG REQUIRED)

add_executable(scoresweep_benchmarks evaluators.cpp stages.cpp)
target_link_libraries(scoresweep_benchmarks PRIVATE scoresweep_settings scoresweep scoresweep_io scoresweep_cpu
                                                    benchmark::benchmark_main)
if(SCORESWEEP_HAS_CUDA)
  target_sources(scoresweep_benchmarks PRIVATE device.cpp device_sort.cu)
  target_link_libraries(scoresweep_benchmarks PRIVATE scoresweep_kernels CUDA::cudart)
endif()
