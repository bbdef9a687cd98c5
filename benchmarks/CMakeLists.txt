find_package(benchmark CONFIG REQUIRED)

add_executable(scoresweep_benchmarks evaluators.cpp)
target_link_libraries(scoresweep_benchmarks PRIVATE scoresweep_settings scoresweep scoresweep_io scoresweep_cpu
                                                    benchmark::benchmark_main)
