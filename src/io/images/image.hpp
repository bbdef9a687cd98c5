// Images, as arrays of their pixels that are decoded when they are first read.
#pragma once

#include "io/table.hpp"

namespace scoresweep::detail {

inline constexpr Index most_image_pixels = 1 << 30;

/// What the header of an image says, of each of its pages.
struct ImageLayout {
  ImageShape shape;
  DataType type = DataType::u8;
  ImageTraits traits;
  Index channels = 1;  ///< As stored: grey, grey and alpha, RGB or RGBA.

  bool operator==(const ImageLayout&) const = default;
};

/// What each format implements. Both opening and decoding throw InputError, with the file's name.
class ImageFile {
 public:
  virtual ~ImageFile() = default;

  virtual const ImageLayout& layout() const = 0;
  virtual Index pages() const { return 1; }
  /// The most memory that decoding takes beside the pixels that it gives.
  virtual double work_bytes() const = 0;
  /// Writes one value for each pixel, by rows from the top left.
  virtual void decode(Index page, std::uint8_t* pixels) = 0;
};

/// The most memory that one image may take while it is decoded.
inline Index image_budget(const TableOptions& options) { return options.memory / 4; }

/// An array of H x W, or of N x H x W for N pages. Throws InputError if a page is past the limit or the budget.
std::unique_ptr<Table> open_image(const std::string& name, std::unique_ptr<ImageFile> file,
                                  const TableOptions& options);

}  // namespace scoresweep::detail
