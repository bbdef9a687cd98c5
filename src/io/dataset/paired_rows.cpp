#include "io/dataset/paired_rows.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "engine/filter/row_mask.hpp"
#include "io/dataset/doubts.hpp"
#include "io/dataset/image_checks.hpp"
#include "platform/values.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

/// Where input cannot be cut, every shard reads it all, and takes this many rows in its turn.
constexpr Index stripe_rows = 1 << 12;

std::string name_of(std::vector<std::string> files) {
  std::erase(files, "");
  if (files.empty()) return "an absent mask";
  if (files.size() > 1) return listed(files, 2);
  return files.front() == "-" ? "standard input" : files.front();
}

std::string name_of(const FileSequence& sequence, std::optional<std::size_t> file = std::nullopt) {
  return (file ? sequence.files()[*file] : name_of(sequence.files())) +
         (sequence.member().empty() ? "" : ":" + sequence.member());
}

}  // namespace

PairedRows::PairedRows(std::vector<ResolvedRequest> requests, const TableOptions& options)
    : filtered_(!options.where.empty()) {
  // Every file is opened before any column is chosen, since whether N x 2 scores are pairs depends on the labels.
  const std::vector<ResolvedRequest> as_typed = requests;
  for (ResolvedRequest& resolved : requests) {
    Binding& binding = bindings_.emplace_back(Binding{resolved.request});
    if (resolved.files.empty()) continue;
    binding.sequence = sequence_for(resolved, options_for(resolved, as_typed, options));
    binding.slot = 0;
  }
  const auto label = std::ranges::find_if(bindings_, [](const Binding& binding) { return binding.request.is_label; });
  const Binding& labels = label != bindings_.end() ? *label : bindings_[std::min<std::size_t>(1, bindings_.size() - 1)];
  for (std::size_t index = 0; index < bindings_.size(); ++index) {
    Binding& binding = bindings_[index];
    if (!binding.slot) continue;
    FileSequence& sequence = sequences_[binding.sequence];
    const ChoiceContext context{sequences_[labels.sequence].table(),
                                requests[&labels - bindings_.data()].spec.has_value(),
                                std::ssize(bindings_.front().names), options.id, sequences_.front().table().shape()};
    Selection selection = choose_columns(sequence.table(), requests[index], context, notes_);
    selection.defers_errors = filtered_;
    binding.names = names_of(sequence.table(), selection);
    binding.columns = selection.columns;
    binding.facts = {sequence.table().traits(), sequence.table().row_shape(selection)};
    if (!requests[index].spec) binding.facts.score_like = score_like_columns(sequence.table());
    binding.part = selection.item < 0 ? sequence.member() : fmt::format("{}:{}", sequence.member(), selection.item);
    if (!sequence.member().empty() && selection.columns.empty()) binding.names = {sequence.member()};
    binding.slot = sequence.select(binding.request, requests[index].spec, selection);
  }
  for (FileSequence& sequence : sequences_) sequence.measure_files(sequences_.front());
  origins_.resize(sequences_.size());
  check_images();
  check_lengths();
  note_doubts();
}

void PairedRows::check_images() {
  const FileSequence& first = sequences_.front();
  for (const Binding& binding : bindings_) {
    if (binding.slot) check_grey_levels(sequences_[binding.sequence], binding.request, warnings_);
  }
  for (std::size_t other = 0; other < sequences_.size(); ++other) {
    if (first.options().whole_images) require_images(sequences_[other]);
    for (std::size_t file = 0; pairs_files(other) && file < first.files().size(); ++file)
      require_same_shape(first, file, sequences_[other], file, std::numeric_limits<std::size_t>::max());
  }
}

