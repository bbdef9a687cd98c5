// CUB's sort, for code that nvcc does not compile.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace scoresweep {

/// cub::DeviceRadixSort::SortKeys, on the default stream.
cudaError_t sort_keys(void* scratch, std::size_t& bytes, const float* keys, float* sorted, std::int64_t count);

}  // namespace scoresweep
