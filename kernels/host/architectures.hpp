// Which cards a build can run on, from the architectures that it was built for.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>

namespace scoresweep::detail::gpu {

/// What a build holds for a card, from worst to best. The driver compiles PTX when it is first used.
enum class KernelCode : std::uint8_t { none, unknown, ptx, machine };

/// `architectures` are CMAKE_CUDA_ARCHITECTURES with commas, such as "75-virtual,80-real,90". A `capability` of 86 is
/// compute capability 8.6. Machine code runs on later cards of its major version, and PTX on all later cards.
inline KernelCode code_for(std::string_view architectures, int capability) {
  KernelCode best = architectures.empty() ? KernelCode::unknown : KernelCode::none;
  while (!architectures.empty()) {
    const std::string_view entry = architectures.substr(0, architectures.find(','));
    architectures.remove_prefix(std::min(entry.size() + 1, architectures.size()));
    int built = 0;
    const std::string_view suffix =
        entry.substr(std::from_chars(entry.data(), entry.data() + entry.size(), built).ptr - entry.data());
    const bool same_major = built / 10 == capability / 10;
    if (built == 0) {
      best = std::max(best, KernelCode::unknown);
    } else if (built <= capability && (!suffix.starts_with('a') || built == capability)) {  // 90a is for 9.0 alone
      if (!suffix.ends_with("-real") && (same_major || !suffix.starts_with('f')))
        best = std::max(best, KernelCode::ptx);
      if (!suffix.ends_with("-virtual") && same_major) best = KernelCode::machine;
    }
  }
  return best;
}

/// A driver runs the machine code of every toolkit of its major version, but compiles PTX only from those that are no
/// newer than itself. Versions are as CUDA gives them: 12040 is 12.4.
inline bool needs_newer_driver(KernelCode code, int driver, int toolkit) {
  return code == KernelCode::ptx ? driver < toolkit : driver / 1000 < toolkit / 1000;
}

}  // namespace scoresweep::detail::gpu
