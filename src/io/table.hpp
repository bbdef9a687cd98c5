// One input file, as columns that are read a block of rows at a time.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/portable.hpp"
#include "engine/filter/predicate.hpp"
#include "engine/mpi/communicator.hpp"
#include "io/bad_cells.hpp"
#include "io/images/image_shape.hpp"
#include "platform/text.hpp"
#include "scoresweep/array.hpp"

namespace scoresweep::detail {

inline constexpr Index most_table_columns = 1 << 22;  ///< Also the most items of a list.

/// A list of labels from JSON or Arrow is passed on as one string, with this control character before each item.
inline constexpr char item_prefix = '\x1f';

/// What a column is parsed as. A count is a number that must stay exact. A value is in the column's own type: a number,
/// a time as ticks, or else text. Binary arrays keep their own types.
enum class Kind : std::uint8_t { number, count, text, value };

/// The columns that one option reads from one table, and how.
struct Selection {
  std::vector<Index> columns;  ///< If empty, every element of an array is a row.
  Kind kind = Kind::number;
  Index items = 0;                ///< For a column of lists, how many items each must have.
  Index item = -1;                ///< The one item to take, or -1 for all.
  bool lists = false;             ///< Each cell is a list of labels, of any length.
  bool integers_as_text = false;  ///< For ids that may be null, which no integer can stand for.
  bool floats_as_text = false;    ///< For Arrow's floats, where NaN must be told from null.
  bool defers_errors = false;     ///< A cell that cannot be read is missing, and is noted in `Values::bad`.
  std::shared_ptr<const Predicate> must_meet;  ///< The condition that the column is read for, if any.

  /// The values in each row.
  Index width() const { return items > 0 && item < 0 ? items : greater<Index>(std::ssize(columns), 1); }
};

/// A block of one selection's rows. `view` points into `storage`, into `owner` or into a mapped file. Text is
/// dictionary-encoded: each value is an int32 index into `names`.
struct Values {
  MatrixView view;
  Bytes storage;
  std::vector<std::string> names;
  std::shared_ptr<const void> owner;
  TextType text_type = TextType::text;  ///< For `Kind::value`.
  BadCells bad;

  /// Shows the rows that `other` holds.
  void borrow(Values& other) {
    view = other.view;
    text_type = other.text_type;
    bad = std::move(other.bad);
  }
};

/// What the user has said about text files. The rest is inferred from each file's first lines.
struct TextOptions {
  std::optional<char> separator;
  std::optional<char> decimal;
  std::optional<bool> header;
  Index skip_lines = 0;
  std::string encoding;  ///< As iconv names it; empty for UTF-8. A byte-order mark overrules it.
};

struct TableOptions {
  Index class_axis = -1;  ///< The axis of an array that holds its columns; a negative one counts from the end.
  Index block_bytes = 1 << 20;
  int threads = 1;
  Index memory = 1 << 30;  ///< The whole job's budget, most of which the evaluator needs.
  std::string scratch;     ///< The folder to spill to; empty for the default.
  TextOptions text;
  std::string id;  ///< The columns that pair the rows of different files; empty to pair by position.
  enum class PairBy : std::uint8_t { order, name } pair_by = PairBy::order;
  enum class AbsentMask : std::uint8_t { error, negative } absent_mask = AbsentMask::error;
  std::string negative;            ///< The negative label, if it was stated. An absent mask has that, or else 0.
  bool whole_images = false;       ///< Whether each batch must be whole images of one shape.
  std::vector<std::string> where;  ///< The conditions that a row must meet to be given.

  // Dataset sets these.
  std::string member;               ///< The one array of a container to open.
  std::vector<std::string> wanted;  ///< The column names and patterns asked for. A line that has them is the header.
  bool by_position = false;         ///< Rows pair with another file's, so a row of empty cells keeps its place.
  Index least_columns = 0;          ///< The highest column that is asked for by its number.
  Index sequences = 1;              ///< How many lists of files are read side by side, at most.
  std::vector<Condition> own_conditions;  ///< Those of `where` that are on this file's columns.

