#include "engine/labels/label_coder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <utility>

#include "platform/parallel.hpp"
#include "platform/values.hpp"
#include "platform/vectors.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::uint64_t small_values = 1 << 20;  // looked up directly; larger ones are hashed
constexpr Index tile_cells = 1 << 14;
constexpr Index task_tiles = 16;

template <class Word>
Word largest_of(const Word* values, Index count) {
  return vectorised([=] {
    Word most = 0;
    for (Index i = 0; i < count; ++i) most = greater(most, values[i]);
    return most;
  });
}

/// How many integers from 0 on span these values, if at least half of those occur; otherwise 0.
template <class Word>
Index dense_span(const Word* values, Index count) {
  const Word largest = largest_of(values, count);
  if (std::cmp_greater_equal(largest, 2 * count)) return 0;
  std::vector<char> occurs(largest + std::size_t{1});
  for (Index i = 0; i < count; ++i) occurs[values[i]] = 1;
  return 2 * std::ranges::count(occurs, 1) >= std::ssize(occurs) ? std::ssize(occurs) : 0;
}

}  // namespace

std::string_view name_at(const Field& field, std::uint64_t bits, const Place& place) {
  if (value_of(bits, field.type) < 0) return {};
  if (bits >= field.names.size()) {
    throw InputError(fmt::format("index {} is past the {} names of {}", bits, field.names.size(), place.field),
                     place.field, place.row);
  }
  return trimmed(field.names[bits]);
}

std::int32_t LabelCoder::Known::find(std::uint64_t bits) const {
  return bits < small.size() ? small[bits] : large.find(bits);
}

void LabelCoder::Known::add(std::uint64_t bits, std::int32_t code) {
  if (first_three.size() < 3) first_three.emplace_back(bits, code);
  if (bits >= small_values) return large.add(bits, code);
  if (bits >= small.size()) small.resize(bits + 1, unknown);
  small[bits] = code;
  ++small_count;
  while (own_codes < small.size() && std::cmp_equal(small[own_codes], own_codes)) ++own_codes;
}

template <class Word, class Code>
Index LabelCoder::Known::translate(const Word* values, Index count, Code* codes) const {
  constexpr Code unknown_code = std::numeric_limits<Code>::min();
  const auto knows_none = [=] { return std::fill_n(codes, count, unknown_code) - codes; };
  if (first_three.empty()) return knows_none();
  if (first_three.size() <= 2) {  // two labels need a comparison and no look-up
    const auto a = static_cast<Word>(first_three.front().first), b = static_cast<Word>(first_three.back().first);
    const auto a_code = static_cast<Code>(first_three.front().second),
               b_code = static_cast<Code>(first_three.back().second);
    const bool knows_all = vectorised([=] {
      Word unknowns = 0;
      SCORESWEEP_SIMD(reduction(| : unknowns))
      for (Index i = 0; i < count; ++i) {
        codes[i] = values[i] == a ? a_code : b_code;
        unknowns |= static_cast<Word>(static_cast<Word>(values[i] != a) & static_cast<Word>(values[i] != b));
      }
      return unknowns == 0;
    });
    return knows_all ? 0 : knows_none();
  }
  const std::int32_t* const table = small.data();
  const Word largest = largest_of(values, count);
  if (largest < own_codes) {
    vectorised(
        [=] { std::transform(values, values + count, codes, [](Word bits) { return static_cast<Code>(bits); }); });
    return 0;
  }
  Index unknowns = 0;
  const auto look_up = [&](Index begin, Index end, auto code_at) {
#pragma GCC unroll 4
    for (Index i = begin; i < end; ++i) {
      const std::int32_t code = code_at(i);
      unknowns += Index{code == unknown};
      codes[i] = static_cast<Code>(greater<std::int32_t>(code, unknown_code));
    }
  };
  if (largest < small.size()) {
    constexpr Index lead = 64, cached_values = 1 << 16;
    const Index fetching = std::cmp_less(largest, cached_values) ? 0 : greater<Index>(count - lead, 0);
    look_up(0, fetching, [=](Index i) {
      __builtin_prefetch(&table[values[i + lead]]);
      return table[values[i]];
    });
    look_up(fetching, count, [=](Index i) { return table[values[i]]; });
    return unknowns;
  }
  std::array<std::int32_t, IdTable::stretch> found;
  for (Index begin = 0; begin < count; begin += IdTable::stretch) {
    const Index end = lesser(begin + IdTable::stretch, count);
    large.find_all(values + begin, end - begin, found.data());
    look_up(begin, end, [&](Index i) { return values[i] < small.size() ? table[values[i]] : found[i - begin]; });
  }
  return unknowns;
}

void LabelCoder::begin_batch() { names_ = {}; }

std::int32_t LabelCoder::learn(const Field& field, std::uint64_t bits, Index row, const Known& known) {
  const Codec codec(field.type, Order::lowest_first);
  const Place place{field_, row, !field.names.empty()};
  if (field.names.empty() && !is_float(field.type))
    return vocabulary_.code_another(label_of(codec, codec.key(bits)), place, known.small_count + known.large.size());
  if (field.names.empty()) return vocabulary_.code(codec.is_nan(bits) ? "" : label_of(codec, codec.key(bits)), place);
  return vocabulary_.code(name_at(field, bits, place), place);
}

