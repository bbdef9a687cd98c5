if(SCORESWEEP_HAS_CUDA)
  scoresweep_layer(scoresweep_kernels sweep.cu sorting_store.cu counting.cu matrix_rows.cu label_coder.cu context.cpp
                   uploader.cpp cuda_backend.cpp)
  target_link_libraries(scoresweep_kernels PRIVATE CUDA::cudart)
else()
  scoresweep_layer(scoresweep_kernels absent.cpp)
endif()
target_include_directories(scoresweep_kernels INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(scoresweep_kernels PRIVATE scoresweep_core)
