#include "backend/cpu/byte_table.hpp"

#include <cmath>
#include <cstring>

#include "backend/cpu/block_fold.hpp"
#include "backend/cpu/byte_table_avx2.hpp"
#include "backend/cpu/byte_table_neon.hpp"
#include "backend/cpu/forecasts.hpp"

namespace scoresweep::detail::cpu {
namespace {

bool can_scan(Index slots) { return can_scan_pieces() && slots % TablePiece::slots == 0; }

void scan([[maybe_unused]] TablePiece piece, [[maybe_unused]] PiecePositives& positives,
          [[maybe_unused]] PieceMoments* moments) {
#ifdef SCORESWEEP_X86
  avx2::find_positives(piece, positives);
  if (moments != nullptr) avx2::find_moments(piece, *moments);
#elif defined(SCORESWEEP_NEON)
  neon::find_positives(piece, positives);
  if (moments != nullptr) neon::find_moments(piece, *moments);
#endif
}

/// Three keys of each span, weighed so that they have the moments of its negatives. Any parabola then has the same sum
/// over them as over the negatives.
class StandIns {
 public:
  void add(Key first, const PieceMoments& moments) {
    constexpr int reach = span_slots / 4;  // a power of two, so that the weights are exact
    for (int span = 0; span < TablePiece::spans; ++span) {
      const auto& powers = moments.spans[span];
      const double lean = powers[1] / double{reach}, spread = powers[2] / double{reach * reach};
      const Key middle = first + Key{span_slots} * span + span_slots / 2;
      const std::array own{(spread - lean) / 2, powers[0] - spread, (spread + lean) / 2};
      for (int i = 0; i < 3; ++i) {
        keys_[size_ + i] = middle - reach + Key{reach} * i;
        weights_[size_ + i] = own[i];
      }
      size_ += powers[0] > 0 ? 3 : 0;
    }
  }
  Forecast sum(const FoldPlan& plan) const {
    return sum_forecasts(plan, {false, true, keys_.data(), weights_.data(), size_});
  }

  static constexpr Index most_slots = Index{TallyBlock<Count>::capacity} / 3 * span_slots;

 private:
  TallyBlock<Count>::Array<Key> keys_;
  TallyBlock<Count>::Array<double> weights_;
  int size_ = 0;
};

}  // namespace

/// Within a span, the terms of a forecast must differ from a parabola by less than 1e-13 of themselves.
bool ByteTable::can_fold(const FoldPlan& plan, Key first, Index slots) {
  if (!can_scan(slots) || slots > StandIns::most_slots) return false;
  if (plan.link == Link::none) return true;
  constexpr double reach = 0x1p-13;
  const double a = plan.codec.value(first), b = plan.codec.value(first + slots - 1), low = lesser(a, b),
               high = greater(a, b);
  const double width = (high - low) / to_double(slots) * span_slots;
  if (plan.codec.type() != DataType::f32 || !(a * b > 0)) return false;  // such keys are spaced evenly
  if (plan.link == Link::sigmoid) return width <= reach;
  const double least_chance = plan.codec.order() == Order::lowest_first ? low : 1 - high;
  return low > 0 && high < 1 && least_chance > 0x1p-51 && width <= reach * least_chance;
}

bool ByteTable::fold(Sums<Count>& sums, const FoldPlan& plan, Key first, RangeOffset<Count> at) {
  Sums<Count> own;
  PositiveSteps<Count> steps;
  PiecePositives found;
  PieceMoments moments;
  StandIns stand_ins;
  const auto fold_steps = [&] {
    fold_positives(own, plan, steps, at.above, at.total);
    steps.size = 0;
    steps.counts = {};
  };
  for (Index start = 0; start < slots(); start += TablePiece::slots) {
    const TablePiece piece{of(true) + start, of(false) + start};
    scan(piece, found, &moments);
    stand_ins.add(first + start, moments);
    Count folded = 0;  // of the piece's negatives
    for (int begin = 0, count = 0; begin < found.size; begin += count) {
      count = lesser(found.size - begin, TallyBlock<Count>::capacity - steps.size);
      Counts<Count> passed{steps.counts.positives, steps.counts.negatives - folded};
      for (Index i = begin, out = steps.size; i < begin + count; ++i, ++out) {
        const Index place = found.places[i];
        steps.keys[out] = first + start + place;
        steps.negatives[out] = piece.negatives[place];
        steps.negatives_above[out] = passed.negatives + found.negatives_above[i];
        steps.positives_above[out] = passed.positives;
        passed.positives += steps.positives[out] = piece.positives[place];
      }
      steps.size += count;
      folded = found.negatives_above[begin + count - 1] + steps.negatives[steps.size - 1];
      steps.counts = {passed.positives, passed.negatives + folded};
      if (steps.size == TallyBlock<Count>::capacity) fold_steps();
    }
    steps.counts.negatives += found.negatives - folded;
    for (const bool positive : {false, true}) std::memset(of(positive) + start, 0, TablePiece::slots);
  }
  if (moments.most_rows > most_folded) return false;
  fold_steps();
  if (plan.link != Link::none) own.add(stand_ins.sum(plan));
  own.steps = moments.steps;
  const double all = to_double(at.total.both());  // this sum of `untied_term` is exact wherever it might cancel
  own.variance.untied = to_double(own.counts.both()) * all * all - to_double(moments.cubes);
  sums += own;
  return true;
}

void ByteTable::move_to(TallyBlock<Count>& block, Key first) {
  PiecePositives found;
  for (Index start = 0, count = 0; start < slots(); start += count) {
    count = lesser<Index>(TablePiece::slots, slots() - start);
    const TablePiece piece{of(true) + start, of(false) + start};
    if (block.areas_only && can_scan(count)) {  // the negatives between two positives then make one step
      scan(piece, found, nullptr);
      Count added = 0;
      for (int i = 0; i < found.size; ++i) {
        const Index place = found.places[i];
        block.add_new(first + start + place - 1, {0, found.negatives_above[i] - added});
        block.add_new(first + start + place, {piece.positives[place], piece.negatives[place]});
        added = found.negatives_above[i] + piece.negatives[place];
      }
      block.add_new(first + start + count - 1, {0, found.negatives - added});
    } else {
      add_table(block, first + start, piece.positives, piece.negatives, count);
    }
    for (const bool positive : {false, true}) std::memset(of(positive) + start, 0, count);
  }
}

}  // namespace scoresweep::detail::cpu
