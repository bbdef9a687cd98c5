#include "engine/filter/row_mask.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace scoresweep::detail {
namespace {

constexpr Index most_trail_bytes = 2 << 20;

/// Eight bytes of a mask as the bits of one, the first lowest. There may be fewer at its end.
std::uint8_t mask_bits_at(const std::uint8_t* mask, Index row, Index rows) {
  std::uint64_t word = 0;
  if (row + 8 <= rows) [[likely]] {
    std::memcpy(&word, mask + row, 8);
  } else {
    std::memcpy(&word, mask + row, rows - row);
  }
  return static_cast<std::uint8_t>(word * 0x0102040810204080 >> 56);
}

struct SetBits {
  std::array<std::int32_t, 8> places{};
  std::int32_t count = 0;
};

constexpr std::array<SetBits, 256> set_bits_of_bytes = [] {
  std::array<SetBits, 256> all{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int bit = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) all[byte].places[all[byte].count++] = bit;
    }
  }
  return all;
}();

}  // namespace

std::span<const std::int32_t> RowMask::list() {
  const Index count = rows();
  if (std::ssize(kept_) < count + 8) kept_.resize(count + 8);
  const std::uint8_t* const mask = data();
  std::int32_t* next = kept_.data();
  // Eight places are always written, and the next eight cover those that were not kept, so nothing branches on a row.
  for (std::int32_t row = 0; row < count; row += 8) {
    SetBits own = set_bits_of_bytes[mask_bits_at(mask, row, count)];
    for (std::int32_t& place : own.places) place += row;
    std::memcpy(next, own.places.data(), sizeof own.places);
    next += own.count;
  }
  return {kept_.data(), next};
}

bool RowTrail::is_full() const { return bytes_ >= most_trail_bytes; }

void RowTrail::push(std::vector<std::uint8_t> bits) {
  if (is_full()) {
    stretches_.clear();
    bytes_ = 0;
  }
  bytes_ += std::ssize(bits) + Index{2 * sizeof(Stretch)};
  stretches_.push_back({kept_, input_, std::move(bits)});
}

void RowTrail::add_kept(Index rows) {
  const bool follows_on = !stretches_.empty() && !is_full() && stretches_.back().bits.empty() &&
                          stretches_.back().first_input - stretches_.back().first_kept == input_ - kept_;
  if (!follows_on) push({});
  kept_ += rows;
  input_ += rows;
}

void RowTrail::add(const RowMask& mask, Index kept) {
  const Index rows = mask.rows();
  if (kept == 0) return add_left_out(rows);
  if (kept == rows) return add_kept(rows);
  std::vector<std::uint8_t> bits(ceil_div(rows, 8));
  std::uint8_t* next = bits.data();
  const std::uint8_t* const bytes = mask.data();
  for (Index row = 0; row < rows; row += 8) *next++ = mask_bits_at(bytes, row, rows);
  push(std::move(bits));
  kept_ += kept;
  input_ += rows;
}

Index RowTrail::input_row(Index kept_row) const {
  if (kept_row >= kept_) return input_ + kept_row - kept_;
  const auto after = std::ranges::upper_bound(stretches_, kept_row, {}, &Stretch::first_kept);
  if (after == stretches_.begin()) return -1;
  const Stretch& stretch = *std::prev(after);
  Index row = stretch.first_input, left = kept_row - stretch.first_kept;
  for (const std::uint8_t byte : stretch.bits) {
    const SetBits& own = set_bits_of_bytes[byte];
    if (left < own.count) return row + own.places[left];
    left -= own.count;
    row += 8;
  }
  return row + left;
}

}  // namespace scoresweep::detail
