// PNG, through libpng. Samples are given as they are stored: no gamma, no scaling, and a palette's indexes.
#include <png.h>

#include <array>
#include <bit>
#include <cstdio>

#include "io/formats.hpp"
#include "io/images/module/images_pixels.hpp"

namespace scoresweep::detail {
namespace {

class PngFile final : public ImageFile {
 public:
  PngFile(std::shared_ptr<File> file, std::string name) : file_(std::move(file)), name_(std::move(name)) {
    reader_.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, const char*) {});
    reader_.info = png_create_info_struct(reader_.png);
    if (reader_.info == nullptr) throw std::bad_alloc();
    guarded([&](png_structp png, png_infop info) {
      png_set_read_fn(png, this, on_read);
      png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // `open_image` has the limits
      png_set_benign_errors(png, 0);                               // a wrong checksum of the pixels is one of those
      png_set_check_for_invalid_index(png, 0);                     // an index needs no colour here
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, reinterpret_cast<png_const_bytep>("tRNS"), 1);
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, reinterpret_cast<png_const_bytep>("acTL"), 1);
      png_read_info(png, info);
    });
    const auto& [png, info] = reader_;
    if (png_unknown_chunkp kept = nullptr; png_get_unknown_chunks(png, info, &kept) > 0)
      throw InputError(name_ + " is an animation\nSave a file for each frame, or a TIFF of several pages.");
    const int bits = png_get_bit_depth(png, info);
    layout_ = {.shape = {png_get_image_height(png, info), png_get_image_width(png, info)},
               .type = bits == 16 ? DataType::u16 : DataType::u8,
               .traits = {.grey_bits = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE ? 0 : bits},
               .channels = png_get_channels(png, info)};
  }

  const ImageLayout& layout() const override { return layout_; }
  double work_bytes() const override {
    constexpr double library_rows = 2;
    return (layout_.channels > 1 ? stored_bytes(layout_) : 0) + library_rows * static_cast<double>(row_bytes());
  }

  void decode(Index /*page*/, std::uint8_t* pixels) override {
    Bytes stored(layout_.channels > 1 ? layout_.shape.height * row_bytes() : 0);
    std::uint8_t* const rows = stored.empty() ? pixels : stored.data();
    guarded([&](png_structp png, png_infop info) {
      png_set_packing(png);
      if constexpr (std::endian::native == std::endian::little) png_set_swap(png);
      const int passes = png_set_interlace_handling(png);
      png_read_update_info(png, info);
      for (int pass = 0; pass < passes; ++pass) {
        for (Index row = 0; row < layout_.shape.height; ++row) png_read_row(png, rows + row * row_bytes(), nullptr);
      }
      png_read_end(png, nullptr);
    });
    if (!stored.empty()) keep_grey(name_, layout_, rows, pixels);
  }

 private:
  struct Structs {
    png_structp png = nullptr;
    png_infop info = nullptr;

    ~Structs() { png_destroy_read_struct(&png, &info, nullptr); }
  };

  Index row_bytes() const { return layout_.shape.width * layout_.channels * bytes_of(layout_.type); }

  /// libpng reports an error by a long jump, so `calls` must hold nothing that has a destructor.
  template <class Calls>
  void guarded(Calls calls) {
    if (setjmp(png_jmpbuf(reader_.png)) != 0) throw_damaged_image(name_, problem_.data());
    calls(reader_.png, reader_.info);
  }

  static void on_error(png_structp png, const char* message) {
    auto& problem = static_cast<PngFile*>(png_get_error_ptr(png))->problem_;
    std::snprintf(problem.data(), problem.size(), "it is a damaged PNG (%s)", message);
    png_longjmp(png, 1);
  }

  static void on_read(png_structp png, png_bytep data, std::size_t size) {
    PngFile& self = *static_cast<PngFile*>(png_get_io_ptr(png));
    const auto bytes = static_cast<Index>(size);
    if (read_at(*self.file_, self.offset_, data, bytes) < bytes) png_error(png, "cut short");
    self.offset_ += bytes;
  }

  std::shared_ptr<File> file_;
  std::string name_;
  Index offset_ = 0;
  std::array<char, 256> problem_{};
  Structs reader_;
  ImageLayout layout_;
};

}  // namespace

ImageFile* scoresweep_open_png(const std::shared_ptr<File>& file, const std::string& name,
                               const TableOptions& /*options*/) {
  return new PngFile(file, name);
}

}  // namespace scoresweep::detail