template <class Word, class Code>
const void* LabelCoder::code_on_host(const Field& field, Index cells, Index first_row, int threads) {
  Known& known = field.names.empty() ? numbers_[field.type] : names_;
  const Word* const values = field.as<Word>();
  // Classes are usually 0 to K - 1. Numbered in that order they are their own codes, and need no translation.
  if (known.first_three.empty() && field.names.empty() && !is_float(field.type) && vocabulary_.takes_unseen_labels()) {
    for (Index value = 0, span = dense_span(values, std::min(cells, tile_cells)); value < span; ++value)
      known.add(value, learn(field, value, first_row, known));
  }
  // Two labels are usually all that there are. Learning them first spares a tile its look-ups.
  for (Index cell = 0; known.first_three.size() < 2 && cell < std::min(cells, tile_cells); ++cell) {
    if (known.first_three.empty() || values[cell] != known.first_three.front().first)
      known.add(values[cell], learn(field, values[cell], first_row + cell / field.columns, known));
  }
  if (sizeof(Word) == sizeof(Code) && known.own_codes >= 2) {
    std::atomic<bool> are_codes = true;
    parallel_spans(cells, task_tiles * tile_cells, threads, [&](Index begin, Index end, int /*worker*/) {
      if (are_codes && largest_of(values + begin, end - begin) >= known.own_codes) are_codes = false;
    });
    if (are_codes) return values;
  }
  Code* const codes = codes_.get<Code>(0, cells);
  const auto translate = [&](Index tile) {
    const Index first = tile * tile_cells;
    return known.translate(values + first, std::min(tile_cells, cells - first), codes + first);
  };
  // Threads only read what is known. The tiles that hold something new are then done in order.
  std::vector<Index> unknowns(ceil_div(cells, tile_cells));
  parallel_spans(std::ssize(unknowns), task_tiles, threads, [&](Index begin, Index end, int /*worker*/) {
    for (Index tile = begin; tile < end; ++tile) unknowns[tile] = translate(tile);
  });
  std::vector<Index> fresh;
  for (Index tile = 0; tile < std::ssize(unknowns); ++tile) {
    if (unknowns[tile] == 0 || (unknowns[tile] > tile_cells / 8 && translate(tile) == 0)) continue;
    fresh.clear();
    for (Index cell = tile * tile_cells; cell < std::min(cells, (tile + 1) * tile_cells); ++cell) {
      if (codes[cell] == std::numeric_limits<Code>::min()) fresh.push_back(cell);
    }
    for (const Index cell : fresh)
      values[cell] < known.small.size() ? __builtin_prefetch(&known.small[values[cell]])
                                        : known.large.prefetch(values[cell]);
    for (const Index cell : fresh) {
      std::int32_t code = known.find(values[cell]);
      if (code == Known::unknown) {
        code = learn(field, values[cell], first_row + cell / field.columns, known);
        if (known.large.bytes_with(1) > cache_bytes_) known.large = {};
        known.add(values[cell], code);
      }
      codes[cell] = static_cast<Code>(code);
    }
  }
  return codes;
}

DeviceLabelCoder& LabelCoder::device_coder(DataType type, Processor& processor) {
  auto& coder = device_coders_[type];
  if (coder) return *coder;
  const Vocabulary::FixedCodes fixed_codes = vocabulary_.fixed_codes({field_});
  LabelTable table{{type, Order::lowest_first}, {}, {}, fixed_codes.otherwise};
  std::map<Key, std::int32_t> codes;
  for (const auto& [label, code] : fixed_codes.codes) {
    const auto number = parse_number(label);
    const auto key = number && !std::isnan(*number) ? last_key_reaching(table.codec, *number) : std::nullopt;
    if (key && label_of(table.codec, *key) == label) codes[*key] = code;
  }
  for (const auto& [key, code] : codes) {
    table.keys.push_back(key);
    table.codes.push_back(code);
  }
  coder = processor.device()->make_label_coder(table);
  return *coder;
}

void LabelCoder::code(Chunk& chunk, DataType code_type, Processor& processor, int threads) {
  Field& field = chunk[role_];
  if (!field) return;
  if (chunk.is_other_model(role_)) field_ = chunk.name_of(role_);
  if (field.ordered) vocabulary_.declare_order(field.names);
  const Index cells = chunk.rows * field.columns;
  const auto code_as = [&]<class Code>(Code) -> const void* {
    if (field.memory == Memory::device) {
      Code* const codes =
          processor.buffer<Code>(role_ == Role::labels ? BufferUse::labels : BufferUse::predictions, cells);
      device_coder(field.type, processor).code(field, chunk.rows, chunk.first_row, codes, code_type);
      return codes;
    }
    return with_word(
        field.type, [&]<class Word>(Word) { return code_on_host<Word, Code>(field, cells, chunk.first_row, threads); });
  };
  const void* const codes = code_type == DataType::i8 ? code_as(std::int8_t{}) : code_as(std::int32_t{});
  static_cast<Matrix&>(field) = {{codes, code_type}, field.columns};
  field.names = {};
}

void LabelCoder::code_for_stores(Chunk& chunk, Processor& processor, int threads) {
  Field& field = chunk[role_];
  if (!field || field.memory == Memory::host || bytes_of(field.type) > 1)
    return code(chunk, DataType::i8, processor, threads);
  field.coder = &device_coder(field.type, processor);
}

void LabelCoder::synchronize() {
  for (const auto& [type, coder] : device_coders_) {
    std::vector<FirstOccurrence> seen = coder->first_occurrences();
    std::ranges::sort(seen, {}, &FirstOccurrence::row);
    const Codec codec(type, Order::lowest_first);
    for (const FirstOccurrence& occurrence : seen)
      vocabulary_.code(label_of(codec, occurrence.key), {field_, occurrence.row});
  }
}

}  // namespace scoresweep::detail
