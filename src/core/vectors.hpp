// Vector code chosen at run time.
#pragma once

#include <cstdlib>

namespace scoresweep::detail {

#if defined(__x86_64__) && !defined(__CUDACC__)

/// Setting SCORESWEEP_NO_AVX2 runs the baseline code on any machine, so that tests reach it.
inline bool has_avx2() {
  static const bool has = __builtin_cpu_supports("avx2") && std::getenv("SCORESWEEP_NO_AVX2") == nullptr;
  return has;
}

template <class Work>
[[gnu::target("avx2"), gnu::flatten]] auto run_with_avx2(Work work) {
  return work();
}

/// Runs `work`, compiled with all that it calls for the widest vectors that this machine has.
template <class Work>
auto vectorised(Work work) {
  return has_avx2() ? run_with_avx2(work) : work();
}

#else

inline bool has_avx2() { return false; }

template <class Work>
auto vectorised(Work work) {
  return work();
}

#endif

}  // namespace scoresweep::detail
