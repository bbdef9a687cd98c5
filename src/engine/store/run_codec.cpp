#include "engine/store/run_codec.hpp"

#include <bit>
#include <cfloat>
#include <numeric>
#include <optional>

#include "platform/vectors.hpp"

namespace scoresweep::detail {
namespace {

/// The low two bits of an entry's first varint. The rest is the step from the last key.
enum Tag : std::uint8_t { negatives_only, positives_only, both_classes, restart };

/// Starts a block whose weights have their squares. Blocks of earlier versions are kept as they are, so each must say.
constexpr std::uint8_t squares_mark = 4 | restart;

bool is_short(Count count) { return count == 1; }
bool is_short(Weight weight) { return weight.low == 0 && weight.rows == 1; }

/// How a class of a tie is written, in a block whose weights have their squares.
enum MassKind : std::uint8_t { no_rows, one_row, any_rows };

/// How a block writes the weights of single rows: as a `real`, or in so many bytes; or all its weights as integers.
enum class Width : std::uint8_t { varint = 0, whole = 1, float32 = 4, float64 = 8 };

bool is_whole(const Weight& weight) {
  const auto fits = [](double part) {
    return part >= 0 && part < 0x1p53 && to_double(static_cast<Count>(part)) == part;
  };
  return weight.low == 0 && fits(weight.high) && fits(weight.squares) && fits(weight.rows);
}

Width narrowest_width(std::span<const TallyEntry<Weight>> entries) {
  Index rows = 0, varint_bytes = 0;
  bool are_floats = true, are_whole = true;
  for (const TallyEntry<Weight>& entry : entries) {
    for (const Weight& weight : {entry.tied.positives, entry.tied.negatives}) {
      are_whole = are_whole && is_whole(weight);
      if (!is_short(weight)) continue;
      ++rows;
      varint_bytes += ceil_div(std::bit_width(varint_of(weight.high)), 7);
      are_floats = are_floats && weight.high <= FLT_MAX && static_cast<float>(weight.high) == weight.high;
    }
  }
  if (are_whole) return Width::whole;
  const Width fixed = are_floats ? Width::float32 : Width::float64;
  return varint_bytes <= rows * static_cast<Index>(fixed) ? Width::varint : fixed;
}

void put_one_row(std::uint8_t*& out, double weight, Width width) {
  if (width == Width::whole) return put_varint(out, static_cast<std::uint64_t>(weight));
  if (width == Width::varint) return put_varint(out, varint_of(weight));
  const std::uint64_t bits = width == Width::float32 ? reinterpret_bits<std::uint32_t>(static_cast<float>(weight))
                                                     : reinterpret_bits<std::uint64_t>(weight);
  std::memcpy(out, &bits, sizeof bits);
  out += static_cast<int>(width);
}

Weight read_one_row(Reader& in, Width width) {
  if (width == Width::whole) return weight_of_rows(1, to_double(in.number()));
  if (width == Width::varint) return weight_of_rows(1, in.real());
  return weight_of_rows(1, width == Width::float32 ? in.fixed<float>() : in.fixed<double>());
}

void put_weight(std::uint8_t*& out, Count count, Width /*width*/) { put_varint(out, count); }
void put_weight(std::uint8_t*& out, Weight weight, Width width) {
  const MassKind kind = is_zero(weight) ? no_rows : is_short(weight) ? one_row : any_rows;
  *out++ = kind;
  if (kind == one_row) put_one_row(out, weight.high, width);
  if (kind != any_rows) return;
  if (width == Width::whole) {
    for (const double part : {weight.high, weight.squares, weight.rows}) put_varint(out, static_cast<Count>(part));
  } else {
    for (const double part : {weight.high, weight.low, weight.squares, weight.rows}) put_varint(out, varint_of(part));
  }
}

/// A block of an earlier version has no width.
template <class WeightT>
WeightT read_weight(Reader& in, std::optional<Width> width) {
  if constexpr (is_weight<WeightT>) {
    if (width) {
      const Index kind = in.number_below(any_rows + 1);
      if (kind != any_rows) return kind == one_row ? read_one_row(in, *width) : Weight{};
      if (width == Width::whole) return {to_double(in.number()), 0, to_double(in.number()), to_double(in.number())};
    }
  }
  return in.mass<WeightT>(width.has_value());
}

}  // namespace

template <class WeightT>
void encode_entries(std::span<const TallyEntry<WeightT>> entries, Bytes& bytes) {
  constexpr std::size_t longest_entry = std::size_t{is_weight<WeightT> ? 13 : 6} * longest_varint;
  bytes.resize(entries.size() * longest_entry + 2);
  std::uint8_t* out = bytes.data();
  Width width = Width::varint;
  if constexpr (is_weight<WeightT>) {
    width = narrowest_width(entries);
    if (!entries.empty()) out = std::ranges::copy(std::array{squares_mark, static_cast<std::uint8_t>(width)}, out).out;
  }
  Position last;
  for (const TallyEntry<WeightT>& entry : entries) {
    if (entry.segment != last.segment || (entry.key - last.key) >> 62 != 0) {
      put_varint(out, restart);
      put_varint(out, entry.segment - last.segment);
      put_varint(out, entry.key);
      last = position_of(entry);
    }
    const std::uint64_t step = (entry.key - last.key) << 2;
    last.key = entry.key;
    const bool positive = is_zero(entry.tied.negatives);
    const WeightT only = positive ? entry.tied.positives : entry.tied.negatives;
    if (is_zero(entry.tied.positives) != positive && is_short(only)) {
      put_varint(out, step | (positive ? positives_only : negatives_only));
      if constexpr (is_weight<WeightT>) put_one_row(out, only.high, width);
    } else {
      put_varint(out, step | both_classes);
      put_weight(out, entry.tied.positives, width);
      put_weight(out, entry.tied.negatives, width);
    }
  }
  bytes.resize(out - bytes.data());
}

template <class WeightT>
void decode_entries(std::span<const std::uint8_t> bytes, std::vector<TallyEntry<WeightT>>& entries) {
  if constexpr (!is_weight<WeightT>) {
    if (is_packed(bytes)) {
      BlockColumns<Count> columns;
      unpack_block(bytes, columns);
      entries.resize(entries.size() + columns.size);
      for (Index i = 0; i < columns.size; ++i)
        entries.end()[i - columns.size] = {
            columns.segment, columns.keys[i], {columns.positives[i], columns.negatives[i]}};
      return;
    }
  }
  std::optional<Width> width;
  if (is_weight<WeightT> && bytes.size() > 2 && bytes.front() == squares_mark) width = static_cast<Width>(bytes[1]);
  if (width && width > Width::whole && width != Width::float32 && width != Width::float64) throw Malformed{};
  Reader in(bytes.subspan(width ? 2 : 0));
  Position at;
  for (bool first = true; !in.done(); first = false) {
    const Position last = at;
    std::uint64_t head = in.number();
    if (head == restart) {
      at.segment += in.number();
      at.key = in.number();
      head = in.number();
    }
    at.key += head >> 2;
    Counts<WeightT> tied;
    if ((head & 3) == both_classes) {
      tied = {read_weight<WeightT>(in, width), read_weight<WeightT>(in, width)};
    } else if constexpr (is_weight<WeightT>) {
      tied = counts_of((head & 3) == positives_only,
                       width ? read_one_row(in, *width) : Weight{in.real(), 0, undefined, undefined});
    } else {
      tied = {head & 1, ~head & 1};
    }
    if ((head & 3) == restart || tied.empty() || (!first && at <= last)) throw Malformed{};
    entries.push_back({at.segment, at.key, tied});
  }
}

void decode_columns(std::span<const std::uint8_t> bytes, BlockColumns<Count>& columns) {
  if (is_packed(bytes)) return unpack_block(bytes, columns);
  std::vector<TallyEntry<Count>> entries;
  entries.reserve(block_entries);
  decode_entries(bytes, entries);
  columns.size = std::ssize(entries);
  if (entries.empty() || columns.size > block_entries || entries.front().segment != entries.back().segment)
    throw Malformed{};
  columns.segment = entries.front().segment;
  for (Index i = 0; i < columns.size; ++i) {
    columns.keys[i] = entries[i].key;
    columns.positives[i] = entries[i].tied.positives;
    columns.negatives[i] = entries[i].tied.negatives;
  }
}

template <class WeightT>
void BlockEncoder<WeightT>::add(const TallyColumns<WeightT>& entries) {
  if (!pending_) pending_ = std::make_unique_for_overwrite<BlockColumns<WeightT>>();
  for (Index first = 0, count = 0; first < entries.size; first += count) {
    count = lesser(entries.size - first, block_entries - pending_->size);
    std::copy_n(entries.keys + first, count, &pending_->keys[pending_->size]);
    std::copy_n(entries.positives + first, count, &pending_->positives[pending_->size]);
    std::copy_n(entries.negatives + first, count, &pending_->negatives[pending_->size]);
    if (segments_.empty() || segments_.back().first != entries.segment) segments_.emplace_back(entries.segment, 0);
    segments_.back().second = pending_->size += count;
    if (pending_->size == block_entries) flush();
  }
}

template <class WeightT>
void BlockEncoder<WeightT>::flush() {
  if (segments_.empty()) return;
  pending_->segment = segments_.front().first;
  const TallyColumns<WeightT> all = pending_->view();
  Block& block = blocks_.emplace_back(Block{{all.segment, all.keys[0]}, all.size});
  const Counts<WeightT> sum = vectorised([all] {
    return Counts<WeightT>{std::accumulate(all.positives, all.positives + all.size, WeightT{}),
                           std::accumulate(all.negatives, all.negatives + all.size, WeightT{})};
  });
  std::memcpy(block.count_bits.data(), &sum, sizeof sum);
  bool is_shortest = false;
  if constexpr (!is_weight<WeightT>) is_shortest = segments_.size() == 1 && pack_block(all, block.held);
  if (!is_shortest) {
    entries_.clear();
    for (const auto& [segment, end] : segments_) {
      for (Index i = std::ssize(entries_); i < end; ++i)
        entries_.push_back({segment, all.keys[i], {all.positives[i], all.negatives[i]}});
    }
    encode_entries<WeightT>(entries_, unpacked_);
    if (block.held.empty() || unpacked_.size() < block.held.size()) block.held = unpacked_;
  }
  segments_.clear();
  pending_->size = 0;
}

template <class WeightT>
void BlockEncoder<WeightT>::move_blocks_to(Run& run) {
  for (Block& block : blocks_) run.append(block, std::move(block.held));
  blocks_.clear();
}

template class BlockEncoder<Count>;
template class BlockEncoder<Weight>;
SCORESWEEP_FOR_BOTH_WEIGHTS(encode_entries);
SCORESWEEP_FOR_BOTH_WEIGHTS(decode_entries);

}  // namespace scoresweep::detail
