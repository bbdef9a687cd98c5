// One input file, as columns that are read a block of rows at a time.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/cluster.hpp"
#include "core/portable.hpp"
#include "scoresweep/array.hpp"

namespace scoresweep::detail {

/// How text is to be read. Arrays keep their own types.
enum class Kind : std::uint8_t { number, count, text };

struct Selection {
  std::vector<Index> columns;  ///< None takes every element of an array as a row.
  Kind kind = Kind::number;
};

/// A block of one selection, row by row. The view is into `storage` and `names`, or into the file.
struct Values {
  MatrixView view;
  Bytes storage;
  std::vector<std::string> names;
};

struct TableOptions {
  Index class_axis = -1;  ///< The axis of an array that holds its columns; -1 is the last.
  Index block_bytes = 1 << 20;
  int threads = 1;
  Index memory = 1 << 30;  ///< The whole job's budget, most of which the evaluator needs.
  std::string scratch;     ///< The folder to spill to; empty for the default.
};

class Table {
 public:
  virtual ~Table() = default;

  const std::string& name() const { return name_; }
  /// A plain array's are empty strings. An empty file or array has none.
  const std::vector<std::string>& columns() const { return columns_; }
  /// A plain array's shape, without its axes of length 1. Other tables have none.
  virtual std::optional<std::vector<Index>> shape() const { return std::nullopt; }
  /// The same for the rows of a selection: without the axis of its columns. Other tables have no axes.
  virtual std::vector<Index> row_shape(const Selection& /*selection*/) const { return {}; }

  /// The rows that a selection has, if that is known beforehand.
  virtual std::optional<Index> rows(const Selection& selection) const = 0;
  /// How long it is in the units of `restrict`: rows if they are known, or else bytes. -1 for a pipe.
  virtual Index extent(const Selection& selection) const = 0;
  /// Reads only the rows that start within [begin, end). Call it before `read`.
  virtual void restrict(Index begin, Index end) = 0;
  /// How far reading has got, in the same units.
  virtual Index position() const = 0;
  /// How many rows `restrict` left out at the front. It may have to count them.
  virtual Index rows_skipped() const = 0;

  /// Fills `values`, one for each selection, until the next call. Returns how many rows; 0 is the end.
  virtual Index read(std::span<const Selection> selections, std::span<Values> values) = 0;

 protected:
  explicit Table(std::string name) : name_(std::move(name)) {}
  void set_columns(std::vector<std::string> names) { columns_ = std::move(names); }

 private:
  std::string name_;
  std::vector<std::string> columns_;
};

/// Knows the format by the content, and raw arrays by their extension. "-" is standard input.
std::unique_ptr<Table> open_table(const std::string& path, const TableOptions& options);

/// The type of a raw array with this path, if it is one.
std::optional<DataType> raw_type_of(const std::string& path);

/// The extension in lower case, with its dot.
std::string extension_of(const std::string& path);

}  // namespace scoresweep::detail
