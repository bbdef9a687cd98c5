// Batches whose rows are the pixels of whole images, and whose arrays may have one value for each image.
#pragma once

#include "engine/filter/batch_filter.hpp"

namespace scoresweep::detail {

/// The pixels in each of a batch's images, or 0 if it gives no shape. Throws InputError for an impossible one.
Index pixels_per_image(const BatchBase& base);

/// Throws InputError unless a batch, whose rows have been counted, is whole images or gives no shape.
void check_whole_images(const Chunk& batch, const ListedTruths& truths, const BatchBase& base);

/// Whether any array of a checked batch has one value for each image.
bool has_values_of_images(const Chunk& batch);

/// Some of a batch's images, as a batch of their own in which every array has a value for each pixel.
struct SomeImages {
  Chunk rows;
  ListedTruths truths;
  BatchBase base;
};

/// The images [begin, end) of a checked batch. The values that it repeats are in `buffers`, on the host.
SomeImages cut_images(const Chunk& batch, const ListedTruths& truths, const BatchBase& base, Index begin, Index end,
                      HostBuffers& buffers);

/// A task that may have to see each image whole, before its rows are cut into chunks.
class RegionFinding {
 public:
  virtual ~RegionFinding() = default;
  virtual bool finds_regions() const = 0;
  /// Brings the images to the host, codes their labels, and adds the field of `Role::region_sizes`.
  virtual void find_regions(SomeImages& images) = 0;
};

}  // namespace scoresweep::detail
