#include "io/array_table.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "core/names.hpp"
#include "core/values.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index most_named_columns = 1 << 22;
constexpr Index page_multiple = 1 << 16;  // a multiple of every page size in use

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
Word load(const std::uint8_t* bytes, bool big_endian) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return big_endian ? static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof word)) : word;
}

/// A fixed-width string as UTF-8, without the zeros that pad it.
void load_text(const std::uint8_t* bytes, const ArrayField& field, std::string& text) {
  text.clear();
  if (field.form == ArrayField::Form::bytes) text.assign(bytes, bytes + field.size);
  for (Index at = 0; field.form == ArrayField::Form::utf32 && at < field.size; at += 4) {
    const std::uint32_t point = std::min(load<std::uint32_t>(bytes + at, field.big_endian), 0x10FFFFU);
    const int extra = int{point >= 0x80} + int{point >= 0x800} + int{point >= 0x10000};
    text += static_cast<char>(extra == 0 ? point : (0xFF80U >> extra) | point >> 6 * extra);
    for (int rest = extra - 1; rest >= 0; --rest) text += static_cast<char>(0x80 | (point >> 6 * rest & 0x3F));
  }
  text.erase(text.find_last_not_of('\0') + 1);
}

class ArrayTable final : public Table {
 public:
  ArrayTable(const File& file, ArrayLayout layout, const TableOptions& options)
      : Table(file.name()), layout_(std::move(layout)), block_bytes_(options.block_bytes), size_(file.size()) {
    const Index rank = std::ssize(layout_.shape);
    axes_.resize(rank);
    Index bytes = layout_.element_size;
    for (Index step = 0; step < rank; ++step) {
      const Index axis = layout_.fortran_order ? step : rank - 1 - step;
      axes_[axis] = {layout_.shape[axis], bytes};
      if (__builtin_mul_overflow(bytes, layout_.shape[axis], &bytes))
        throw InputError(name() + " has an impossible shape\nSave it again.");
    }
    if (bytes != size_ - layout_.data_offset) {
      throw InputError(fmt::format("{} should hold {} bytes of data, but holds {}\n{}", name(), bytes,
                                   size_ - layout_.data_offset,
                                   bytes > size_ - layout_.data_offset ? "It is cut short: copy or save it again."
                                                                       : "Save one array to each file."));
    }
    elements_ = bytes / layout_.element_size;
    if (elements_ == 0) return;  // like an empty file, it has no columns
    find_columns(options.class_axis);
    void* const start = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
    if (start == MAP_FAILED)
      throw MachineError(fmt::format("cannot map {}: {}", name(), std::generic_category().message(errno)));
    map_.reset(static_cast<std::uint8_t*>(start), [size = size_](void* mapped) { munmap(mapped, size); });
  }

  std::optional<std::vector<Index>> shape() const override {
    std::vector<Index> lengths = layout_.shape;
    std::erase(lengths, 1);
    return layout_.records ? std::nullopt : std::optional(lengths);
  }
  std::vector<Index> row_shape(const Selection& selection) const override {
    std::vector<Index> lengths = layout_.shape;
    if (!takes_elements(selection)) lengths.erase(lengths.begin() + column_axis_);
    std::erase(lengths, 1);
    return lengths;
  }
  std::optional<Index> rows(const Selection& selection) const override { return extent(selection); }
  Index extent(const Selection& selection) const override {
    return takes_elements(selection) ? elements_ : elements_ / axes_[column_axis_].length;
  }
  void restrict(Index begin, Index end) override {
    next_ = first_ = begin;
    end_ = end;
  }
  Index position() const override { return next_; }
  Index rows_skipped() const override { return first_; }

  Index read(std::span<const Selection> selections, std::span<Values> values) override {
    constexpr Index in_place_blocks = 8;  // what is read in place costs no memory of ours
    Index row_bytes = 0;
    for (const Selection& selection : selections)
      row_bytes += std::max<Index>(std::ssize(selection.columns), 1) * field_of(selection, 0).size;
    const bool in_place =
        std::ranges::all_of(selections, [&](const Selection& selection) { return lies_ready(selection); });
    const Index most = ceil_div(block_bytes_ * (in_place ? in_place_blocks : 1), std::max<Index>(row_bytes, 1));
    const Index count = std::min(most, std::min(end_, extent(selections.front())) - next_);
    if (count <= 0) return 0;
    release_behind(selections.front());
    for (std::size_t index = 0; index < selections.size(); ++index)
      read_selection(selections[index], count, values[index]);
    next_ += count;
    return count;
  }

 private:
  void find_columns(Index class_axis) {
    const Index rank = std::ssize(axes_);
    std::vector<std::string> names(1);
    if (layout_.records) {
      names.clear();
      for (const ArrayField& field : layout_.fields) names.push_back(field.name);
    } else if (rank >= 2) {
      column_axis_ = class_axis < 0 ? rank - 1 : class_axis;
      if (column_axis_ >= rank)
        throw InputError(fmt::format("{} has {} axes, so --class-axis must be less than that", name(), rank));
      names.resize(std::min(axes_[column_axis_].length, most_named_columns + 1));
    }
    set_columns(names);
  }

