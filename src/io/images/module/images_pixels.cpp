#include "io/images/module/images_pixels.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>

#include "core/keys.hpp"

namespace scoresweep::detail {

void throw_damaged_image(const std::string& name, std::string_view problem) {
  throw InputError(fmt::format("cannot read {}: {}\nCopy it, or save it again.", name, problem));
}

Index read_at(const File& file, Index offset, void* data, Index bytes) noexcept {
  Index done = 0;
  while (done < bytes) {
    const Index got = pread(file.descriptor(), static_cast<char*>(data) + done, bytes - done, offset + done);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) break;
    done += got;
  }
  return done;
}

double stored_bytes(const ImageLayout& layout) {
  return static_cast<double>(layout.shape.height) *
         static_cast<double>(layout.shape.width * layout.channels * bytes_of(layout.type));
}

void keep_grey(const std::string& name, const ImageLayout& layout, const std::uint8_t* stored, std::uint8_t* grey) {
  const Index channels = layout.channels, pixels = layout.shape.pixels();
  with_word(layout.type, [&]<class Word>(Word) {
    const auto* const first = reinterpret_cast<const Word*>(stored);
    bool grey_varies = false, last_varies = false;
    for (Index at = 0; at < pixels; ++at) {
      const Word* const pixel = first + at * channels;
      if (channels >= 3 && (pixel[1] != pixel[0] || pixel[2] != pixel[0])) {
        throw InputError(fmt::format(
            "{}, {}: it has a colour, where one number is needed\nSave the image in grey, or with a palette "
            "whose indexes are the classes.",
            name, layout.shape.pixel_name(at)));
      }
      reinterpret_cast<Word*>(grey)[at] = pixel[0];
      grey_varies |= pixel[0] != first[0];
      last_varies |= pixel[channels - 1] != first[channels - 1];
    }
    if (last_varies && !grey_varies)
      throw InputError(name + " is drawn in transparency alone, which is not read\nSave its alpha channel in grey.");
  });
}

}  // namespace scoresweep::detail
