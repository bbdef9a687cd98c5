# A project that uses an installed scoresweep: cmake -S examples/cpp -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.20)
project(scoresweep_examples LANGUAGES CXX)

find_package(CUDAToolkit QUIET) # only for device_scores, which makes device memory of its own
find_package(scoresweep 0.1 REQUIRED)

add_executable(host_scores host_scores.cpp)
target_link_libraries(host_scores PRIVATE scoresweep::scoresweep)

if(CUDAToolkit_FOUND AND scoresweep_CUDA_FOUND)
  add_executable(device_scores device_scores.cpp)
  target_link_libraries(device_scores PRIVATE scoresweep::scoresweep CUDA::cudart)
endif()
