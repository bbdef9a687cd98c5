// TIFF, through libtiff. Samples are given as they are stored, and rows as the orientation tag says to show them.
#include <fmt/format.h>
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "io/formats.hpp"
#include "io/images/module/images_pixels.hpp"

namespace scoresweep::detail {
namespace {

std::optional<DataType> sample_type(int format, int bits) {
  using enum DataType;
  if (!std::has_single_bit(static_cast<unsigned>(bits)) || bits > 64) return std::nullopt;
  const int size = std::countr_zero(static_cast<unsigned>(std::max(bits / 8, 1)));
  if (format == SAMPLEFORMAT_UINT) return std::array{u8, u16, u32, u64}[size];
  if (format == SAMPLEFORMAT_INT && bits >= 8) return std::array{i8, i16, i32, i64}[size];
  if (format == SAMPLEFORMAT_IEEEFP && bits >= 16) return std::array{f16, f32, f64}[size - 1];
  return std::nullopt;
}

/// How a page is stored. A strip counts as a tile that is as wide as the page.
struct TiffPage {
  std::uint64_t offset = 0;  ///< Of its directory.
  ImageLayout stored;        ///< Before it is turned.
  int bits = 0;
  int orientation = ORIENTATION_TOPLEFT;
  Index planes = 1;  ///< More if each channel has tiles of its own.
  ImageShape tile;
  bool tiled = false;

  bool is_transposed() const { return orientation >= ORIENTATION_LEFTTOP; }
  ImageLayout shown() const {
    ImageLayout layout = stored;
    if (is_transposed()) std::swap(layout.shape.height, layout.shape.width);
    return layout;
  }
  Index tile_row_bytes() const { return ceil_div(tile.width * (stored.channels / planes) * bits, 8); }
  /// Whether the tiles, one after another, are already the rows of the page.
  bool is_plain() const { return !tiled && planes == 1 && bits >= 8; }
  double work_bytes() const {
    const int copies = int{stored.channels > 1} + int{orientation != ORIENTATION_TOPLEFT};
    const int tiles = is_plain() ? 1 : 2;  // libtiff holds one as it is compressed
    return copies * stored_bytes(stored) +
           tiles * static_cast<double>(tile.height) * static_cast<double>(tile_row_bytes());
  }
};

/// Copies the part of a tile that is inside the page, whose corner is at `top` and `left`.
void place_tile(const TiffPage& page, const std::uint8_t* tile, Index top, Index left, Index plane, std::uint8_t* out) {
  const auto [height, width] = page.stored.shape;
  const Index size = bytes_of(page.stored.type), channels = page.stored.channels;
  const Index samples = std::min(page.tile.width, width - left) * (channels / page.planes);
  for (Index row = 0; row < std::min(page.tile.height, height - top); ++row) {
    const std::uint8_t* const from = tile + row * page.tile_row_bytes();
    std::uint8_t* const to = out + (((top + row) * width + left) * channels + plane) * size;
    if (page.bits < 8) {
      for (Index at = 0, bit = 0; at < samples; ++at, bit += page.bits)
        to[at * page.planes] = from[bit / 8] >> (8 - page.bits - bit % 8) & ((1 << page.bits) - 1);
    } else if (page.planes == 1) {
      std::copy_n(from, samples * size, to);
    } else {
      for (Index at = 0; at < samples; ++at) std::copy_n(from + at * size, size, to + at * page.planes * size);
    }
  }
}

/// An orientation names the sides at which the first stored row and the first stored column are shown.
void turn_page(const TiffPage& page, const std::uint8_t* stored, std::uint8_t* shown) {
  const auto [height, width] = page.shown().shape;
  const int corner = (page.orientation - 1) % 4;  // where the first pixel is, clockwise from the top left
  const bool from_right = corner == 1 || corner == 2, from_bottom = corner >= 2;
  const Index size = bytes_of(page.stored.type);
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      const Index down = from_bottom ? height - 1 - y : y, across = from_right ? width - 1 - x : x;
      const Index at = page.is_transposed() ? across * height + down : down * width + across;
      std::copy_n(stored + at * size, size, shown + (y * width + x) * size);
    }
  }
}

