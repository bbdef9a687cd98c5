#include "io/images/image.hpp"

#include <cmath>

#include "io/arrays/array_bytes.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

/// Holds only the pages that were last asked for.
class DecodedPages final : public ArrayBytes {
 public:
  DecodedPages(std::string name, std::unique_ptr<ImageFile> file, const TableOptions& options)
      : name_(std::move(name)),
        file_(std::move(file)),
        pages_(file_->pages()),
        page_bytes_(file_->layout().shape.pixels() * bytes_of(file_->layout().type)),
        work_bytes_(file_->work_bytes()),
        budget_(image_budget(options)) {
    require_room(1);
  }

  Index bytes_to_load() const override { return pages_ * page_bytes_ + static_cast<Index>(work_bytes_); }
  void load() override { range(0, pages_ * page_bytes_); }

  const std::uint8_t* range(Index begin, Index end) override {
    const Index first = begin / page_bytes_, last = ceil_div(end, page_bytes_);
    if (first < first_ || last > last_) decode(first, last);
    return pixels_.get() + (begin - first_ * page_bytes_);
  }

 private:
  void require_room(Index pages) const {
    const double needed = static_cast<double>(pages * page_bytes_) + work_bytes_;
    if (needed <= static_cast<double>(budget_)) return;
    throw input_error(ErrorCode::bad_input, {},
                      "{} takes {:.0f} MiB to decode, which is more than a quarter of the memory budget\nRaise "
                      "<memory>, or save it as .npy, which is read a part at a time.",
                      name_, std::ceil(needed / (1 << 20)));
  }

  void decode(Index first, Index last) {
    require_room(last - first);
    pixels_.reset();
    pixels_ = std::make_unique_for_overwrite<std::uint8_t[]>((last - first) * page_bytes_);
    for (Index page = first; page < last; ++page) file_->decode(page, &pixels_[(page - first) * page_bytes_]);
    first_ = first;
    last_ = last;
    if (last - first == pages_) file_.reset();  // so that images which wait their turn hold no descriptors
  }

  std::string name_;
  std::unique_ptr<ImageFile> file_;
  Index pages_, page_bytes_;
  double work_bytes_;
  Index budget_;
  std::unique_ptr<std::uint8_t[]> pixels_;
  Index first_ = 0, last_ = 0;  ///< The pages [first_, last_) are in `pixels_`.
};

}  // namespace

std::unique_ptr<Table> open_image(const std::string& name, std::unique_ptr<ImageFile> file,
                                  const TableOptions& options) {
  const ImageLayout image = file->layout();
  const auto [height, width] = image.shape;
  if (height > most_image_pixels / width) {
    throw InputError(fmt::format("{} has {} x {} pixels, and an image may have at most 2^30\nCut it into tiles.", name,
                                 height, width));
  }
  ArrayLayout layout{.shape = {height, width},
                     .element_size = bytes_of(image.type),
                     .fields = {number_field(image.type)},
                     .image = image.traits};
  if (file->pages() > 1) layout.shape.insert(layout.shape.begin(), file->pages());
  return open_array(name, std::make_unique<DecodedPages>(name, std::move(file), options), std::move(layout), options);
}

}  // namespace scoresweep::detail
