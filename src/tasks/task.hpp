// What the tasks share: checking batches, cutting them to size, routing rows to slices, and archiving.
#pragma once

#include <memory>
#include <optional>

#include "engine/kept_rows.hpp"
#include "engine/labels/vocabularies.hpp"
#include "engine/shape.hpp"
#include "engine/tally/tally.hpp"
#include "platform/work_share.hpp"
#include "tasks/part.hpp"
#include "tasks/slices/gaps.hpp"
#include "tasks/slices/slices.hpp"

namespace scoresweep::detail {

/// The memory that one 2 x 2 table's rates take on their way to a report.
inline constexpr Index table_bytes = 5 << 10;

/// The name of a group, from its segment.
using NameOf = std::function<std::string(std::uint64_t)>;

/// A group's thinned curve, with its exact areas.
struct GroupCurve {
  std::uint64_t segment = 0;
  std::string name;
  double roc_auc = undefined, average_precision = undefined;
  std::vector<CurvePoint> points;
};

/// Where the rows are, for the figures that go through them again. binary/rounds.hpp explains the last two, whose
/// archives serve only between tasks in the same round.
enum class Round : std::uint8_t {
  only,    ///< They are tallied and kept.
  first,   ///< They are tallied, and not kept.
  second,  ///< They are kept, and their tallies come from an archive.
};

class Task {
 public:
  /// `other_models` are the models after the first.
  Task(Workspace& workspace, const Options& options, std::size_t other_models = 0);
  virtual ~Task() = default;

  /// Throws InputError if a batch, whose rows have been counted, does not suit the task or its earlier batches.
  void check(const Chunk& batch) const;
  /// Adds a checked batch. Its host memory is no longer being read when this returns or throws.
  void update(const Chunk& batch, void* stream);
  /// Where in their test set the rows of the next batches lie. A bootstrap draws for them as one run of it would.
  void set_stretch(const Stretch& stretch) { stretch_ = stretch; }
  const Stretch& stretch() const { return stretch_; }
  /// Waits for the processors, and throws InputError for a bad row that they found.
  void synchronize();

  /// The task must have been synchronized.
  void write(Archive& out);
  /// Throws InputError if an archive's arrays or labels do not go with those that are here.
  void check_mergeable(ArchiveReader in) const;
  void merge_from(ArchiveReader& in);
  /// From now on, reports are collective.
  void join(Communicator& communicator) { communicator_ = &communicator; }
  void enter(Round round) { round_ = round; }

  virtual void curve(const CurveSink& sink, Index max_points) { whole().curve(sink, max_points); }
  /// For `binary`, each slice's curve. A point's `class_index` is its slice's place in the report.
  void slice_curves(const CurveSink& sink, Index max_points);
  /// For `binary`, the curves of the `count` largest groups that have both classes, largest first.
  virtual std::vector<GroupCurve> group_curves(std::size_t /*count*/, Index /*max_points*/) { return {}; }
  std::vector<CalibrationBin> cell_calibration() { return whole().cell_calibration(); }

  Workspace& workspace() const { return workspace_; }
  Communicator* communicator() const { return communicator_; }
  Round round() const { return round_; }
  bool has_shape() const { return shape_.has_value(); }
  /// Throws InputError if there have been no rows.
  const Shape& shape() const;
  /// For a tally of this task's scores.
  StoreLayout layout(Codec codec, Segments segments, Index columns, bool slice) const;
  template <class WeightT>
  auto make_tally(Codec codec, Segments segments, Index columns, bool slice) const {
    return std::make_unique<Tally<WeightT>>(workspace_, layout(codec, segments, columns, slice));
  }

 protected:
  /// Waits for the processors, and returns the whole set's part. Throws InputError if it has no rows.
  Part& whole();
  /// That, and then each slice's that a report shows.
  std::vector<Part*> reported_parts();
  /// Changes whenever rows are added.
  Index revision() const { return revision_; }
  Index rows_given() const { return rows_given_; }

  /// `figures_of(part)`, as the part's share of the work on a report.
  template <class FiguresOf>
  auto describe(Part& part, FiguresOf figures_of) {
    const WorkShare share(slices_.by().empty() ? 1 : share_of(part));
    return figures_of(part);
  }

  /// Fills in what all reports have, with the slices that `figures_of(part)` describes.
  template <class Figures, class FiguresOf>
  void finish(Report<Figures>& report, FiguresOf figures_of) {
    const Slices::Listing listing = slices_.list();
    for (const Slices::Entry& slice : listing.shown)
      report.slices.push_back({describe(*slice.part, figures_of), slice.by, slice.value, slice.values});
    report.slices_hidden = listing.hidden;
    if constexpr (requires { set_gaps(report, slices_.by()); }) set_gaps(report, slices_.by());
    slices_.warn(listing, report.warnings);
    report.warnings.insert(report.warnings.end(), workspace_.warnings().begin(), workspace_.warnings().end());
    report.backend = workspace_.backend_name();
    report.bytes_spilled = workspace_.storage()->bytes_spilled();
  }

 private:
  /// Throws InputError unless the batch has the arrays that the task takes.
  virtual void check_arrays(const Chunk& batch) const = 0;
  /// Called once, when the shape is known.
  virtual void on_shape_known() {}
  /// The field to blame for a missing score.
  virtual std::string missing_scores() const { return scores_field(0); }
  /// Whether a batch on the device must be read on the host for the task's own reasons.
  virtual bool needs_host_for(const Chunk& /*batch*/) const { return false; }
  /// Whether the parts read their chunks on the host alone, so that none need be staged.
  virtual bool counts_on_host() const { return false; }
  /// About how much memory a part, its figures and their report take that cannot be spilled.
  virtual Index part_bytes() const = 0;
  virtual std::vector<LabelCoder*> coders() = 0;
  /// Replaces the chunk's labels with codes.
  virtual void code(Chunk& chunk, Processor& processor) = 0;
  virtual std::unique_ptr<Part> make_part(bool slice) = 0;
  virtual void write_labels(Archive& /*out*/) const {}
  /// Throws the InputError that `merge_labels` would, and changes nothing.
  virtual void check_labels(ArchiveReader /*in*/) const {}
  virtual Renumbering merge_labels(ArchiveReader& /*in*/) { return {}; }

  void set_shape(const Shape& shape);
  void require_shape(const Shape& theirs) const;
  /// How many rows of a batch may go to a processor at once. It shrinks with a device's budget.
  Index chunk_rows() const;
  void add_chunks(const Chunk& batch, void* stream, bool in_place);
  void feed(Part& part, Processor& processor, const Chunk& chunk, bool drop_missing);
  void require_room(Index new_parts = 0) const;
  void throw_first_fault();
  double share_of(Part& part);

  Workspace& workspace_;
  Communicator* communicator_ = nullptr;
  Round round_ = Round::only;
  bool drop_missing_;
  Index expected_rows_;
  std::optional<Shape> shape_;
  Stretch stretch_;
  Index rows_given_ = 0;
  Index revision_ = 0;
  std::unique_ptr<Part> whole_;
  Slices slices_;
  HostBuffers laid_out_;
};

/// Makes `PartOf<Weight>` if rows have weights, and `PartOf<Count>` otherwise, as `Base`.
template <class Base, template <class> class PartOf, class... Arguments>
std::unique_ptr<Base> make_by_weight(bool weighted, Arguments&&... arguments) {
  if (weighted) return std::make_unique<PartOf<Weight>>(arguments...);
  return std::make_unique<PartOf<Count>>(arguments...);
}

}  // namespace scoresweep::detail
