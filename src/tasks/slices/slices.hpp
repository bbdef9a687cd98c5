// A task's slices: a part for each, the routing of rows to them, and their order in a report.
#pragma once

#include <functional>

#include "engine/row_partition.hpp"
#include "tasks/part.hpp"
#include "tasks/slices/slicer.hpp"

namespace scoresweep::detail {

class Slices {
 public:
  /// A slice that a report shows.
  struct Entry {
    std::string by, value;
    std::vector<std::string> values;
    Part* part;
  };
  struct Listing {
    std::vector<Entry> shown;
    std::uint64_t hidden = 0;  ///< Those with some rows, but fewer than `min_slice_rows`.
  };
  using MakePart = std::function<std::unique_ptr<Part>()>;
  /// Takes the rows of a chunk that are in one slice.
  using Feeder = std::function<void(Part&, Processor&, const Chunk&)>;

  /// `first_by` is the role of a chunk's first `by` array. Throws InputError for options that do not go together.
  Slices(Workspace& workspace, const Options& options, std::size_t first_by, MakePart make_part);

  const std::vector<std::string>& by() const { return by_; }
  Index parts() const { return part_count_; }

  /// Throws InputError unless a batch has the `by` arrays.
  void check(const Chunk& batch) const;
  void begin_batch();
  /// The chunk is row-major and in host memory, and its labels are coded.
  void route(Chunk& chunk, const Feeder& feed);

  /// In the order of a report. It sweeps nothing. Collective under MPI.
  Listing list();
  void warn(const Listing& listing, std::vector<std::string>& warnings) const;

  void write(Archive& out);
  void merge_from(ArchiveReader& in, const Renumbering& renumbering);

 private:
  struct Family {
    Slicer slicer;
    std::vector<std::unique_ptr<Part>> parts;  ///< By the slices' codes.

    Family(const std::string& by, const std::vector<SliceSource>& sources) : slicer(by, sources) {}
  };

  void make_new_parts(Family& family);
  /// The chunk without its `by` arrays, in the order of `order_`.
  Chunk arranged(const Chunk& chunk);

  Workspace& workspace_;
  std::vector<std::string> by_;
  std::size_t first_by_, arrays_ = 0;
  Count min_rows_;
  MakePart make_part_;
  std::deque<Family> families_;  ///< One for each of `by_`.
  Index part_count_ = 0;
  RowOrder order_;
  HostBuffers gathered_;
};

}  // namespace scoresweep::detail
