// A partitioned (Grace) hash join of several files on an id, within the memory budget. Each file, or set of files, is
// a side. Rows come in the order of the ids' hashes, whatever the budget, and a shard is a range of that order. An id
// that the conditions leave out of one side is left out of all.
#pragma once

#include "io/dataset/id_buckets.hpp"
#include "io/dataset/row_filter.hpp"
#include "platform/names.hpp"

namespace scoresweep::detail {

/// Which side reads one of the dataset's requests, and its index among that side's.
struct JoinPlace {
  std::size_t side = 0;
  std::size_t request = 0;
};

class IdJoin {
 public:
  /// Each side's last request is its ids. Nothing is read until rows are asked for.
  IdJoin(std::span<PairedRows> sides, std::vector<JoinPlace> places, const TableOptions& options);

  /// These throw InputError for an id that is missing, repeated, or not on every side.
  std::vector<MatrixView> peek();
  std::vector<MatrixView> next();

  void take_share(Index index, Index count);
  std::optional<double> progress() const { return static_cast<double>(cursor_.bucket) / IdBuckets::count; }
  Index rows_filtered() const { return cursor_.rows_filtered; }
  /// The row of a side that went into a row that `next` gave. It repeats the join up to there.
  Index row_in_side(std::size_t side, Index row) const;

 private:
  /// How a request's values are kept: texts with their lengths, or numbers as they are.
  struct Form {
    Kind kind = Kind::number;
    DataType type = DataType::f64;
    Index width = 0;  ///< 0 until a row is seen.
  };
  struct Entry {
    Index row = -1;
    std::size_t offset = 0;  ///< Into the side's `values`.
  };
  /// A side's ids that are repeated, or those that another side lacks.
  struct BadIds {
    Index count = 0;
    Index row = std::numeric_limits<Index>::max();  ///< The first such row.
    std::string id;
    std::size_t other = 0;  ///< The side that lacks it.

    void add(Index own_row, std::string_view own_id, std::size_t lacking);
  };
  struct Side {
    std::vector<Entry> entries;  ///< For each id of the cursor.
    Bytes values;
    BadIds repeated, unmatched;
  };
  /// The partition that is in memory: a bucket or, if that is too large, one of several parts of it.
  struct Cursor {
    int bucket = 0;
    Index part = 0;
    Names ids;
    std::vector<Side> sides;
    std::vector<std::int32_t> order;  ///< The ids' numbers, as their rows are given.
    std::int32_t next = 0;
    Index rows_filtered = 0;  ///< In this partition and those before.
  };

  static constexpr Index hash_places = Index{1} << 32, bucket_places = hash_places / IdBuckets::count;
  /// Where an id comes in the order of the rows. Each bucket is a range of places.
  static Index place_of_hash(std::uint64_t hash) {
    return static_cast<Index>(hash % IdBuckets::count * bucket_places + hash / IdBuckets::count % bucket_places);
  }

  bool in_share(Index place) const { return place >= share_begin_ && place < share_end_; }
  std::size_t id_slot(std::size_t side) const { return sides_[side].requests() - 1; }
  void load(std::size_t side);
  void add_rows(std::size_t side, std::span<const MatrixView> views, Index first_row, RowFilter& filter);
  /// Gives `take` the rows that a side has in the cursor's partition, which is one of `parts` of its bucket.
  void visit(const Cursor& cursor, Index parts, std::size_t side, const std::function<void(const IdRow&)>& take) const;
  /// The partition's ids that some side has only in rows that are left out. It adds to the cursor's count.
  Names ids_left_out(Cursor& cursor, Index parts) const;
  /// Loads the next partition, or returns false at the end.
  bool advance(Cursor& cursor) const;
  /// Counts the bad ids of the remaining partitions too.
  [[noreturn]] void throw_bad_ids(Cursor& cursor) const;
  std::vector<MatrixView> gather(Cursor& cursor);

  std::span<PairedRows> sides_;
  std::vector<JoinPlace> places_;
  TableOptions options_;
  std::vector<std::vector<Form>> forms_;  ///< For each side and request.
  std::vector<IdBuckets> buckets_;        ///< For each side, once it is read.
  Index share_begin_ = 0;
  Index share_end_ = hash_places;
  Cursor cursor_;
  std::vector<Values> values_;
};

}  // namespace scoresweep::detail
