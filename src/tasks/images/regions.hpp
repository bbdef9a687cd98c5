// Connected-component labelling: the regions of positive pixels that touch at a side or a corner.
#pragma once

#include "engine/chunk.hpp"

namespace scoresweep::detail {

/// The most memory that a pixel takes while its image's regions are found, with its size.
inline constexpr Index region_bytes_per_pixel = 12;

/// Writes to `sizes`, at each positive pixel and nowhere else, the number of pixels in its region. A pixel that lacks
/// a score or its weight joins its neighbours all the same, but is not counted, and its own size is 0.
/// The images are in host memory, and their labels are codes.
void write_region_sizes(const Chunk& images, Index height, Index width, std::uint32_t* sizes, int threads);

}  // namespace scoresweep::detail
