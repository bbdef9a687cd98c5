// What the readers of PNG and TIFF share.
#pragma once

#include <string_view>

#include "engine/store/file.hpp"
#include "io/images/image.hpp"

namespace scoresweep::detail {

[[noreturn]] void throw_damaged_image(const std::string& name, std::string_view problem);

/// Reads without throwing, as a callback of a C library must. Returns how many bytes came.
Index read_at(const File& file, Index offset, void* data, Index bytes) noexcept;

/// The memory of a page with all its channels.
double stored_bytes(const ImageLayout& layout);

/// Copies the first of each pixel's channels. Throws InputError at a pixel that has a colour, and for a picture that is
/// drawn in transparency alone.
void keep_grey(const std::string& name, const ImageLayout& layout, const std::uint8_t* stored, std::uint8_t* grey);

}  // namespace scoresweep::detail
