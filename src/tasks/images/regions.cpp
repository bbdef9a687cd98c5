#include "tasks/images/regions.hpp"

#include <algorithm>
#include <cstring>

#include "platform/parallel.hpp"

namespace scoresweep::detail {
namespace {

/// Finds the regions of one image after another, by union-find over runs.
class RegionLabeller {
 public:
  RegionLabeller(const Chunk& images, Index height, Index width)
      : codes_(images[Role::labels].as<std::int8_t>()), pixels_(height * width), width_(width) {
    const auto watch = [&](const Field& field) {
      if (field && is_float(field.type)) may_be_missing_.push_back(field);
    };
    watch(images[Role::weights]);
    for (std::size_t model = 0; model <= images.other_models; ++model) watch(images[Role::of_model(model)]);
  }

  void write_sizes(Index image, std::uint32_t* all_sizes) {
    const Index first = image * pixels_;
    join_runs(codes_ + first);
    std::uint32_t* const sizes = all_sizes + first;
    for (const PixelRun& run : runs_) {
      std::fill(sizes + run.begin, sizes + run.end, 1);
      for (const Column& column : may_be_missing_) zero_missing(column, first + run.begin, first + run.end, all_sizes);
    }
    for (std::int32_t index = 0; index < std::ssize(runs_); ++index)
      runs_[root_of(index)].region_size += std::count(sizes + runs_[index].begin, sizes + runs_[index].end, 1);
    for (std::int32_t index = 0; index < std::ssize(runs_); ++index) {
      const std::uint32_t size = runs_[root_of(index)].region_size;
      for (Index pixel = runs_[index].begin; pixel < runs_[index].end; ++pixel) sizes[pixel] *= size;
    }
  }

 private:
  /// Positive pixels side by side, by their places in the image.
  struct PixelRun {
    std::int32_t begin = 0, end = 0;
    std::int32_t parent = 0;        ///< A run of the same region. The region's root is its own parent.
    std::uint32_t region_size = 0;  ///< At the root.
  };

  static void zero_missing(const Column& column, Index begin, Index end, std::uint32_t* counted) {
    with_word(column.type, [&, codec = Codec(column.type, Order::lowest_first)]<class Word>(Word) {
      for (Index pixel = begin; pixel < end; ++pixel)
        counted[pixel] = codec.is_nan(static_cast<const Word*>(column.data)[pixel]) ? 0 : counted[pixel];
    });
  }

  std::int32_t root_of(std::int32_t run) {
    while (runs_[run].parent != run) run = runs_[run].parent = runs_[runs_[run].parent].parent;
    return run;
  }

  void join_runs(const std::int8_t* codes) {
    runs_.clear();
    std::int32_t above = 0;  // the first run that this one, or a later one, may touch
    for (Index end = 0;;) {
      const auto* const found = static_cast<const std::int8_t*>(std::memchr(codes + end, 1, pixels_ - end));
      if (found == nullptr) return;
      const Index begin = found - codes, row = begin / width_ * width_;
      end = std::find_if(found, codes + row + width_, [](std::int8_t code) { return code != 1; }) - codes;
      const auto own = static_cast<std::int32_t>(runs_.size());
      runs_.push_back(
          {.begin = static_cast<std::int32_t>(begin), .end = static_cast<std::int32_t>(end), .parent = own});
      while (runs_[above].begin < row - width_ || runs_[above].end + width_ < begin) ++above;
      for (std::int32_t other = above; runs_[other].begin < row && runs_[other].begin + width_ <= end; ++other) {
        const std::int32_t ours = root_of(own), theirs = root_of(other);
        runs_[std::max(ours, theirs)].parent = std::min(ours, theirs);
      }
    }
  }

  const std::int8_t* codes_;
  Index pixels_, width_;
  std::vector<Column> may_be_missing_;
  std::vector<PixelRun> runs_;
};

}  // namespace

void write_region_sizes(const Chunk& images, Index height, Index width, std::uint32_t* sizes, int threads) {
  constexpr Index task_pixels = 1 << 18;
  const Index pixels = height * width;
  parallel_spans(images.rows / pixels, ceil_div(task_pixels, pixels), threads, [&](Index begin, Index end, int) {
    RegionLabeller labeller(images, height, width);
    for (Index image = begin; image < end; ++image) labeller.write_sizes(image, sizes);
  });
}

}  // namespace scoresweep::detail
