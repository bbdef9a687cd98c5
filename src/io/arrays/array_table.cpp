#include "io/arrays/array_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/arrays/array_bytes.hpp"
#include "io/blocks.hpp"
#include "platform/values.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

struct Axis {
  Index length;
  Index stride;  ///< In bytes.
};

/// Walks the offsets of rows in C order.
class RowCursor {
 public:
  RowCursor(std::vector<Axis> axes, Index row) : axes_(std::move(axes)), index_(axes_.size()) {
    for (std::size_t axis = axes_.size(); axis-- > 0; row /= axes_[axis].length) {
      index_[axis] = row % axes_[axis].length;
      offset_ += index_[axis] * axes_[axis].stride;
    }
  }

  Index next() {
    const Index current = offset_;
    for (std::size_t axis = axes_.size(); axis-- > 0;) {
      offset_ += axes_[axis].stride;
      if (++index_[axis] < axes_[axis].length) break;
      offset_ -= axes_[axis].length * axes_[axis].stride;
      index_[axis] = 0;
    }
    return current;
  }

 private:
  std::vector<Axis> axes_;
  std::vector<Index> index_;
  Index offset_ = 0;
};

template <class Word>
Word load_word(const std::uint8_t* bytes, bool big_endian) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return big_endian ? static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof word)) : word;
}

/// A fixed-width string as UTF-8, without the zeros that pad it.
void load_text(const std::uint8_t* bytes, const ArrayField& field, std::string& text) {
  text.clear();
  if (field.form == ArrayField::Form::bytes) text.assign(bytes, bytes + field.size);
  for (Index at = 0; field.form == ArrayField::Form::utf32 && at < field.size; at += 4)
    append_character(text, load_word<std::uint32_t>(bytes + at, field.big_endian));
  text.erase(field.ends_at_zero ? std::min(text.find('\0'), text.size()) : text.find_last_not_of('\0') + 1);
}

bool takes_text(const Selection& selection) { return selection.kind == Kind::text || selection.kind == Kind::value; }

/// An enumeration's values are numbers too, and a condition may speak of those.
bool takes_levels(const Selection& selection, const ArrayField& field) {
  if (field.levels.empty() || !takes_text(selection) || selection.width() > 1) return false;
  const Predicate* const predicate = selection.must_meet.get();
  return !field.enumerates || predicate == nullptr || !predicate->has_numbers() ||
         std::ranges::count(field.levels, predicate->condition().values.front()) > 0;
}

bool can_serve(const ArrayField& field, const Selection& selection) {
  if (field.ticks_per_day > 0) return selection.kind == Kind::value;
  return field.form == ArrayField::Form::number || (field.form != ArrayField::Form::other && takes_text(selection));
}

class ArrayTable final : public CountedTable {
 public:
  ArrayTable(const std::string& path, std::unique_ptr<ArrayBytes> bytes, ArrayLayout layout,
             const TableOptions& options)
      : CountedTable(path), layout_(std::move(layout)), options_(options), bytes_(std::move(bytes)) {
    set_traits({.enumerates = std::ranges::any_of(layout_.fields, &ArrayField::enumerates), .image = layout_.image});
    const Index rank = std::ssize(layout_.shape);
    axes_.resize(rank);
    for (Index step = 0; step < rank; ++step) {
      const Index axis = layout_.fortran_order ? step : rank - 1 - step;
      axes_[axis] = {layout_.shape[axis], elements_ * layout_.element_size};
      elements_ *= layout_.shape[axis];
    }
    if (elements_ > 0) find_columns(options.class_axis);  // otherwise, like an empty file, it has none
  }

  std::optional<ListShape> list_shape(Index column) const override {
    if (!layout_.records || layout_.fields[column].items == 0) return std::nullopt;
    return ListShape{layout_.fields[column].items, true};
  }
  std::optional<std::vector<Index>> shape() const override {
    std::vector<Index> lengths = layout_.shape;
    std::erase(lengths, 1);
    return layout_.records ? std::nullopt : std::optional(lengths);
  }
  std::vector<Index> row_shape(const Selection& selection) const override {
    std::vector<Index> lengths = layout_.shape;
    if (!takes_elements(selection)) lengths.erase(lengths.begin() + column_axis_);
    if (!layout_.image) std::erase(lengths, 1);
    return lengths;
  }
  Index extent(const Selection& selection) const override {
    return takes_elements(selection) ? elements_ : elements_ / axes_[column_axis_].length;
  }
  Index bytes_to_load() const override { return bytes_->bytes_to_load(); }
  void load() override { bytes_->load(); }