  bool takes_elements(const Selection& selection) const { return selection.columns.empty() || column_axis_ < 0; }
  const ArrayField& field_of(const Selection& selection, std::size_t index) const {
    return layout_.fields[layout_.records ? selection.columns[index] : 0];
  }
  bool in_c_order() const { return !layout_.fortran_order || shape().value_or(layout_.shape).size() <= 1; }

  /// Whether a selection is already a contiguous, aligned array of native numbers, row by row.
  bool lies_ready(const Selection& selection) const {
    const ArrayField& field = field_of(selection, 0);
    const bool whole_rows = takes_elements(selection) ||
                            (column_axis_ + 1 == std::ssize(axes_) && selection.columns.size() == columns().size() &&
                             std::ranges::is_sorted(selection.columns));
    return !layout_.records && field.form == ArrayField::Form::number && !field.big_endian && in_c_order() &&
           whole_rows && layout_.data_offset % field.size == 0;
  }

  /// Unmaps what has been read, so that the file does not count as this process's memory.
  void release_behind(const Selection& selection) {
    const bool by_rows = in_c_order() && (takes_elements(selection) || column_axis_ + 1 == std::ssize(axes_));
    const Index done =
        by_rows ? next_ * (elements_ / extent(selection)) * layout_.element_size / page_multiple * page_multiple : 0;
    if (done > released_) madvise(map_.get() + released_, done - released_, MADV_DONTNEED);
    released_ = done;
  }

  void read_selection(const Selection& selection, Index count, Values& values) const {
    const ArrayField& field = field_of(selection, 0);
    const Index width = std::max<Index>(std::ssize(selection.columns), 1);
    const std::uint8_t* const data = map_.get() + layout_.data_offset;
    values.view = {{data + next_ * width * field.size, count * width, field.type}, width};
    if (lies_ready(selection)) return;

    std::vector<Index> offsets(width);
    for (Index index = 0; index < width; ++index) {
      const ArrayField& own = field_of(selection, index);
      const bool is_number = own.form == ArrayField::Form::number;
      if (own.form == ArrayField::Form::other || (!is_number && selection.kind != Kind::text) ||
          own.description != field.description) {
        throw InputError(fmt::format(
            "{} holds {} values, which cannot be used here\nSave them as float32 or float64, all of one type.", name(),
            own.description));
      }
      offsets[index] = takes_elements(selection) ? own.offset : selection.columns[index] * axes_[column_axis_].stride;
    }
    std::vector<Axis> row_axes = axes_;
    if (!takes_elements(selection)) row_axes.erase(row_axes.begin() + column_axis_);
    RowCursor cursor(row_axes, next_);
    const auto gather = [&](auto value_at) {
      values.storage.resize(count * width * sizeof value_at(data));
      auto* out = reinterpret_cast<decltype(value_at(data))*>(values.storage.data());
      for (Index row = 0; row < count; ++row) {
        const std::uint8_t* const start = data + cursor.next();
        for (const Index offset : offsets) *out++ = value_at(start + offset);
      }
      values.view.values.data = values.storage.data();
    };
    if (field.form == ArrayField::Form::number) {
      return with_word(field.type, [&]<class Word>(Word) {
        gather([&](const std::uint8_t* at) { return load<Word>(at, field.big_endian); });
      });
    }
    Names names;
    std::string text;
    gather([&](const std::uint8_t* at) {
      load_text(at, field, text);
      return names.add(text);
    });
    values.names = names.list();
    values.view.values.type = DataType::i32;
    values.view.values.names = values.names;
  }

  ArrayLayout layout_;
  Index block_bytes_;
  Index size_;
  std::vector<Axis> axes_;
  Index column_axis_ = -1;
  Index elements_ = 0;
  std::shared_ptr<std::uint8_t> map_;
  Index first_ = 0;
  Index next_ = 0;
  Index end_ = std::numeric_limits<Index>::max();
  Index released_ = 0;
};

}  // namespace

ArrayLayout raw_layout(const File& file, DataType type) {
  const Index size = bytes_of(type);
  if (file.size() % size != 0) {
    throw InputError(
        fmt::format("{} has {} bytes, which is no whole number of {} values\nIt is cut short, or its extension names "
                    "the wrong type.",
                    file.name(), file.size(), type_name(type)));
  }
  return {0,     {file.size() / size},
          false, size,
          false, {{"", ArrayField::Form::number, type, false, 0, size, type_name(type)}}};
}

std::unique_ptr<Table> open_array(const std::shared_ptr<File>& file, ArrayLayout layout, const TableOptions& options) {
  return std::make_unique<ArrayTable>(*file, std::move(layout), options);
}

}  // namespace scoresweep::detail
