// Rows spread over buckets by the hash of their id, in memory while they fit and then on disk.
#pragma once

#include <functional>

#include "engine/store/bytes.hpp"
#include "engine/store/file.hpp"
#include "io/table.hpp"

namespace scoresweep::detail {

struct IdRow {
  enum class State : std::uint8_t { kept, left_out, bad };

  std::string_view id;
  Index row = 0;            ///< Within its side.
  std::string_view values;  ///< For a bad row, its error.
  State state = State::kept;
};

/// The same on every machine, so that shards agree on it. Its low byte picks the bucket.
std::uint64_t hash_of_id(std::string_view id);

class IdBuckets {
 public:
  static constexpr int count = 256;

  IdBuckets(Index memory, const TableOptions& options) : memory_(memory), options_(options) {}

  void add(const IdRow& row, std::uint64_t hash);
  Index bytes(int bucket) const { return buckets_[bucket].bytes; }
  /// Gives a bucket's rows in the order they were added.
  void visit(int bucket, const std::function<void(const IdRow&)>& take) const;

 private:
  struct Bucket {
    std::vector<std::pair<Index, Index>> spilled;  ///< Offsets and sizes.
    Writer held;
    Index bytes = 0;
  };

  void spill();

  Index memory_;
  TableOptions options_;
  std::vector<Bucket> buckets_{count};
  Index held_ = 0;
  std::shared_ptr<File> scratch_;
};

}  // namespace scoresweep::detail
