#include "tasks/task.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "platform/values.hpp"
#include "platform/vectors.hpp"
#include "schema/errors.hpp"
#include "tasks/figures/curves.hpp"
#include "tasks/figures/rates.hpp"

namespace scoresweep::detail {
namespace {

[[noreturn]] void throw_bad_weight(const std::string& found, Index row) {
  throw input_error(ErrorCode::bad_value, {"weights", row},
                    "a weight must be from 0 to {}{}\nNegative weights are not supported, and nor are larger ones.",
                    largest_weight, found);
}

/// The back ends find bad weights too, but cannot say what they were.
void check_weights(const Chunk& chunk) {
  const Field& weights = chunk[Role::weights];
  if (!weights || weights.memory != Memory::host || is_unsigned(weights.type)) return;
  const Codec codec(weights.type, Order::lowest_first);
  const Key zero = codec.key(Key{0});
  const Key most = std::min(last_key_reaching(codec, largest_weight).value_or(0),
                            is_float(weights.type) ? codec.key(codec.largest()) - 1 : codec.last_key());
  with_word(weights.type, [&]<class Word>(Word) {
    const auto is_bad = [=](Word bits) {
      return static_cast<Word>(static_cast<Word>(codec.key(bits) - zero) > static_cast<Word>(most - zero)) &
             static_cast<Word>(!codec.is_nan(bits));
    };
    const bool any = vectorised([=, values = weights.as<Word>(), rows = chunk.rows] {
      Word found = 0;
      for (Index row = 0; row < rows; ++row) found |= is_bad(values[row]);
      return found != 0;
    });
    for (Index row = 0; any && row < chunk.rows; ++row) {
      const Word bits = weights.as<Word>()[row];
      if (is_bad(bits) == 0) continue;
      throw_bad_weight(fmt::format(" (found {})", label_of(codec, codec.key(bits))), chunk.first_row + row);
    }
  });
}

bool is_on_device(const Field& field) { return field && field.memory == Memory::device; }

}  // namespace

Task::Task(Workspace& workspace, const Options& options, std::size_t other_models)
    : workspace_(workspace),
      drop_missing_(options.missing == Missing::drop),
      expected_rows_(options.expected_rows),
      slices_(workspace, options, Role::count + other_models, [this] {
        require_room(1);
        return make_part(true);
      }) {}

const Shape& Task::shape() const {
  if (!shape_)
    throw input_error(ErrorCode::no_rows, {"rows"}, "there are no rows to evaluate\nGive data with at least one row.");
  return *shape_;
}

StoreLayout Task::layout(Codec codec, Segments segments, Index columns, bool slice) const {
  const Index rows = slice ? 0 : std::clamp<Index>(expected_rows_, 0, (Index{1} << 50) / columns);
  return {codec, segments, segments == Segments::by_column ? columns : 1, shape().counted, rows * columns, slice};
}

void Task::check(const Chunk& batch) const {
  if (batch.rows == 0) return;
  check_arrays(batch);
  slices_.check(batch);
  if (shape_ && *shape_ != Shape::of(batch)) {
    throw InputError(
        fmt::format("these rows have {}, but earlier ones have {}\nStore every part of the test set the same way.",
                    Shape::of(batch).describe(), shape_->describe()),
        "scores", rows_given_);
  }
}

void Task::set_shape(const Shape& shape) {
  shape_ = shape;
  on_shape_known();
  whole_ = make_part(false);
}

void Task::update(const Chunk& batch, void* stream) {
  if (batch.rows == 0) return;
  if (!shape_) set_shape(Shape::of(batch));
  ++revision_;
  const auto has_text = [](const Field& field) { return !field.names.empty(); };
  const bool in_place =
      std::ranges::any_of(batch.fields, is_on_device) && !workspace_.on_host() && slices_.by().empty() &&
      !needs_host_for(batch) &&
      std::ranges::none_of(batch.fields, [&](const Field& field) { return is_on_device(field) && has_text(field); });
  const auto hand_back = [&] {
    for (const Processor& processor : workspace_.processors()) {
      if (DeviceBackend* const device = processor.device()) device->end_update();
    }
  };
  try {
    for (const Processor& processor : workspace_.processors()) {
      const auto shared_stream = in_place && processor.index() == 0 ? std::optional(stream) : std::nullopt;
      if (DeviceBackend* const device = processor.device())
        device->begin_update(batch.rows * shape().columns, shared_stream);
    }
    add_chunks(batch, stream, in_place);
  } catch (...) {
    try {
      hand_back();
    } catch (const MachineError&) {  // NOLINT(bugprone-empty-catch): the first error says more
    }
    throw;
  }
  hand_back();
}

Index Task::chunk_rows() const {
  const Index pairs =
      std::max<Index>((std::ssize(shape().other_score_types) + 1) / 2, 1);  // a batch has room for two models
  return std::max<Index>(workspace_.batch_cells() / (shape().columns * pairs), 1);
}

void Task::add_chunks(const Chunk& batch, void* stream, bool in_place) {
  for (LabelCoder* coder : coders()) coder->begin_batch();
  slices_.begin_batch();

  const auto is_resident = [](const Field& field) { return !field || (is_on_device(field) && field.columns == 1); };
  const bool resident = in_place && !shape().clustered && std::ranges::all_of(batch.fields, is_resident);
  for (Index begin = 0, step = 0; begin < batch.rows; begin += step) {
    step = resident ? workspace_.processors().front().limits().resident_rows : chunk_rows();
    Chunk chunk = batch.subchunk(begin, std::min(begin + step, batch.rows));
    chunk.first_row = rows_given_;
    rows_given_ += chunk.rows;
    if (!in_place) download(chunk, stream, laid_out_);
    make_row_major(chunk, laid_out_, workspace_.threads());
    check_weights(chunk);
    Processor& processor = in_place ? workspace_.processors().front() : workspace_.next_processor();
    code(chunk, processor);
    require_room();
    feed(*whole_, processor, chunk, drop_missing_);
    if (workspace_.on_host()) throw_first_fault();
    // A slice's bad rows are the whole set's, which reports them.
    slices_.route(chunk, [&](Part& part, Processor& own, const Chunk& rows) { feed(part, own, rows, true); });
  }
}

void Task::feed(Part& part, Processor& processor, const Chunk& chunk, bool drop_missing) {
  part.keep(chunk);
  if (round_ == Round::second) return;
  for (Index begin = 0, step = chunk.rows; begin < chunk.rows;) {
    Chunk staged = chunk.subchunk(begin, std::min(begin + step, chunk.rows));
    try {
      if (!counts_on_host()) staged = stage(staged, processor);
    } catch (const DeviceFull&) {  // try again with fewer rows at once, or else with fewer held
      processor.end_batch();
      if (chunk_rows() >= staged.rows && !workspace_.spill(processor)) throw;
      step = chunk_rows();
      continue;
    }
    part.add(processor, staged, {staged.rows, staged.first_row, drop_missing, staged[Role::weights]});
    processor.end_batch();
    begin += staged.rows;
  }
}

void Task::require_room(Index new_parts) const {
  workspace_.require_resident((1 + slices_.parts() + new_parts) * part_bytes(),
                              "the figures of the classes and slices");
}

void Task::throw_first_fault() {
  const RowStats row_stats = whole_->row_stats();
  if (row_stats.fault == RowStats::no_fault) return;
  const auto missing = [&](const char* what, const std::string& field) {
    return missing_value(what, field, row_stats.faulty_row());
  };
  switch (row_stats.row_error()) {
    case missing_label: throw missing("label", "labels");
    case missing_prediction: throw missing("prediction", "predicted");
    case missing_score: throw missing("score", missing_scores());
    case missing_weight: throw missing("weight", "weights");
    case missing_group: throw missing("group", "groups");
    case missing_count: throw missing("count", "positives");
    case missing_cluster: throw missing("cluster", "clusters");
    case ignored_prediction:
      throw input_error(ErrorCode::bad_input, {"predicted", row_stats.faulty_row()},
                        "the prediction is the label of <ignore_label>, which is not a class\nList it in <classes> and "
                        "use `multiclass`, so that it counts as wrong.");
    default: throw_bad_weight("", row_stats.faulty_row());
  }
}

void Task::synchronize() {
  if (!whole_) return;
  for (LabelCoder* coder : coders()) coder->synchronize();
  throw_first_fault();
}

Part& Task::whole() {
  static_cast<void>(shape());
  synchronize();
  const RowStats row_stats = whole_->row_stats();
  if (row_stats.rows > 0) return *whole_;
  throw input_error(ErrorCode::no_rows, {"rows"},
                    "no rows are left to evaluate{}\nCheck the columns, <missing> and <ignore_label>.",
                    row_stats.dropped > 0 ? ": all were dropped" : "");
}

std::vector<Part*> Task::reported_parts() {
  std::vector parts{&whole()};
  for (const Slices::Entry& slice : slices_.list().shown) parts.push_back(slice.part);
  return parts;
}

double Task::share_of(Part& part) {
  return to_double(part.row_stats().rows) / to_double(whole_->row_stats().rows) / to_double(slices_.by().size() + 1);
}

void Task::slice_curves(const CurveSink& sink, Index max_points) {
  whole();
  Index place = 0;
  for (const Slices::Entry& slice : slices_.list().shown) slice.part->curve(numbered(sink, place++), max_points);
}

void Task::write(Archive& out) {
  out.put(std::uint64_t{shape_.has_value()});
  if (!shape_) return;
  shape_->write(out);
  write_labels(out);
  whole_->write(out);
  slices_.write(out);
}

void Task::require_shape(const Shape& theirs) const {
  if (theirs == shape()) return;
  throw InputError(fmt::format("it has {}, but the rest have {}\nMake them all from data stored the same way.",
                               theirs.describe(), shape().describe()));
}

void Task::check_mergeable(ArchiveReader in) const {
  if (!shape_ || !in.flag()) return;
  require_shape(Shape::read(in));
  check_labels(in);
}

void Task::merge_from(ArchiveReader& in) {
  if (!in.flag()) return;
  const Shape theirs = Shape::read(in);
  if (!shape_) set_shape(theirs);
  require_shape(theirs);
  ++revision_;
  const Renumbering renumbering = merge_labels(in);
  require_room();
  whole_->merge_from(in, renumbering);
  slices_.merge_from(in, renumbering);
}

}  // namespace scoresweep::detail
