// Parquet and Arrow IPC files as tables.
#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/exception.h>

#include <algorithm>
#include <deque>
#include <nlohmann/json.hpp>
#include <numeric>

#include "io/arrow/module/arrow_files.hpp"
#include "io/arrow/module/arrow_values.hpp"
#include "platform/parallel.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

/// Parquet's own functions throw where Arrow's return a status.
template <class Work>
auto guarded(const std::string& file, Work work) {
  try {
    return work();
  } catch (const parquet::ParquetStatusException& error) {
    check(error.status(), file);
    throw;
  } catch (const parquet::ParquetException& error) {
    check(arrow::Status::Invalid(error.what()), file);
    throw;
  }
}

/// The numbers and strings in the list at `key` of a JSON object. simdjson cannot serve here: pyarrow's Parquet library
/// exports another release of it, under the same names.
std::vector<std::string> json_list(const std::string& object, const char* key) {
  const auto json = nlohmann::json::parse(object, nullptr, false);  // other programs' metadata need not be sound
  std::vector<std::string> items;
  if (!json.contains(key)) return items;
  for (const nlohmann::json& item : json[key]) {
    if (item.is_primitive()) items.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  }
  return items;
}

bool is_permuted_tensor(const arrow::DataType& type) {
  if (type.id() != arrow::Type::EXTENSION) return false;
  const std::vector<std::string> axes =
      json_list(static_cast<const arrow::ExtensionType&>(type).Serialize(), "permutation");
  return !std::ranges::is_sorted(axes, {}, [](const std::string& axis) { return std::pair(axis.size(), axis); });
}

class ArrowTable final : public CountedTable {
 public:
  ArrowTable(const std::shared_ptr<File>& file, const std::string& path, ArrowFormat format,
             const TableOptions& options)
      : CountedTable(path), file_(open_batch_file(file, path, format)), size_(file->size()), options_(options) {
    if (const std::optional<std::vector<Index>> rows = file_->group_rows()) {
      starts_.resize(rows->size() + 1);
      std::partial_sum(rows->begin(), rows->end(), starts_.begin() + 1);
      end_ = starts_.back();
    }
    std::vector<std::string> names;
    add_columns(file_->schema()->fields(), {}, "", names);
    if (const auto& metadata = file_->schema()->metadata())
      set_traits({.index = json_list(metadata->Get("pandas").ValueOr("{}"), "index_columns")});
    // Without rows, the length of its lists is not known, so like an empty file it has no columns.
    if (!names.empty() && (is_counted() ? end_ > 0 : any_block(0, [](const auto& /*array*/) { return true; })))
      set_columns(std::move(names));
  }

  std::optional<ListShape> list_shape(Index column) const override {
    if (!holds_lists(*leaves_[column].type)) return std::nullopt;
    if (leaves_[column].permuted) {
      throw InputError(
          fmt::format("{}: column '{}' holds tensors with a permutation of their axes\nSave them in C order, as "
                      "numpy.ascontiguousarray gives.",
                      name(), clipped(columns()[column])));
    }
    std::optional<ListShape> shape;
    any_block(column,
              [&](const std::shared_ptr<arrow::Array>& array) { return (shape = shape_of_lists(array)).has_value(); });
    if (!shape || shape->items > 0 || options_.where.empty()) return shape.value_or(ListShape{});
    Index items = 0;  // the empty lists may be in rows that are left out
    any_block(column, [&](const std::shared_ptr<arrow::Array>& array) { return (items = first_length(array)) > 0; });
    return ListShape{items, false};
  }

  bool has_nulls(Index column) const override {
    const arrow::DataType* type = leaves_[column].type;
    if (type->id() == arrow::Type::DICTIONARY) return true;
    if (!arrow::is_integer(type->id())) return false;
    const std::optional<bool> known = guarded(name(), [&] { return file_->has_nulls(leaves_[column].path); });
    return known ? *known : any_block(column, [](const auto& array) { return array->null_count() > 0; });
  }

