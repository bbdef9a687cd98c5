// Finding a row's place on a finished curve. Only the steps that hold positives are needed for that.
#pragma once

#include "core/sums.hpp"

namespace scoresweep::detail {

/// A step that holds positives, with the rows before and through it. Weights are scaled to integers, with
/// each class's total at `scaled_total`.
struct alignas(16) PositiveStep {
  static constexpr double scaled_total = 0x1p61;

  Key key = 0;
  Count positives_above = 0;
  Count negatives_above = 0;
  Count negatives_through = 0;
};

/// The positive steps within a range of keys. They divide the range's rows into buckets: three for each step, and one
/// for the negatives after the last.
///
/// Its index finds a key's step by counting bits, not by searching. The keys are cut into equal bands, and each band
/// into about as many slots as it has steps, so that skewed scores load the slots evenly.
struct StepTable {
  enum Bucket : std::uint8_t { negatives_before, negatives_tied, positives, per_step };
  static constexpr std::uint32_t nowhere = ~0U;
  static constexpr int cell_bits = 5;

  struct alignas(8) Band {
    std::uint32_t first_slot;
    std::uint32_t shift;  ///< From a key's offset in the band to its cell.
  };
  struct alignas(8) Slot {
    std::uint32_t marks;  ///< A bit for each of its cells that holds a step.
    std::uint32_t rank;   ///< The steps before it.
  };
  struct Cell {
    std::uint32_t slot, bit;
  };

  Index size = 0;
  const PositiveStep* steps = nullptr;  ///< With one more, which has the counts above the end of the range.
  Count negatives_above = 0;            ///< Above the range.

  Key lowest = 0, highest = 0;  ///< The keys of the first step and the last.
  int band_shift = 0;
  Band* bands = nullptr;
  Slot* slots = nullptr;

  SCORESWEEP_HOST_DEVICE Index buckets() const { return per_step * (size + 1); }
  SCORESWEEP_HOST_DEVICE Index band_count() const { return static_cast<Index>((highest - lowest) >> band_shift) + 1; }
  SCORESWEEP_HOST_DEVICE Index slot_count() const { return size + band_count() + 1; }

  // A look-up has three stages, each of which reads what the one before has located.

  SCORESWEEP_HOST_DEVICE Cell cell_of(Key key) const {
    const Key offset = lesser(greater(key, lowest), highest) - lowest, number = offset >> band_shift;
    const Band band = bands[number];
    const Key cell = (offset - (number << band_shift)) >> band.shift;
    return {band.first_slot + static_cast<std::uint32_t>(cell >> cell_bits),
            static_cast<std::uint32_t>(cell % (1 << cell_bits))};
  }
  /// The steps before a key of this cell, or fewer if steps share a cell.
  SCORESWEEP_HOST_DEVICE std::uint32_t least_rank(Cell cell) const {
    const Slot slot = slots[cell.slot];
    return slot.rank + count_ones(slot.marks & ((1U << cell.bit) - 1));
  }
  /// The steps before a key, if they are known to be more than `rank`.
  SCORESWEEP_HOST_DEVICE std::uint32_t rank_after(std::uint32_t rank, Key key, Cell cell) const {
    const auto precedes = [&](Index step) { return steps[step].key < key; };
    if (!precedes(++rank)) return rank;
    return static_cast<std::uint32_t>(first_failing(rank + 1, slots[cell.slot + 1].rank, precedes));
  }
  /// `nowhere` for a row that is not used, or a positive without weight.
  SCORESWEEP_HOST_DEVICE std::uint32_t bucket_of(Key key, int code, Cell cell, std::uint32_t rank) const {
    if (steps[rank].key < key) rank = rank_after(rank, key, cell);
    const auto tied = static_cast<std::uint32_t>(steps[rank].key == key) & static_cast<std::uint32_t>(rank < size);
    return static_cast<std::uint32_t>(code) > tied ? nowhere : per_step * rank + tied + code;
  }
  SCORESWEEP_HOST_DEVICE std::uint32_t bucket_of(Key key, int code) const {
    const Cell cell = cell_of(key);
    return bucket_of(key, code, cell, least_rank(cell));
  }

