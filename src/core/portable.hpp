// What lets one piece of arithmetic compile for the host and for the device.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#ifdef __CUDACC__
#define SCORESWEEP_HOST_DEVICE __host__ __device__
#define SCORESWEEP_SIMD(...)
#else
#define SCORESWEEP_HOST_DEVICE
#define SCORESWEEP_PRAGMA(...) _Pragma(#__VA_ARGS__)
/// Says that the next loop's turns are independent, apart from the reductions named.
#define SCORESWEEP_SIMD(...) SCORESWEEP_PRAGMA(omp simd __VA_ARGS__)
#endif

#ifdef __CUDA_ARCH__
#define SCORESWEEP_UNROLL _Pragma("unroll")
#define SCORESWEEP_OUT_OF_LINE __noinline__
#else
#define SCORESWEEP_UNROLL
#define SCORESWEEP_OUT_OF_LINE
#endif

namespace scoresweep::detail {

using Index = std::int64_t;
using Uint128 = unsigned __int128;

// SCORESWEEP_FOR_SUMS(lanes, (header), sums...) is `for (header)`, as a vector loop that adds to the doubles named.
// Each lane keeps its own sums, so their last bits depend on the number of lanes. `lanes` is how many AVX2 gives the
// loop: 4, or 8 if it also works on 32-bit values. NEON takes as many, and so gives the same bits.
// clang-format off
#if defined(__aarch64__) && !defined(__CUDACC__)
/// g++ ignores a `simdlen` beyond one vector, and takes as many lanes as a vector has of the loop's narrowest type. So
/// the loop also counts its turns in this type.
template <int lanes>
using Turns = std::conditional_t<lanes == 8, std::uint16_t, std::uint32_t>;

/// Keeps the count from being optimised away, and returns true.
inline bool keep_turns(std::uint32_t turns) {
  asm volatile("" : : "r"(turns));
  return true;
}

#define SCORESWEEP_FOR_SUMS(lanes, header, ...)                            \
  for (Turns<lanes> turns = 0, done = 0; !done; done = keep_turns(turns)) \
    SCORESWEEP_SIMD(reduction(+ : turns, __VA_ARGS__)) for header if (++turns; true)
#else
#define SCORESWEEP_FOR_SUMS(lanes, header, ...) SCORESWEEP_SIMD(reduction(+ : __VA_ARGS__)) for header
#endif
// clang-format on

template <class To, class From>
SCORESWEEP_HOST_DEVICE inline To reinterpret_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// std::min and std::max are host functions, and their references keep loops from being vectorised.
template <class T>
SCORESWEEP_HOST_DEVICE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
SCORESWEEP_HOST_DEVICE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

SCORESWEEP_HOST_DEVICE inline int count_ones(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

SCORESWEEP_HOST_DEVICE constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

/// The first index in [low, high) where `holds` is false, given that it is true up to some point and false after.
template <class Predicate>
SCORESWEEP_HOST_DEVICE Index first_failing(Index low, Index high, Predicate holds) {
  while (low < high) {
    const Index middle = low + (high - low) / 2;
    if (holds(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace scoresweep::detail
