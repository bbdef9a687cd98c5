// Vector code chosen at run time.
#pragma once

#include <cstdlib>

namespace scoresweep::detail {

#if defined(__x86_64__) && !defined(__CUDACC__)

#define SCORESWEEP_X86
#define SCORESWEEP_AVX512 gnu::target("avx512f,avx512vl,avx512bw,avx512dq,bmi2,popcnt")

/// Setting SCORESWEEP_NO_AVX2 runs the baseline code on any machine, so that tests reach it.
inline bool has_avx2() {
  static const bool has =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && std::getenv("SCORESWEEP_NO_AVX2") == nullptr;
  return has;
}

/// The parts that every processor from Skylake and Zen 4 on has, if it has any.
inline bool has_avx512() {
  static const bool has = has_avx2() && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("bmi2") &&
                          std::getenv("SCORESWEEP_NO_AVX512") == nullptr;
  return has;
}

template <class Work>
[[gnu::target("avx2"), gnu::flatten]] auto run_with_avx2(Work work) {
  return work();
}

template <class Work>
[[SCORESWEEP_AVX512, gnu::flatten]] auto run_with_avx512(Work work) {
  return work();
}

/// Runs `work`, compiled with all that it calls for the widest vectors that this machine has.
template <class Work>
auto vectorised(Work work) {
  return has_avx512() ? run_with_avx512(work) : has_avx2() ? run_with_avx2(work) : work();
}

#else

inline bool has_avx2() { return false; }
inline bool has_avx512() { return false; }

/// There is one form, which is compiled as those of x86-64 are: apart from its caller, and with all that it calls.
template <class Work>
[[gnu::noinline, gnu::flatten]] auto vectorised(Work work) {
  return work();
}

#endif

#if defined(__aarch64__) && !defined(__CUDACC__)
#define SCORESWEEP_NEON
inline bool has_neon() { return true; }  // as every such processor does
#else
inline bool has_neon() { return false; }
#endif

}  // namespace scoresweep::detail