  /// Whether rows that cannot meet the conditions may go unread. A join needs their ids, to leave out their partners.
  bool may_skip() const { return id.empty(); }
  /// About `rows`, but whole images of this shape if those are wanted.
  Index block_rows(Index rows, ImageShape image) const {
    return whole_images && image.pixels() > 0 ? greater<Index>(rows / image.pixels(), 1) * image.pixels() : rows;
  }
};

/// What a file says of its columns, beyond their names.
struct TableTraits {
  bool typed = true;                 ///< Text is known to be text, which in CSV it is not.
  bool enumerates = false;           ///< The values are numbers that have names, and either may be meant.
  std::vector<std::string> index;    ///< The columns that hold pandas' row index.
  std::optional<ImageTraits> image;  ///< For a PNG or a TIFF.
};

/// What the first rows of a column of lists hold.
struct ListShape {
  Index items = 0;      ///< In the first list.
  bool matrix = false;  ///< Every list is that long, and holds numbers or booleans.
};

/// The interface that each format implements.
class Table {
 public:
  virtual ~Table() = default;

  const std::string& name() const { return name_; }
  /// The names. A plain array, or text without a header, has empty ones. An empty file or array has no columns.
  const std::vector<std::string>& columns() const { return columns_; }
  const TableTraits& traits() const { return traits_; }
  /// How many columns are in the file itself. Those after come from the names of its folders.
  virtual Index own_columns() const { return std::ssize(columns_); }
  /// Messages about guesses that the user may want to overrule, such as that a title was skipped.
  virtual std::vector<std::string> notes() const { return {}; }
  /// Whether each column is an array of its own shape, which `TableOptions::member` opens.
  virtual bool is_container() const { return false; }
  /// Empty unless the column holds lists.
  virtual std::optional<ListShape> list_shape(Index /*column*/) const { return std::nullopt; }
  /// Whether a column of integers may have missing values.
  virtual bool has_nulls(Index /*column*/) const { return false; }
  /// A plain array's shape, without its axes of length 1. Other tables have none.
  virtual std::optional<std::vector<Index>> shape() const { return std::nullopt; }
  /// That shape without the axis of the selection's columns. An image keeps both its axes. Empty for a table that is no
  /// array.
  virtual std::vector<Index> row_shape(const Selection& /*selection*/) const { return {}; }

  /// The number of rows, if it is known without reading them.
  virtual std::optional<Index> rows(const Selection& selection) const = 0;
  /// The length that shards divide: in rows if their number is known, or else in bytes. -1 for a pipe.
  virtual Index extent(const Selection& selection) const = 0;
  /// Whether reading can start midway. If not, the shard that starts at 0 reads it all.
  virtual bool is_splittable() const { return true; }
  /// Reads only the rows that start within [begin, end), in the units of `extent`. Call it before `read`.
  virtual void restrict(Index begin, Index end) = 0;
  /// How far reading has got, in the same units.
  virtual Index position() const = 0;
  /// How many rows `restrict` left out at the front. It may have to count them.
  virtual Index rows_skipped() const = 0;

  /// The memory that `load` takes, or 0 if it has nothing to do.
  virtual Index bytes_to_load() const { return 0; }
  /// Decodes the whole file ahead of `read`. Such tables may be opened and loaded on several threads at once.
  virtual void load() {}

  /// Reads the next block into `values`, one for each selection, and returns its rows; 0 is the end. They are valid
  /// until the next call, which must pass the same selections.
  virtual Index read(std::span<const Selection> selections, std::span<Values> values) = 0;
  /// Whether the names of its folders show that no row meets the conditions. Its columns then do not matter.
  virtual bool is_left_out() const { return false; }
  /// Whether the last block's rows were only counted, and have no values, since none can meet the conditions.
  virtual bool skipped_block() const { return false; }

 protected:
  explicit Table(std::string name) : name_(std::move(name)) {}
  void set_columns(std::vector<std::string> names) { columns_ = to_utf8(std::move(names)); }
  void set_traits(TableTraits traits) { traits_ = std::move(traits); }

 private:
  std::string name_;
  std::vector<std::string> columns_;
  TableTraits traits_;
};

/// A table that knows its number of rows, and so can start at any of them.
class CountedTable : public Table {
 public:
  std::optional<Index> rows(const Selection& selection) const override { return extent(selection); }
  void restrict(Index begin, Index end) override {
    next_ = first_ = begin;
    end_ = end;
  }
  Index position() const override { return next_; }
  Index rows_skipped() const override { return first_; }

 protected:
  using Table::Table;

  Index first_ = 0;  ///< The rows to read are [first_, end_), and those before `next_` have been.
  Index next_ = 0;
  Index end_ = std::numeric_limits<Index>::max();
};

/// Recognises the format by the content, and raw arrays by their extension. "-" is standard input.
std::unique_ptr<Table> open_table(const std::string& path, const TableOptions& options);

/// The extension in lower case, with its dot.
std::string extension_of(const std::string& path);

}  // namespace scoresweep::detail