void PairedRows::note_doubts() {
  const FileSequence& first = sequences_.front();
  doubt_files(first.files(), warnings_);
  for (const FileSequence& other : std::span(sequences_).subspan(1)) {
    if (other.files() == first.files()) continue;
    doubt_files(other.files(), warnings_);
    if (first.options().pair_by == TableOptions::PairBy::order) doubt_names(first.files(), other.files(), warnings_);
    doubt_indexes(first, other, warnings_);
  }
  for (const Binding& labels : bindings_) {
    for (const Binding& other : bindings_) {
      if (!labels.request.is_label || !labels.slot || !other.slot || labels.columns != other.columns ||
          labels.part != other.part || sequences_[labels.sequence].files() != sequences_[other.sequence].files())
        continue;
      if (other.request.flag == spelled("scores") || other.request.flag == spelled("predicted"))
        warnings_.push_back(fmt::format("{} and {} name the same values.", labels.request.flag, other.request.flag));
    }
  }
}

std::size_t PairedRows::sequence_for(ResolvedRequest& resolved, TableOptions options) {
  for (std::size_t index = 0; index < sequences_.size(); ++index) {
    const FileSequence& sequence = sequences_[index];
    const bool sharable =
        sequence.member().empty() && !sequence.table().is_container() && (!resolved.bare || !sequence.table().shape());
    if (sequence.files() == resolved.files && sharable) return index;
  }
  FileSequence sequence(resolved.files, options);
  if (sequence.table().is_container()) options.member = choose_member(sequence.table(), resolved, notes_);
  if (!options.member.empty()) sequence = FileSequence(resolved.files, options);
  for (const std::string& note : sequence.table().notes()) notes_.push_back(note);
  sequences_.push_back(std::move(sequence));
  return sequences_.size() - 1;
}

std::vector<std::string> PairedRows::files() const {
  std::vector<std::string> all;
  for (const FileSequence& sequence : sequences_) {
    const auto is_same = [&](const FileSequence& other) { return other.files() == sequence.files(); };
    if (sequence.member().empty() || &*std::ranges::find_if(sequences_, is_same) == &sequence)
      all.insert(all.end(), sequence.files().begin(), sequence.files().end());
  }
  std::erase(all, "");
  return all;
}

std::string PairedRows::describe_columns() const {
  std::string text;
  for (const Binding& binding : bindings_)
    text += fmt::format("{} {}{};", binding.request.flag, fmt::join(binding.columns, ","), binding.part);
  return text;
}

bool PairedRows::can_restart() const { return std::ranges::all_of(sequences_, &FileSequence::can_reopen); }

bool PairedRows::pairs_files(std::size_t sequence) const {
  return sequences_[sequence].files().size() == sequences_.front().files().size();
}

void PairedRows::throw_unequal(std::size_t other, std::optional<std::size_t> file, Index first_rows,
                               Index other_rows) const {
  if (!file && sequences_.front().has_images() && sequences_[other].has_images()) {
    throw input_error(ErrorCode::bad_input, {},
                      "{} has {} pixels, but {} has {}\nFiles pair by their order, and these are {} and {}. To pair "
                      "them by their names, pass <pair_by=name>.",
                      name_of(sequences_.front()), first_rows, name_of(sequences_[other]), other_rows,
                      sequences_.front().files().size(), sequences_[other].files().size());
  }
  throw input_error(ErrorCode::bad_input, {},
                    "{} has {} rows, but {} has {}\nRows pair by position, so they must be as many. To pair them by a "
                    "column, pass <id>; for text without a header, <header=no>.",
                    name_of(sequences_.front(), file), first_rows, name_of(sequences_[other], file), other_rows);
}

void PairedRows::check_lengths() {
  const FileSequence& first_files = sequences_.front();
  const auto total = [](const std::vector<Index>& rows) { return std::reduce(rows.begin(), rows.end()); };
  for (std::size_t other = 0; other < sequences_.size(); ++other) {
    const auto& ours = first_files.rows_by_file();
    const auto& theirs = sequences_[other].rows_by_file();
    if (theirs) expected_rows_ = total(*theirs);
    if (!ours || !theirs) continue;
    for (std::size_t file = 0; pairs_files(other) && file < ours->size(); ++file) {
      const std::vector<Index>&a = first_files.facts()[file].shape, &b = sequences_[other].facts()[file].shape;
      if (a != b && a.size() > 1 && (b.size() > 1 || (*ours)[file] != (*theirs)[file])) {
        throw input_error(
            ErrorCode::bad_input, {},
            "the rows of {} have shape ({}), but those of {} have ({})\nArrays pair element by element. Check "
            "<class_axis>, pick a column with FILE:NUMBER, or use `multiclass` for a score for each class.",
            name_of(first_files, file), fmt::join(a, ", "), name_of(sequences_[other], file), fmt::join(b, ", "));
      }
      if ((*ours)[file] != (*theirs)[file]) throw_unequal(other, file, (*ours)[file], (*theirs)[file]);
    }
    if (total(*ours) != total(*theirs)) throw_unequal(other, std::nullopt, total(*ours), total(*theirs));
  }
}

