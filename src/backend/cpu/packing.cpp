#include "backend/cpu/packing.hpp"

#include <utility>

#include "backend/cpu/packing_avx2.hpp"
#include "backend/cpu/packing_avx512.hpp"
#include "backend/cpu/packing_neon.hpp"
#include "platform/vectors.hpp"

namespace scoresweep::detail::cpu {
namespace {

/// Whether it is time to fold a block, so that what is added next is not cut into scraps.
template <class WeightT>
bool is_nearly_full(const TallyBlock<WeightT>& block) {
  return block.size > block.capacity - block.capacity / 4;
}

}  // namespace

template <class WeightT>
void pack_positives(const TallyBlock<WeightT>& block, int begin, int end, PositiveSteps<WeightT>& steps) {
#ifdef SCORESWEEP_X86
  if constexpr (!is_weight<WeightT>) {
    if (has_avx512()) return avx512::pack_positives(block, begin, end, steps);
  }
#endif
  std::array<int, TallyBlock<WeightT>::capacity> places;
  Counts<WeightT> passed;
  int count = 0;
  for (int i = begin; i < end; ++i) {
    places[count] = i;  // written either way, since a branch here cannot be predicted
    steps.negatives_above[count] = passed.negatives;
    passed.negatives += block.negatives[i];
    count += static_cast<int>(!is_zero(block.positives[i]));
  }
  for (int i = 0; i < count; ++i) {
    steps.keys[i] = block.keys[places[i]];
    steps.negatives[i] = block.negatives[places[i]];
    steps.positives_above[i] = passed.positives;
    passed.positives += steps.positives[i] = block.positives[places[i]];
  }
  steps.counts = passed;
  steps.size = count;
}

template <class Word>
void add_sorted(TallyBlock<Count>& block, Key first, std::span<const Word> words) {
  while (!words.empty()) {
    if (is_nearly_full(block)) block.flush();
    const std::size_t room = lesser<std::size_t>(words.size(), block.capacity - block.size);
    std::size_t taken = 0;
#ifdef SCORESWEEP_X86
    if (has_avx512()) taken = avx512::add_whole_steps(block, first, words, room);
#endif
    if (taken == 0) {
      Index last = block.size - 1;
      Word key = ~(words.front() >> 1);
      Count rows = 0, of_positives = 0;
      const auto take = [&](Word word) {  // with no branch, since ties cannot be predicted
        const Count tied = -Count{word >> 1 == key};
        key = word >> 1;
        last += static_cast<Index>(tied + 1);
        rows = (rows & tied) + 1;
        of_positives = (of_positives & tied) + (word & 1);
        block.keys[last] = first + key;
        block.positives[last] = of_positives;
        block.negatives[last] = rows - of_positives;
      };
      for (; taken < room; ++taken) take(words[taken]);
      for (; taken < words.size() && words[taken] >> 1 == key; ++taken) take(words[taken]);
      block.size = static_cast<int>(last + 1);
    }
    words = words.subspan(taken);
  }
}

template <class WeightT, class Counter>
void add_table(TallyBlock<WeightT>& block, Key first, const Counter* positives, const Counter* negatives, Index slots) {
  for (Index slot = 0; slot < slots;) {
    if (is_nearly_full(block)) block.flush();
#ifdef SCORESWEEP_X86
    if constexpr (sizeof(Counter) < sizeof(Count)) {
      Index next = slot;
      if (has_avx512()) {
        next = avx512::add_slots(block, first, positives, negatives, slot, slots);
      } else if constexpr (sizeof(Counter) == 1) {
        if (has_avx2()) next = avx2::add_slots(block, first, positives, negatives, slot, slots);
      }
      if (std::exchange(slot, next) < next) continue;
    }
#elif defined(SCORESWEEP_NEON)
    if constexpr (sizeof(Counter) == 1) {
      const Index next = neon::add_slots(block, first, positives, negatives, slot, slots);
      if (std::exchange(slot, next) < next) continue;
    }
#endif
    const Index end = lesser<Index>(slots, slot + block.capacity - block.size);
    int filled = block.size;
    for (; slot < end; ++slot) {
      const Counts<WeightT> rows{positives[slot], negatives[slot]};
      block.keys[filled] = first + slot;
      block.positives[filled] = rows.positives;
      block.negatives[filled] = rows.negatives;
      filled += static_cast<int>(!is_zero(rows.positives)) | static_cast<int>(!is_zero(rows.negatives));
    }
    block.size = filled;
  }
}

SCORESWEEP_FOR_BOTH_WEIGHTS(pack_positives);
template void add_sorted(TallyBlock<Count>&, Key, std::span<const std::uint16_t>);
template void add_sorted(TallyBlock<Count>&, Key, std::span<const std::uint32_t>);
template void add_sorted(TallyBlock<Count>&, Key, std::span<const std::uint64_t>);
template void add_table(TallyBlock<Count>&, Key, const std::uint8_t*, const std::uint8_t*, Index);
template void add_table(TallyBlock<Count>&, Key, const std::uint32_t*, const std::uint32_t*, Index);
template void add_table(TallyBlock<Count>&, Key, const Count*, const Count*, Index);
template void add_table(TallyBlock<Weight>&, Key, const Weight*, const Weight*, Index);

}  // namespace scoresweep::detail::cpu