  Index read(std::span<const Selection> selections, std::span<Values> values) override {
    constexpr Index in_place_blocks = 8;  // what is mapped and read in place costs no memory of ours
    const Index rows = extent(selections.front());
    const bool by_rows =
        std::ranges::all_of(selections, [&](const Selection& one) { return is_row_major(one) && extent(one) == rows; });
    if (rows == 0) return 0;
    const Index stride = elements_ / rows * layout_.element_size;
    if (!by_rows) bytes_->map();
    Index row_bytes = bytes_->is_mapped() ? 1 : stride;
    for (const Selection& selection : selections) row_bytes += selection.width() * field_of(selection, 0).size;
    const bool in_place = bytes_->is_mapped() && std::ranges::all_of(selections, [&](const Selection& selection) {
                            return is_zero_copy(selection);
                          });
    const Index most =
        ceil_div(options_.block_bytes * (in_place ? in_place_blocks : 1), std::max<Index>(row_bytes - 1, 1));
    Index block = options_.block_rows(most, ImageShape::of(row_shape(selections.front())));
    if (layout_.image && layout_.shape.size() > 2 && by_rows) block = rows_to_page_end(block, rows / layout_.shape[0]);
    const Index count = std::min(block, std::min(end_, rows) - next_);
    if (count <= 0) return 0;
    const Index begin = by_rows ? next_ * stride : 0;
    const Window window{bytes_->range(begin, by_rows ? begin + count * stride : rows * stride), begin};
    for (std::size_t index = 0; index < selections.size(); ++index) {
      read_selection(selections[index], window, count, values[index]);
      const ArrayField& field = field_of(selections[index], 0);
      values[index].view.values.ticks_per_day = field.ticks_per_day;
      if (!takes_levels(selections[index], field)) continue;
      values[index].view.values.names = field.levels;
      values[index].view.values.ordered = field.ordered;
    }
    next_ += count;
    return count;
  }

 private:
  struct Window {
    const std::uint8_t* data;
    Index offset;  ///< Of `data` within the array.
  };

  void find_columns(Index class_axis) {
    const Index rank = std::ssize(axes_);
    std::vector<std::string> names(1);
    if (layout_.records) {
      names.clear();
      for (const ArrayField& field : layout_.fields) names.push_back(field.name);
    } else if (rank >= 2) {
      column_axis_ = class_axis < 0 ? rank + class_axis : class_axis;
      if (column_axis_ < 0 || column_axis_ >= rank)
        throw input_error(ErrorCode::bad_input, {}, "{} has {} axes, so <class_axis> must be from {} to {}", name(),
                          rank, -rank, rank - 1);
      const Index count = std::min(axes_[column_axis_].length, most_table_columns + 1);
      bytes_->require_at_least(count);
      names.resize(count);
    }
    set_columns(std::move(names));
  }

  /// Up to `most` rows that are whole pages or lie within one, so that no page is decoded twice.
  Index rows_to_page_end(Index most, Index page_rows) const {
    const Index done = next_ % page_rows;
    return done == 0 && most > page_rows ? most / page_rows * page_rows : std::min(most, page_rows - done);
  }

  bool takes_elements(const Selection& selection) const { return selection.columns.empty() || column_axis_ < 0; }
  const ArrayField& field_of(const Selection& selection, std::size_t index) const {
    return layout_.fields[layout_.records ? selection.columns[index] : 0];
  }
  bool in_c_order() const { return !layout_.fortran_order || shape().value_or(layout_.shape).size() <= 1; }

  /// Whether each row lies after the one before, whole.
  bool is_row_major(const Selection& selection) const {
    return in_c_order() && (takes_elements(selection) || column_axis_ + 1 == std::ssize(axes_));
  }

  /// Whether a selection is already a contiguous, aligned array of native numbers, row by row.
  bool is_zero_copy(const Selection& selection) const {
    const ArrayField& field = field_of(selection, 0);
    const bool whole_rows = takes_elements(selection) ||
                            (column_axis_ + 1 == std::ssize(axes_) && selection.columns.size() == columns().size() &&
                             std::ranges::is_sorted(selection.columns));
    return !layout_.records && field.form == ArrayField::Form::number && can_serve(field, selection) &&
           !field.big_endian && in_c_order() && whole_rows && bytes_->is_aligned(field.size);
  }