  std::optional<Index> rows(const Selection& /*selection*/) const override {
    return is_counted() ? std::optional(starts_.back()) : std::nullopt;
  }
  Index extent(const Selection& /*selection*/) const override { return is_counted() ? starts_.back() : size_; }
  bool is_splittable() const override { return is_counted(); }
  void restrict(Index begin, Index end) override {
    if (!is_counted()) {
      if (begin > 0) end_ = 0;
      return;
    }
    first_ = next_ = begin;
    end_ = std::min(end, end_);
  }
  Index position() const override { return is_counted() ? next_ : 0; }

  Index read(std::span<const Selection> selections, std::span<Values> values) override {
    if (request_.fields.empty()) guarded(name(), [&] { plan(selections); });
    file_->release();
    if (ready_.empty() && next_ < end_) guarded(name(), [&] { decode_more(selections); });
    if (ready_.empty()) return 0;
    current_ = std::move(ready_.front());
    ready_.pop_front();
    for (std::size_t index = 0; index < current_.values.size(); ++index) values[index].borrow(current_.values[index]);
    next_ += current_.rows;
    return current_.rows;
  }
  bool skipped_block() const override { return current_.skipped; }

 private:
  /// A column: a field that is not a struct, or is one of Spark's vectors.
  struct Leaf {
    FieldPath path;
    std::vector<std::string> names;  ///< Of the struct fields on the way to it.
    const arrow::DataType* type;
    bool permuted = false;
  };
  struct Block {
    Index rows = 0;
    std::vector<Values> values;
    bool skipped = false;
  };
  /// Where the reading of some row groups has got to.
  struct Cursor {
    std::shared_ptr<arrow::RecordBatchReader> reader;
    Index row = 0;  ///< In the file.
    Index end = 0;
    std::shared_ptr<arrow::RecordBatch> batch;
    Index used = 0;
  };

  bool is_counted() const { return !starts_.empty(); }
  Index groups() const { return is_counted() ? std::ssize(starts_) - 1 : 1; }

  void add_columns(const arrow::FieldVector& fields, const Leaf& parent, const std::string& prefix,
                   std::vector<std::string>& names) {
    for (int index = 0; index < std::ssize(fields); ++index) {
      Leaf leaf{parent.path, parent.names, &stored_type(*fields[index]->type()),
                is_permuted_tensor(*fields[index]->type())};
      leaf.path.push_back(index);
      if (!parent.path.empty()) leaf.names.push_back(fields[index]->name());
      if (leaf.type->id() == arrow::Type::STRUCT && !is_spark_vector(*leaf.type)) {
        add_columns(leaf.type->fields(), leaf, prefix + fields[index]->name() + '.', names);
      } else {
        names.push_back(prefix + fields[index]->name());
        leaves_.push_back(std::move(leaf));
      }
    }
  }

  /// `tops` are the top-level fields that the batch has.
  std::shared_ptr<arrow::Array> array_of(const arrow::RecordBatch& batch, const std::vector<int>& tops,
                                         Index column) const {
    const Leaf& leaf = leaves_[column];
    auto array =
        stored_array(batch.column(static_cast<int>(std::ranges::lower_bound(tops, leaf.path.front()) - tops.begin())));
    for (const std::string& child : leaf.names) {
      const int index = static_cast<const arrow::StructType&>(*array->type()).GetFieldIndex(child);
      if (index < 0) check(arrow::Status::Invalid("two fields of a struct are named ", child), name());
      array = stored_array(checked(static_cast<const arrow::StructArray&>(*array).GetFlattenedField(index), name()));
    }
    return array;
  }

  Cursor open(BatchRequest request, Index first_group, Index end_group) const {
    request.first_group = first_group;
    request.end_group = end_group;
    return {file_->read(request), is_counted() ? starts_[first_group] : 0,
            is_counted() ? std::min(end_, starts_[end_group]) : end_};
  }

