// Unsigned integers wide enough to compare two thresholds' merits without rounding.
#pragma once

#include "core/portable.hpp"

namespace scoresweep::detail {

class Wide {
 public:
  /// The widest product is a squared determinant times two margins: six factors of about 100 bits.
  static constexpr int limbs = 10;

  SCORESWEEP_HOST_DEVICE Wide(Uint128 value) : size_(2) {
    limb_[0] = static_cast<std::uint64_t>(value);
    limb_[1] = static_cast<std::uint64_t>(value >> 64);
    trim();
  }

  SCORESWEEP_HOST_DEVICE friend Wide operator*(const Wide& a, const Wide& b) {
    Wide product(0);
    for (int i = 0; i < a.size_; ++i) product.add_multiple(b, a.limb_[i], i);
    return product;
  }
  SCORESWEEP_HOST_DEVICE friend Wide operator+(Wide a, const Wide& b) {
    a.add_multiple(b, 1, 0);
    return a;
  }
  /// |a - b|
  SCORESWEEP_HOST_DEVICE friend Wide distance(const Wide& a, const Wide& b) {
    const bool a_is_larger = compare(a, b) >= 0;
    Wide rest = a_is_larger ? a : b;
    const Wide& part = a_is_larger ? b : a;
    Uint128 borrow = 0;
    for (int i = 0; i < rest.size_; ++i) {
      const Uint128 digit = Uint128{rest.limb_[i]} - part.limb_[i] - borrow;
      rest.limb_[i] = static_cast<std::uint64_t>(digit);
      borrow = digit >> 127;
    }
    rest.trim();
    return rest;
  }
  /// The sign of a - b.
  SCORESWEEP_HOST_DEVICE friend int compare(const Wide& a, const Wide& b) {
    for (int i = greater(a.size_, b.size_) - 1; i >= 0; --i) {
      if (a.limb_[i] != b.limb_[i]) return a.limb_[i] > b.limb_[i] ? 1 : -1;
    }
    return 0;
  }

 private:
  /// Adds other x factor x 2^(64 shift).
  SCORESWEEP_HOST_DEVICE void add_multiple(const Wide& other, std::uint64_t factor, int shift) {
    Uint128 carry = 0;
    int place = shift;
    for (; place < limbs && (place - shift < other.size_ || carry != 0); ++place) {
      carry += Uint128{other.limb_[place - shift]} * factor + limb_[place];
      limb_[place] = static_cast<std::uint64_t>(carry);
      carry >>= 64;
    }
    size_ = greater(size_, place);
  }
  SCORESWEEP_HOST_DEVICE void trim() {
    while (size_ > 0 && limb_[size_ - 1] == 0) --size_;
  }

  std::uint64_t limb_[limbs] = {};
  int size_;  ///< Limbs from here on are zero.
};

}  // namespace scoresweep::detail
