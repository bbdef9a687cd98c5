// What must hold of images, and of arrays that stand for them, before their pixels are paired.
#pragma once

#include "io/dataset/file_sequence.hpp"

namespace scoresweep::detail {

/// Throws InputError if white is not one number in all the images, unless only black matters. Warns if it is 0.
void check_grey_levels(const FileSequence& sequence, const Request& request, std::vector<std::string>& warnings);

/// Throws InputError unless each file is an image or an array of them.
void require_images(const FileSequence& sequence);

/// Throws InputError if either file is an image, or whole images are wanted, and both have shapes that differ in their
/// last `axes`.
void require_same_shape(const FileSequence& ours, std::size_t our_file, const FileSequence& theirs,
                        std::size_t their_file, std::size_t axes);

}  // namespace scoresweep::detail