  /// The next rows from `first_` on, or null at the end.
  std::shared_ptr<arrow::RecordBatch> take(Cursor& cursor, Index most) const {
    while (cursor.row < cursor.end) {
      if (!cursor.batch || cursor.used == cursor.batch->num_rows()) {
        cursor.batch.reset();
        cursor.batch = checked(cursor.reader->Next(), name());
        cursor.used = 0;
        if (!cursor.batch && is_counted()) check(arrow::Status::Invalid("it has fewer rows than it says"), name());
        if (!cursor.batch) break;
        check(cursor.batch->Validate(), name());
      }
      const bool skipped = cursor.row < first_;
      const Index count = std::min(
          {cursor.batch->num_rows() - cursor.used, cursor.end - cursor.row, skipped ? first_ - cursor.row : most});
      std::shared_ptr<arrow::RecordBatch> part =
          count == cursor.batch->num_rows() ? cursor.batch : cursor.batch->Slice(cursor.used, count);
      cursor.used += count;
      cursor.row += count;
      if (skipped) file_->release();
      if (skipped || count == 0) continue;
      if (file_->needs_validation()) check(part->ValidateFull(), name());
      return part;
    }
    return nullptr;
  }

  /// Looks at a column's rows from the first, until `holds` does.
  template <class Predicate>
  bool any_block(Index column, Predicate holds) const {
    constexpr Index few_rows = 64, ready_rows = 1 << 16;
    return guarded(name(), [&] {
      Cursor cursor = open({.fields = {leaves_[column].path}, .batch_rows = few_rows}, 0, groups());
      while (const auto batch = take(cursor, ready_rows)) {
        if (holds(array_of(*batch, {leaves_[column].path.front()}, column))) return true;
        file_->release();
      }
      return false;
    });
  }

  void find_skipped(std::span<const Selection> selections) {
    skipped_.assign(groups(), false);
    for (const Selection& selection : selections) {
      if (!selection.must_meet || selection.items > 0 || !options_.may_skip()) continue;
      Predicate predicate = *selection.must_meet;
      const Leaf& leaf = leaves_[selection.columns.front()];
      for (Index group = 0; group < groups(); ++group)
        skipped_[group] = skipped_[group] || !file_->may_meet(group, leaf.path, *leaf.type, predicate);
    }
  }

  void plan(std::span<const Selection> selections) {
    find_skipped(selections);
    row_bytes_ = 0;
    for (const Selection& selection : selections) {
      for (const Index column : selection.columns) request_.fields.push_back(leaves_[column].path);
      row_bytes_ += 8 * std::max(selection.items, selection.width());
    }
    if (request_.fields.empty()) request_.fields = {leaves_.front().path};  // to count the rows by
    std::ranges::sort(request_.fields);
    request_.fields.erase(std::ranges::unique(request_.fields).begin(), request_.fields.end());
    for (const FieldPath& path : request_.fields) {
      if (tops_.empty() || tops_.back() != path.front()) tops_.push_back(path.front());
    }
    row_bytes_ = std::max({row_bytes_, file_->row_bytes(request_.fields), Index{8}});
    const MemoryNeeds needs = file_->memory_needs(request_.fields, skipped_);
    if (needs.pages > options_.memory) {
      throw input_error(
          ErrorCode::bad_input, {},
          "{}: a page of each of these {} columns takes about {} MiB in all, which is past the budget\nRaise "
          "<memory>, or save it with smaller row groups.",
          name(), request_.fields.size(), needs.pages >> 20);
    }
    const Index most_rows = options_.memory / 16 / options_.threads / std::max<Index>(needs.longest_string, 1);
    request_.batch_rows = std::clamp<Index>(most_rows, 1, ceil_div(options_.block_bytes, row_bytes_));
    while (is_counted() && group_ < groups() && starts_[group_ + 1] <= first_) ++group_;
  }

  /// Adds a block to `blocks`, or returns false at the cursor's end.
  bool decode(Cursor& cursor, std::span<const Selection> selections, std::deque<Block>& blocks) const {
    const std::shared_ptr<arrow::RecordBatch> batch = take(cursor, request_.batch_rows);
    if (!batch) return false;
    Block& block = blocks.emplace_back(Block{batch->num_rows(), std::vector<Values>(selections.size())});
    try {
      for (std::size_t index = 0; index < selections.size(); ++index) {
        const Selection& selection = selections[index];
        std::vector<Values> parts(selection.columns.size());
        std::vector<ArrayView> views;
        for (const Index column : selection.columns) {
          Values& part = parts.size() == 1 ? block.values[index] : parts[views.size()];
          convert(array_of(*batch, tops_, column), selection, columns()[column], part);
          views.push_back(part.view.values);
        }
        if (parts.size() > 1) interleave(views, selection.kind, block.values[index]);
        for (const Values& part : parts) block.values[index].bad.add_all(part.bad);
      }
    } catch (const BatchError& failure) {
      throw_in_row(name(), cursor.row - block.rows + failure.row, failure.error);
    }
    return true;
  }