  SCORESWEEP_HOST_DEVICE Count rows_in(Index bucket) const {
    const Index rank = bucket / per_step;
    const PositiveStep* const step = steps + rank;
    if (bucket % per_step == negatives_before)
      return step->negatives_above - (rank == 0 ? negatives_above : step[-1].negatives_through);
    if (rank == size) return 0;
    return bucket % per_step == negatives_tied ? step->negatives_through - step->negatives_above
                                               : step[1].positives_above - step->positives_above;
  }

  /// Twice the number of rows of the other class that are above a bucket's rows, a tie counting half.
  SCORESWEEP_HOST_DEVICE Count twice_above(std::uint32_t bucket) const {
    const PositiveStep* const step = steps + bucket / per_step;
    const std::uint32_t kind = bucket % per_step;
    const Count of_positive = -Count{kind == positives};  // a mask, since a row's class cannot be predicted
    return (of_positive & (step->negatives_above + step->negatives_through)) |
           (~of_positive & (step->positives_above + step[kind % 2].positives_above));
  }
};

// The row jobs that make a table.

/// Writes traced steps as PositiveSteps.
template <class WeightT>
struct WriteSteps {
  const Step<WeightT>* traced = nullptr;
  Index count = 0;
  Counts<WeightT> total;
  PositiveStep* steps = nullptr;

  SCORESWEEP_HOST_DEVICE static Count scaled(Count part, Count /*whole*/) { return part; }
  SCORESWEEP_HOST_DEVICE static Count scaled(Weight part, Weight whole) {
    const double share = is_zero(whole) ? 0 : clip_to_unit(to_double(part) / to_double(whole));
    return static_cast<Count>(share * PositiveStep::scaled_total);
  }
  SCORESWEEP_HOST_DEVICE PositiveStep converted(const Step<WeightT>& step) const {
    const Counts<WeightT> above = step.through - step.tied;
    return {step.key, scaled(above.positives, total.positives), scaled(above.negatives, total.negatives),
            scaled(step.through.negatives, total.negatives)};
  }

  Index items() const { return count; }
  SCORESWEEP_HOST_DEVICE void operator()(Index item) const { steps[item] = converted(traced[item]); }
};

/// A band's slots start at its own number plus its first step's, which leaves room for one more than its steps.
struct WriteBands {
  StepTable table;

  Index items() const { return table.band_count(); }
  SCORESWEEP_HOST_DEVICE Index steps_before(Key band) const {
    return first_failing(0, table.size,
                         [&](Index step) { return (table.steps[step].key - table.lowest) >> table.band_shift < band; });
  }
  SCORESWEEP_HOST_DEVICE void operator()(Index band) const {
    const Index first = steps_before(band);
    int shift = table.band_shift - StepTable::cell_bits;
    for (Index room = steps_before(band + 1) - first + 1; room > 1; room /= 2) --shift;
    table.bands[band] = {static_cast<std::uint32_t>(first + band), static_cast<std::uint32_t>(greater(shift, 0))};
  }
};

/// The first step of each slot writes that slot, and the empty ones before it.
struct WriteSlots {
  StepTable table;

  Index items() const { return table.size + 1; }
  SCORESWEEP_HOST_DEVICE StepTable::Cell cell_at(Index step) const {
    return step < table.size ? table.cell_of(table.steps[step].key)
                             : StepTable::Cell{static_cast<std::uint32_t>(table.slot_count() - 1), 0};
  }
  SCORESWEEP_HOST_DEVICE void operator()(Index step) const {
    const auto rank = static_cast<std::uint32_t>(step);
    const std::uint32_t own = cell_at(step).slot;
    std::uint32_t slot = step == 0 ? 0 : cell_at(step - 1).slot + 1, marks = 0;
    if (slot > own) return;
    for (; slot < own; ++slot) table.slots[slot] = {0, rank};
    for (; step < table.size && cell_at(step).slot == own; ++step) marks |= 1U << cell_at(step).bit;
    table.slots[own] = {marks, rank};
  }
};

/// A row job that looks up one model's scores, all of which are in the table's range. It is given each row's bucket,
/// which is `nowhere` if the table has no steps.
struct StepLookup {
  StepTable table;
  Index rows = 0;
  Column scores;
  Codec codec;
  const std::int8_t* codes = nullptr;

  Index items() const { return rows; }
  SCORESWEEP_HOST_DEVICE Key key(Index row) const { return codec.key(scores.bits(row)); }
};

}  // namespace scoresweep::detail
