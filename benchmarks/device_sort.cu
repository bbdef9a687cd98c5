#include <cub/device/device_radix_sort.cuh>

#include "device_sort.hpp"

namespace scoresweep {

cudaError_t sort_keys(void* scratch, std::size_t& bytes, const float* keys, float* sorted, std::int64_t count) {
  return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, sorted, count);
}

}  // namespace scoresweep