/// Reads on only to say how long each side is.
void PairedRows::throw_out_of_step(std::size_t other, Index rows_before) {
  const std::size_t first = std::min(sequences_.front().file(), sequences_[other].file());
  const auto count = [&](FileSequence& sequence) {
    while (sequence.available() > 0 && (!pairs_files(other) || sequence.file() == first))
      sequence.consume(sequence.available());
    return sequence.rows_in_all() - rows_before;
  };
  const Index ours = count(sequences_.front()), theirs = count(sequences_[other]);
  throw_unequal(other, pairs_files(other) ? std::optional(first) : std::nullopt, ours, theirs);
}

Index PairedRows::align() {
  FileSequence& first_files = sequences_.front();
  Index rows = first_files.available();
  for (std::size_t other = 1; other < sequences_.size(); ++other) {
    FileSequence& sequence = sequences_[other];
    const Index theirs = sequence.available();
    if (pairs_files(other) ? sequence.file() != first_files.file() : (theirs == 0) != (first_files.available() == 0)) {
      const FileSequence& behind = sequence.file() < first_files.file() ? sequence : first_files;
      throw_out_of_step(other, pairs_files(other) ? behind.rows_in_all() - behind.rows_of_file() : 0);
    }
    rows = std::min(rows, theirs);
    if (rows > 0 && !pairs_files(other))  // as when a stack of maps pairs with a folder of masks
      require_same_shape(first_files, first_files.file(), sequence, sequence.file(), 2);
  }
  return rows;
}

Index PairedRows::ready_rows() {
  Index rows = align();
  for (; rows > 0 && std::ranges::any_of(sequences_, &FileSequence::is_skipping); rows = align()) pass_over(rows);
  return filtered_ ? std::min(rows, sequences_.front().options().block_rows(RowMask::most_rows, image_shape())) : rows;
}

ImageShape PairedRows::image_shape() const {
  const FileSequence& first = sequences_.front();
  const bool is_known = first.options().whole_images && first.file() < first.files().size();
  return is_known ? ImageShape::of(first.facts()[first.file()].shape) : ImageShape{};
}

Index PairedRows::rows_in_turn(Index rows) const {
  const Index round = stripe_rows * stripe_count_;
  return rows / round * stripe_rows + std::clamp<Index>(rows % round - stripe_index_ * stripe_rows, 0, stripe_rows);
}

void PairedRows::pass_over(Index rows) {
  const Index first = sequences_.front().rows_in_all();
  passed_over_ += rows_in_turn(first + rows) - rows_in_turn(first);
  for (FileSequence& sequence : sequences_) sequence.consume(rows);
}

std::vector<MatrixView> PairedRows::views(Index rows) {
  std::vector<MatrixView> all;
  for (std::size_t index = 0; rows > 0 && index < bindings_.size(); ++index) {
    const Binding& binding = bindings_[index];
    const FileSequence& sequence = sequences_[binding.sequence];
    if (!binding.slot && std::ssize(zeros_) < rows) zeros_.resize(rows);
    all.push_back(
        binding.slot
            ? sequence.view(*binding.slot, rows)
            : MatrixView{{std::span(zeros_).first(rows), std::span(sequence.files()).subspan(sequence.file(), 1)}, 1});
  }
  return all;
}

std::vector<MatrixView> PairedRows::peek() { return views(ready_rows()); }