  bool is_wanted(Index group) const { return group < groups() && (!is_counted() || starts_[group] < end_); }

  /// Adds a block that only counts the rows of some groups.
  void skip(Index first_group, Index end_group, std::deque<Block>& blocks) const {
    const Index rows = std::min(end_, starts_[end_group]) - std::max(first_, starts_[first_group]);
    if (rows > 0) blocks.push_back({.rows = rows, .skipped = true});
  }

  /// The bounds of the next tasks. Each is one or more groups that are all skipped, or are at least a thread's share of
  /// a block. There is just one task unless several that decode fit in a share of the budget.
  std::vector<Index> next_tasks() const {
    std::vector<Index> bounds{group_};
    Index room = options_.memory / 16 / row_bytes_, decoding = 0;
    for (Index group = group_; is_counted() && is_wanted(group) && decoding < options_.threads; ++group) {
      if (!skipped_[group]) room -= starts_[group + 1] - starts_[group];
      if (room < 0) break;
      if (is_wanted(group + 1) && skipped_[group + 1] == skipped_[group] &&
          starts_[group + 1] - starts_[bounds.back()] < request_.batch_rows / options_.threads)
        continue;
      bounds.push_back(group + 1);
      decoding += Index{!skipped_[group]};
    }
    if (decoding <= 1) bounds.resize(2, group_ + 1);
    return bounds;
  }

  /// Row groups that fit in a share of the budget are decoded side by side. Larger ones are streamed, with a thread
  /// for each column.
  void decode_more(std::span<const Selection> selections) {
    current_ = {};
    while (ready_.empty()) {
      if (cursor_.reader && decode(cursor_, selections, ready_)) return;
      cursor_ = {};
      if (!is_wanted(group_)) return;
      const std::vector<Index> bounds = skipped_[group_] ? std::vector{group_, group_ + 1} : next_tasks();
      group_ = bounds.back();
      if (bounds.size() == 2 && !skipped_[bounds.front()]) {
        BatchRequest request = request_;
        request.threads = options_.threads;
        cursor_ = open(request, bounds.front(), bounds.back());
        continue;
      }
      std::vector<std::deque<Block>> decoded(bounds.size() - 1);
      parallel_for(std::ssize(decoded), options_.threads, [&](Index task, int /*worker*/) {
        if (skipped_[bounds[task]]) return skip(bounds[task], bounds[task + 1], decoded[task]);
        for (Cursor cursor = open(request_, bounds[task], bounds[task + 1]);
             decode(cursor, selections, decoded[task]);) {
        }
      });
      for (std::deque<Block>& blocks : decoded) std::ranges::move(blocks, std::back_inserter(ready_));
    }
  }

  std::unique_ptr<BatchFile> file_;
  Index size_;
  TableOptions options_;
  std::vector<Leaf> leaves_;
  std::vector<Index> starts_;  ///< Of each row group, and their end; none for a stream.

  BatchRequest request_;
  std::vector<int> tops_;
  Index row_bytes_ = 0;
  std::vector<bool> skipped_;  ///< For each group, whether no row can meet the conditions.
  Index group_ = 0;            ///< The next to open.
  Cursor cursor_;
  std::deque<Block> ready_;
  Block current_;
};

}  // namespace

Table* scoresweep_open_arrow(const std::shared_ptr<File>& file, const std::string& name, ArrowFormat format,
                             const TableOptions& options) {
  return guarded(name, [&] { return new ArrowTable(file, name, format, options); });
}

}  // namespace scoresweep::detail