class TiffFile final : public ImageFile {
 public:
  TiffFile(std::shared_ptr<File> file, std::string name, const TableOptions& options)
      : file_(std::move(file)), size_(file_->size()), name_(std::move(name)) {
    open(std::max<Index>(image_budget(options), 1 << 24));
    const Index stated = least_pages();
    do {
      const bool is_extra = (field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
      if (!is_extra) pages_.push_back(read_page());
    } while (next_directory());
    require(!pages_.empty() && pages() >= stated);
    layout_ = pages_.front().shown();
    if (std::ranges::any_of(pages_, [&](const TiffPage& page) { return page.shown() != layout_; }))
      throw InputError(name_ + " has pages of different sizes or types\nSave each page as a file.");
  }

  const ImageLayout& layout() const override { return layout_; }
  Index pages() const override { return std::ssize(pages_); }
  double work_bytes() const override { return std::ranges::max(pages_, {}, &TiffPage::work_bytes).work_bytes(); }

  void decode(Index number, std::uint8_t* pixels) override {
    const TiffPage& page = pages_[number];
    if (TIFFCurrentDirOffset(tiff_.get()) != page.offset) require(TIFFSetSubDirectory(tiff_.get(), page.offset) != 0);
    const Index bytes = page.stored.shape.pixels() * bytes_of(page.stored.type);
    Bytes unturned(page.orientation != ORIENTATION_TOPLEFT ? bytes : 0);
    Bytes channels(page.stored.channels > 1 ? bytes * page.stored.channels : 0);
    std::uint8_t* const grey = unturned.empty() ? pixels : unturned.data();
    decoding_ = true;
    read_tiles(page, channels.empty() ? grey : channels.data());
    decoding_ = false;
    if (!channels.empty()) keep_grey(name_, page.stored, channels.data(), grey);
    if (!unturned.empty()) turn_page(page, grey, pixels);
  }

 private:
  static TiffFile& of(void* handle) { return *static_cast<TiffFile*>(handle); }

  void open(Index largest_allocation) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), largest_allocation);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
    const auto read = [](thandle_t handle, void* data, tmsize_t bytes) -> tmsize_t {
      const Index got = read_at(*of(handle).file_, static_cast<Index>(of(handle).offset_), data, bytes);
      of(handle).offset_ += got;
      return got;
    };
    const auto seek = [](thandle_t handle, toff_t offset, int from) -> toff_t {
      TiffFile& self = of(handle);
      return self.offset_ = offset + (from == SEEK_CUR ? self.offset_ : from == SEEK_END ? self.size_ : 0);
    };
    const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
    const auto close = [](thandle_t) { return 0; };
    const auto size = [](thandle_t handle) { return of(handle).size_; };
    tiff_.reset(TIFFClientOpenExt("", "rm", this, read, write, seek, close, size, nullptr, nullptr, options.get()));
    require(tiff_ != nullptr);
  }

  static int on_error(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format, va_list values) {
    auto& problem = of(handle).problem_;
    if (problem.front() == '\0') std::vsnprintf(problem.data(), problem.size(), format, values);
    return 1;
  }

  /// The codecs for fax, JPEG and PackBits only warn of bad data, and make up the pixels.
  static int on_warning(TIFF* tiff, void* handle, const char* module, const char* format, va_list values) {
    const bool is_harmless = !of(handle).decoding_ || std::string_view(format).starts_with("Old-style LZW");
    return is_harmless ? 1 : on_error(tiff, handle, module, format, values);
  }

  /// Also throws if libtiff has reported an error, and gone on.
  void require(bool holds) const {
    if (holds && problem_.front() == '\0') return;
    std::string_view problem = problem_.front() == '\0' ? "some of it is missing" : problem_.data();
    if (problem.starts_with(": ")) problem.remove_prefix(2);  // after the name, which libtiff is not given
    throw_damaged_image(name_, fmt::format("it is a damaged or unusual TIFF ({})", problem));
  }

  bool next_directory() {
    if (TIFFLastDirectory(tiff_.get()) != 0) return false;
    require(TIFFReadDirectory(tiff_.get()) != 0);
    return true;
  }

  /// A tag of one value, or its default, or else zero.
  template <class T>
  T field(std::uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  /// ImageJ and tifffile may give a whole stack one directory, and say so only in the description.
  Index least_pages() const {
    const char* text = nullptr;
    if (TIFFGetField(tiff_.get(), TIFFTAG_IMAGEDESCRIPTION, &text) == 0 || text == nullptr) return 1;
    if (std::strstr(text, "\"truncated\": true") != nullptr) return std::numeric_limits<Index>::max();
    const char* const count = std::string_view(text).starts_with("ImageJ=") ? std::strstr(text, "\nimages=") : nullptr;
    return count == nullptr ? 1 : std::strtoll(std::strchr(count, '=') + 1, nullptr, 10);
  }

  void require_one_number(int photometric, Index channels) const {
    std::uint16_t extras = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(tiff_.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    const bool has_alpha = extras == 1 && (kinds[0] != EXTRASAMPLE_UNSPECIFIED || photometric == PHOTOMETRIC_RGB);
    if (photometric <= PHOTOMETRIC_PALETTE && channels - Index{has_alpha} == (photometric == PHOTOMETRIC_RGB ? 3 : 1))
      return;
    throw InputError(fmt::format(
        "{} has colours or channels, where one number is needed for each pixel\nSave it in grey, or as .npy.", name_));
  }

  TiffPage read_page() const {
    const ImageShape shape{field<std::uint32_t>(TIFFTAG_IMAGELENGTH), field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)};
    const int bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE), format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const Index channels = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    std::uint16_t photometric = PHOTOMETRIC_MINISBLACK;
    TIFFGetField(tiff_.get(), TIFFTAG_PHOTOMETRIC, &photometric);
    require_one_number(photometric, channels);
    const std::optional<DataType> type = sample_type(format, bits);
    if (!type || field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) {
      throw InputError(
          fmt::format("{} has {}-bit pixels of a kind that cannot be read\nSave it as plain pages of 8 or "
                      "16 bits, or of float32.",
                      name_, bits));
    }
    const bool is_level = format == SAMPLEFORMAT_UINT && photometric != PHOTOMETRIC_PALETTE;
    const bool tiled = TIFFIsTiled(tiff_.get()) != 0;
    const ImageShape tile =
        tiled ? ImageShape{field<std::uint32_t>(TIFFTAG_TILELENGTH), field<std::uint32_t>(TIFFTAG_TILEWIDTH)}
              : ImageShape{std::min<Index>(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), shape.height), shape.width};
    require(std::min({shape.height, shape.width, tile.height, tile.width}) > 0);
    return {
        .offset = TIFFCurrentDirOffset(tiff_.get()),
        .stored = {.shape = shape,
                   .type = *type,
                   .traits = {.grey_bits = is_level ? bits : 0, .zero_is_white = photometric == PHOTOMETRIC_MINISWHITE},
                   .channels = channels},
        .bits = bits,
        .orientation = field<std::uint16_t>(TIFFTAG_ORIENTATION),
        .planes = field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? channels : 1,
        .tile = tile,
        .tiled = tiled};
  }

  /// Tiles are numbered across, then down, and then by plane.
  void read_tiles(const TiffPage& page, std::uint8_t* out) const {
    const auto [height, width] = page.stored.shape;
    const auto read = page.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    Bytes tile(page.is_plain() ? 0 : page.tile.height * page.tile_row_bytes());
    std::uint32_t number = 0;
    for (Index plane = 0; plane < page.planes; ++plane) {
      for (Index top = 0; top < height; top += page.tile.height) {
        const Index rows = page.tiled ? page.tile.height : std::min(page.tile.height, height - top);
        const Index bytes = rows * page.tile_row_bytes();
        for (Index left = 0; left < width; left += page.tile.width, ++number) {
          std::uint8_t* const into = page.is_plain() ? out + top * page.tile_row_bytes() : tile.data();
          // A tile that was never written has the offset 0, where libtiff may read the header as its pixels.
          require(TIFFGetStrileOffset(tiff_.get(), number) > 0 && read(tiff_.get(), number, into, bytes) == bytes);
          if (!page.is_plain()) place_tile(page, into, top, left, plane, out);
        }
      }
    }
  }

  std::shared_ptr<File> file_;
  toff_t size_;
  toff_t offset_ = 0;
  std::string name_;
  std::array<char, 256> problem_{};  ///< The first that libtiff reported.
  bool decoding_ = false;
  std::vector<TiffPage> pages_;
  ImageLayout layout_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace

ImageFile* scoresweep_open_tiff(const std::shared_ptr<File>& file, const std::string& name,
                                const TableOptions& options) {
  return new TiffFile(file, name, options);
}

}  // namespace scoresweep::detail
