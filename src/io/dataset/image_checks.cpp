#include "io/dataset/image_checks.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "platform/values.hpp"

namespace scoresweep::detail {

void check_grey_levels(const FileSequence& sequence, const Request& request, std::vector<std::string>& warnings) {
  const std::vector<FileFacts>& facts = sequence.facts();
  const auto traits = [](const FileFacts& file) { return file.image.value_or(ImageTraits{}); };
  const auto name = [&](auto file) { return sequence.files()[file - facts.begin()]; };
  const auto inverted = std::ranges::find_if(facts, &ImageTraits::zero_is_white, traits);
  if (inverted != facts.end()) {
    warnings.push_back(name(inverted) +
                       " shows 0 as white. Its numbers are taken as they are stored, as tifffile and ImageJ read them; "
                       "Pillow would invert them.");
  }
  const auto bits = [&](const FileFacts& file) { return traits(file).grey_bits; };
  const auto first = std::ranges::find_if(facts, bits);
  const auto other =
      std::find_if(first, facts.end(), [&](auto& own) { return bits(own) > 0 && bits(own) != bits(*first); });
  const bool are_classes = request.kind == Kind::text;
  if (other == facts.end() || (are_classes && canonical_label(sequence.options().negative) == "0")) return;
  throw InputError(fmt::format(
      "{} has {}-bit pixels and {} has {}-bit ones, so white is not one number\nSave them alike.{}", name(first),
      bits(*first), name(other), bits(*other), are_classes ? worded(" Or for two classes, pass <negative=0>.") : ""));
}

void require_images(const FileSequence& sequence) {
  for (std::size_t file = 0; file < sequence.files().size(); ++file) {
    if (sequence.facts()[file].shape.size() >= 2 || (sequence.rows_by_file() && (*sequence.rows_by_file())[file] == 0))
      continue;
    throw input_error(ErrorCode::bad_input, {},
                      "<aupro> needs whole images, but {} is {}\nGive files of PNG or TIFF, or of arrays of H x W or N "
                      "x H x W.",
                      sequence.files()[file], sequence.can_reopen() ? "no image" : "a pipe");
  }
}

void require_same_shape(const FileSequence& ours, std::size_t our_file, const FileSequence& theirs,
                        std::size_t their_file, std::size_t axes) {
  const FileFacts &a = ours.facts()[our_file], &b = theirs.facts()[their_file];
  if (!(a.image || b.image || ours.options().whole_images) || a.shape.size() < 2 || b.shape.size() < 2) return;
  const auto last = [&](const FileFacts& file) {
    return std::span(file.shape).last(std::min(axes, file.shape.size()));
  };
  if (std::ranges::equal(last(a), last(b))) return;
  throw InputError(fmt::format(
      "{} has {} pixels, but {} has {}\nImages pair pixel by pixel. Resize one, or check that the right "
      "files are paired.",
      ours.files()[our_file], fmt::join(a.shape, " x "), theirs.files()[their_file], fmt::join(b.shape, " x ")));
}

}  // namespace scoresweep::detail
