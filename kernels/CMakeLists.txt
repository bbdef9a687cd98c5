if(SCORESWEEP_HAS_CUDA)
  scoresweep_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
  list(REMOVE_ITEM sources absent.cpp)
  # One source, since nvcc reads CUB's headers again for the host and for each architecture. It compiles those side by
  # side. The host's code only launches kernels, and nvcc's -O is for that code alone.
  scoresweep_layer(scoresweep_kernels WHOLE COLD ${sources})
  # At -O1, g++ takes CUB's empty structs for uninitialised.
  target_compile_options(scoresweep_kernels PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--threads=0;-Xcompiler=-Wno-maybe-uninitialized>")
  string(REPLACE "-O3" "-O1" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
  target_link_libraries(scoresweep_kernels PRIVATE ${SCORESWEEP_CUDA_RUNTIME})
  string(REPLACE ";" "," architectures "${CMAKE_CUDA_ARCHITECTURES}") # to tell what a card can run without starting it
  target_compile_definitions(scoresweep_kernels PRIVATE $<$<COMPILE_LANGUAGE:CXX>:SCORESWEEP_CUDA_ARCHITECTURES="${architectures}">)
  # Local memory is slow, and nvcc 13.0 has given two live locals one slot of it. SCORESWEEP_WERROR makes these errors.
  target_compile_options(scoresweep_kernels PRIVATE
                         "$<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-spills,--warn-on-local-memory-usage>")
  scoresweep_layer(scoresweep_no_kernels absent.cpp tuning.cpp) # for the formats' modules
  target_include_directories(scoresweep_no_kernels PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
else()
  scoresweep_layer(scoresweep_kernels absent.cpp tuning.cpp)
endif()
target_include_directories(scoresweep_kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(scoresweep_kernels PRIVATE scoresweep_schema)
