#include "tasks/images/whole_images.hpp"

#include <algorithm>

#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index most_image_pixels = (Index{1} << 31) - 1;

bool is_by_image(const Field& field, const Chunk& batch) { return field && field.size != batch.rows * field.columns; }

/// The values [begin, end) of an array, each `times` over.
Field repeated_values(const Field& array, Index begin, Index end, Index times, void* stream, std::byte* out) {
  HostBuffers downloaded;
  Chunk values = Chunk{.fields = {array}}.subchunk(begin, end);
  download(values, stream, downloaded);
  with_word(array.type, [&]<class Word>(Word) {
    for (Index index = 0; index < values.rows; ++index)
      std::fill_n(reinterpret_cast<Word*>(out) + index * times, times, values[0].as<Word>()[index]);
  });
  values[0].data = out;
  return values[0];
}

}  // namespace

Index pixels_per_image(const BatchBase& base) {
  if (base.height == 0 && base.width == 0) return 0;
  if (base.height > 0 && base.width > 0 && base.height <= most_image_pixels / base.width)
    return base.height * base.width;
  throw input_error(ErrorCode::bad_input, {}, "an image must have from 1 to {} pixels (found {} x {})",
                    most_image_pixels, base.height, base.width);
}

void check_whole_images(const Chunk& batch, const ListedTruths& truths, const BatchBase& base) {
  const Index pixels = pixels_per_image(base);
  if (pixels > 0 && batch.rows % pixels != 0) {
    throw input_error(ErrorCode::bad_input, {},
                      "{} rows are not whole images of {} x {}\nGive every pixel of each image, row by row.",
                      batch.rows, base.height, base.width);
  }
  if (pixels > 0) truths.check(batch.rows);
}

bool has_values_of_images(const Chunk& batch) {
  return std::ranges::any_of(batch.fields, [&](const Field& field) { return is_by_image(field, batch); });
}

SomeImages cut_images(const Chunk& batch, const ListedTruths& truths, const BatchBase& base, Index begin, Index end,
                      HostBuffers& buffers) {
  const Index pixels = pixels_per_image(base), first = begin * pixels, rows = (end - begin) * pixels;
  Chunk of_pixels = batch;
  for (Field& field : of_pixels.fields) {
    if (is_by_image(field, batch)) field = {};
  }
  SomeImages images{of_pixels.subchunk(first, first + rows), truths, base};
  for (std::size_t role = 0; role < batch.fields.size(); ++role) {
    Field& field = images.rows[role];
    if (is_by_image(batch[role], batch)) {
      field = repeated_values(batch[role], begin, end, pixels, base.stream,
                              buffers.get<std::byte>(role, rows * batch[role].row_bytes()));
    }
    if (field) field.size = rows * field.columns;
  }
  if (!truths.offsets.empty()) images.truths.offsets = truths.offsets.subspan(first, rows + 1);
  for (ArrayView& column : images.base.where) {
    column.data = static_cast<const std::byte*>(column.data) + first * bytes_of(column.type);
    column.size = rows;
  }
  if (begin > 0 && base.rows_filtered) images.base.rows_filtered = 0;  // they count with the first images
  return images;
}

}  // namespace scoresweep::detail
