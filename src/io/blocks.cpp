#include "io/blocks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "platform/parallel.hpp"
#include "platform/times.hpp"
#include "platform/values.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index tile_rows = 256;  // keeps the lines that are being filled in the cache

template <class T, class ValueAt>
void fill_side_by_side(Index rows, Index width, Values& out, ValueAt value_at) {
  T* const cells = room_for<T>(out, rows * width);
  for (Index first = 0; first < rows; first += tile_rows) {
    for (Index column = 0; column < width; ++column) {
      for (Index row = first; row < std::min(rows, first + tile_rows); ++row)
        cells[row * width + column] = value_at(column, row);
    }
  }
}

}  // namespace

void throw_in_row(const std::string& file, Index rows_before, const ParseError& error) {
  throw InputError(fmt::format("{}, row {}: {}", file, rows_before + 1, error.problem));
}

void throw_list_length(const std::string& column, Index found, Index wanted) {
  throw ParseError{
      fmt::format("column '{}' holds a list of {}, but the first has {}\nGive every row one value for each class.",
                  clipped(column), found, wanted)};
}

std::int32_t TextDictionary::add_uncached(std::string_view text) { return names_.add(text); }

void view_numbers(Values& values, DataType type, Index rows, Index width) {
  values.view = {{values.storage.data(), rows * width, type}, width};
}

void view_texts(Values& values, std::vector<std::string> names, Index rows, Index width) {
  view_numbers(values, DataType::i32, rows, width);
  values.names = std::move(names);
  values.view.values.names = values.names;
}

MatrixView rows_of(const MatrixView& view, Index first, Index rows) {
  MatrixView part = view;
  part.values.data =
      static_cast<const std::byte*>(view.values.data) + first * view.columns * bytes_of(view.values.type);
  part.values.size = rows * view.columns;
  return part;
}

std::string text_at(const ArrayView& values, Index index) {
  const std::uint64_t bits = Column{values.data, values.type}.bits(index);
  if (!values.names.empty()) return bits < values.names.size() ? values.names[bits] : "";
  const Codec codec(values.type, Order::lowest_first);
  if (values.ticks_per_day > 0) {
    const auto ticks = static_cast<std::int64_t>(exactly(number_of(codec, codec.key(bits))));
    return ticks == missing_ticks ? "" : time_text(time_of(ticks, values.ticks_per_day));
  }
  return codec.is_nan(bits) ? "" : label_of(codec, codec.key(bits));
}

void interleave(std::span<const ArrayView> columns, Kind kind, Values& out) {
  const Index rows = columns.front().size, width = std::ssize(columns);
  const DataType type = columns.front().type;
  if (std::ranges::all_of(columns, [&](const ArrayView& one) { return one.type == type && one.names.empty(); })) {
    with_word(type, [&]<class Word>(Word) {
      fill_side_by_side<Word>(rows, width, out, [&](Index column, Index row) {
        return static_cast<const Word*>(columns[column].data)[row];
      });
    });
    return view_numbers(out, type, rows, width);
  }
  if (kind == Kind::number || kind == Kind::count) {
    fill_side_by_side<double>(rows, width, out, [&](Index column, Index row) {
      return Column{columns[column].data, columns[column].type}.value(row);
    });
    return view_numbers(out, DataType::f64, rows, width);
  }
  Names names;
  std::vector<std::unordered_map<std::uint64_t, std::int32_t>> known(width);
  fill_side_by_side<std::int32_t>(rows, width, out, [&](Index column, Index row) {
    const auto [place, is_new] =
        known[column].try_emplace(Column{columns[column].data, columns[column].type}.bits(row));
    if (is_new) place->second = names.add(text_at(columns[column], row));
    return place->second;
  });
  view_texts(out, names.list(), rows, width);
}

void concatenate(std::span<Values* const> blocks, int threads, Values& out) {
  constexpr std::size_t few_names = 1024;  // more are ids, which are not worth comparing
  const MatrixView& first = blocks.front()->view;
  const Index size = bytes_of(first.values.type);
  std::vector<Index> starts{0};
  std::vector<std::string> names;
  std::unordered_map<std::string, std::int32_t> known;
  std::vector<std::vector<std::int32_t>> places(blocks.size());
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    Values& block = *blocks[index];
    starts.push_back(starts.back() + block.view.values.size);
    for (std::string& name : block.names) {
      const auto next = static_cast<std::int32_t>(names.size());
      places[index].push_back(block.names.size() > few_names ? next : known.try_emplace(name, next).first->second);
      if (places[index].back() == next) names.push_back(std::move(name));
    }
  }
  auto* const bytes = room_for<std::byte>(out, starts.back() * size);
  parallel_for(std::ssize(blocks), threads, [&](Index index, int /*worker*/) {
    const ArrayView& own = blocks[index]->view.values;
    if (names.empty()) {
      std::copy_n(static_cast<const std::byte*>(own.data), own.size * size, bytes + starts[index] * size);
      return;
    }
    const auto* const from = static_cast<const std::int32_t*>(own.data);
    std::transform(from, from + own.size, reinterpret_cast<std::int32_t*>(bytes) + starts[index],
                   [table = places[index].data()](std::int32_t place) { return table[place]; });
  });
  if (names.empty()) return view_numbers(out, first.values.type, starts.back() / first.columns, first.columns);
  view_texts(out, std::move(names), starts.back() / first.columns, first.columns);
}

}  // namespace scoresweep::detail