  /// Where each value of a selection lies within its row.
  std::vector<Index> offsets_of(const Selection& selection) const {
    std::vector<Index> offsets(selection.width());
    for (Index index = 0; index < selection.width(); ++index) {
      const ArrayField& own = field_of(selection, selection.items > 0 ? 0 : index);
      if (!can_serve(own, selection)) {
        throw InputError(fmt::format("{} holds {} values, which cannot be used here\nSave them as float32 or float64.",
                                     name(), own.description));
      }
      if (own.items != selection.items)
        throw InputError(fmt::format("{}: field '{}' has {} values in each row, not {}\nStore every part the same way.",
                                     name(), clipped(own.name), std::max<Index>(own.items, 1),
                                     std::max<Index>(selection.items, 1)));
      const Index item = selection.items == 0 ? 0 : selection.item < 0 ? index : selection.item;
      offsets[index] = takes_elements(selection) ? own.offset + item * own.size
                                                 : selection.columns[index] * axes_[column_axis_].stride;
    }
    return offsets;
  }

  void read_selection(const Selection& selection, Window window, Index count, Values& values) const {
    const ArrayField& field = field_of(selection, 0);
    const Index width = selection.width();
    if (is_zero_copy(selection)) {
      values.view = {{window.data + (next_ * width * field.size - window.offset), count * width, field.type}, width};
      return;
    }
    const auto differs = [&](Index column) { return layout_.fields[column].description != field.description; };
    if (layout_.records && std::ranges::any_of(selection.columns, differs)) {
      std::vector<Values> parts(width);
      std::vector<ArrayView> views;
      for (Index index = 0; index < width; ++index) {
        read_selection({{selection.columns[index]}, selection.kind}, window, count, parts[index]);
        views.push_back(parts[index].view.values);
      }
      return interleave(views, selection.kind, values);
    }
    const std::vector<Index> offsets = offsets_of(selection);
    std::vector<Axis> row_axes = axes_;
    if (!takes_elements(selection)) row_axes.erase(row_axes.begin() + column_axis_);
    RowCursor cursor(row_axes, next_);
    const auto gather = [&](auto value_at) {
      auto* out = room_for<decltype(value_at(window.data))>(values, count * width);
      for (Index row = 0; row < count; ++row) {
        const std::uint8_t* const start = window.data + (cursor.next() - window.offset);
        for (const Index offset : offsets) *out++ = value_at(start + offset);
      }
    };
    if (field.form == ArrayField::Form::number) {
      with_word(field.type, [&]<class Word>(Word) {
        gather([&](const std::uint8_t* at) { return load_word<Word>(at, field.big_endian); });
      });
      return view_numbers(values, field.type, count, width);
    }
    TextDictionary texts;
    std::string text;
    gather([&](const std::uint8_t* at) {
      load_text(at, field, text);
      return texts.add(text);
    });
    view_texts(values, texts.list(), count, width);
  }

  ArrayLayout layout_;
  TableOptions options_;
  std::vector<Axis> axes_;
  Index column_axis_ = -1;
  Index elements_ = 1;
  std::unique_ptr<ArrayBytes> bytes_;
};

}  // namespace

ArrayField number_field(DataType type) {
  return {"", ArrayField::Form::number, type, false, 0, bytes_of(type), type_name(type)};
}

ArrayLayout raw_layout(const std::string& name, Index bytes, DataType type) {
  const Index size = bytes_of(type);
  if (bytes % size != 0) {
    throw InputError(
        fmt::format("{} has {} bytes, which is no whole number of {} values\nIt is cut short, or its extension names "
                    "the wrong type.",
                    name, bytes, type_name(type)));
  }
  return {.shape = {bytes / size}, .element_size = size, .fields = {number_field(type)}};
}

std::unique_ptr<Table> open_array(const std::string& name, std::unique_ptr<Source> source, ArrayLayout layout,
                                  const TableOptions& options) {
  const Index rank = std::ssize(layout.shape);
  Index bytes = layout.element_size;
  for (Index step = 0; step < rank; ++step) {  // in the order of the strides, each of which must fit too
    if (__builtin_mul_overflow(bytes, layout.shape[layout.fortran_order ? step : rank - 1 - step], &bytes))
      throw InputError(name + " has an impossible shape\nSave it again.");
  }
  auto stored = std::make_unique<StoredBytes>(name, std::move(source), layout, bytes, options);
  return open_array(name, std::move(stored), std::move(layout), options);
}

std::unique_ptr<Table> open_array(const std::string& name, std::unique_ptr<ArrayBytes> bytes, ArrayLayout layout,
                                  const TableOptions& options) {
  return std::make_unique<ArrayTable>(name, std::move(bytes), std::move(layout), options);
}

}  // namespace scoresweep::detail