void PairedRows::take_share(Index index, Index count) {
  expected_rows_ = ceil_div(expected_rows_, count);
  const bool all_counted =
      std::ranges::all_of(sequences_, [](const FileSequence& sequence) { return sequence.rows_by_file().has_value(); });
  if (all_counted || (sequences_.size() == 1 && can_restart() && sequences_.front().shares_evenly(count))) {
    const auto images = std::ranges::find_if(sequences_, &FileSequence::has_images);
    const FileSequence& divided = images != sequences_.end() ? *images : sequences_.front();
    const Index begin = divided.share_start(index, count), end = divided.share_start(index + 1, count);
    for (FileSequence& sequence : sequences_) sequence.take_share(begin, end);
  } else {
    stripe_index_ = index;
    stripe_count_ = count;
  }
  passed_over_ = rows_in_turn(sequences_.front().rows_in_all());
}

std::vector<MatrixView> PairedRows::next() {
  for (bool ours = false; !ours;) {
    for (FileSequence& sequence : sequences_) sequence.consume(pending_);
    pending_ = ready_rows();
    const Index row = sequences_.front().rows_in_all();
    if (stripe_count_ > 1) pending_ = std::min(pending_, stripe_rows - row % stripe_rows);
    ours = pending_ == 0 || row / stripe_rows % stripe_count_ == stripe_index_;
  }
  for (std::size_t index = 0; pending_ > 0 && index < sequences_.size(); ++index) {
    const RowOrigin origin{given_, sequences_[index].file(), sequences_[index].rows_of_file()};
    std::vector<RowOrigin>& origins = origins_[index];
    if (origins.empty() || origins.back().file != origin.file ||
        origin.row - origins.back().row != given_ - origins.back().given)
      origins.push_back(origin);
  }
  given_ += pending_;
  return views(pending_);
}

std::optional<Index> PairedRows::turn() const {
  return stripe_count_ > 1 ? std::optional(sequences_.front().rows_in_all() / stripe_rows) : std::nullopt;
}

TextType PairedRows::text_type(std::size_t request) const {
  const Binding& binding = bindings_[request];
  return binding.slot ? sequences_[binding.sequence].block(*binding.slot).text_type : TextType::text;
}

std::vector<BadRow> PairedRows::bad_rows(std::size_t request, Index rows) const {
  const Binding& binding = bindings_[request];
  if (!binding.slot) return {};
  const BadCells& bad = sequences_[binding.sequence].block(*binding.slot).bad;
  const Index first = sequences_[binding.sequence].block_used();
  std::vector<BadRow> found;
  for (const BadCells::Cell& cell : bad.within(first, first + rows))
    found.push_back({cell.row - first, request, bad.problem(cell)});
  return found;
}

std::string PairedRows::describe(const BadRow& bad) const {
  const FileSequence& sequence = sequences_[bindings_[bad.request].sequence];
  return fmt::format("{}, row {}: {}", sequence.table().name(),
                     sequence.rows_skipped(sequence.file()) + sequence.rows_of_file() + bad.row + 1, bad.problem);
}

std::string PairedRows::locate(std::size_t request, Index row) const {
  const Binding& binding = bindings_[request];
  const FileSequence& sequence = sequences_[binding.sequence];
  const std::vector<RowOrigin>& origins = origins_[binding.sequence];
  if (row < 0 || origins.empty()) return name_of(sequence.files());
  const RowOrigin& origin = *std::prev(std::ranges::upper_bound(origins, row, {}, &RowOrigin::given));
  const bool named = binding.names.size() == 1 && !binding.names.front().empty();
  const std::string file = name_of({sequence.files()[origin.file]});
  const Index own = sequence.rows_skipped(origin.file) + origin.row + row - origin.given;
  if (const FileFacts& facts = sequence.facts()[origin.file]; facts.image && facts.shape.size() >= 2) {
    const ImageShape image = ImageShape::of(facts.shape);
    return fmt::format("{}, {}{}", file,
                       facts.shape.size() > 2 ? fmt::format("page {}, ", own / image.pixels() + 1) : "",
                       image.pixel_name(own % image.pixels()));
  }
  return fmt::format("{}, row {}{}", file, own + 1, named ? ", column '" + clipped(binding.names.front()) + "'" : "");
}

}  // namespace scoresweep::detail
