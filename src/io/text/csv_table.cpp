// Delimited text: CSV, TSV and columns separated by spaces.
#include <algorithm>

#include "io/formats.hpp"
#include "io/text/cell_numbers.hpp"
#include "io/text/csv_dialect.hpp"
#include "io/text/csv_fast_path.hpp"
#include "platform/values.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::size_t most_plain_columns = 1 << 17;  // a chunk then has too few rows to pay for their steps

class CsvTable final : public TextTable {
 public:
  CsvTable(std::unique_ptr<Source> source, CsvDialect dialect, const TableOptions& options)
      : TextTable(std::move(source), options, dialect.start, dialect.syntax.line_end,
                  std::string(" \t\r\n") + dialect.syntax.separator),
        dialect_(std::move(dialect)) {
    set_columns(std::move(dialect_.columns));
  }

  std::vector<std::string> notes() const override { return dialect_.notes; }
  bool is_splittable() const override { return TextTable::is_splittable() && !dialect_.spans_lines; }

 private:
  void prepare(std::span<const Selection> /*selections*/, std::vector<CellTarget> targets) override {
    targets_ = std::move(targets);
    std::ranges::stable_sort(targets_, {}, &CellTarget::column);
    const std::optional<char> stated = options().text.decimal;
    style_ = {stated ? *stated : inferred_decimal(), stated.has_value(), dialect_.syntax.separator != ','};
    dialect_.rows = std::vector<CsvRecord>();
  }

  /// The decimal mark of the first numbers that are to be read, if they agree on one.
  char inferred_decimal() const {
    constexpr Index enough_cells = 1024;
    char found = 0;
    Index cells = 0;
    for (const CsvRecord& row : dialect_.rows) {
      for (const CellTarget& target : targets_) {
        if (target.kind == Kind::text || row.cells.size() != dialect_.width) continue;
        const char own = evident_decimal(row.cells[target.column]);
        if (own != 0 && found != 0 && own != found) return 0;
        if (own != 0) found = own;
        if (++cells == enough_cells) return found;
      }
    }
    return found == 0 && dialect_.syntax.separator == dialect_.syntax.line_end ? ',' : found;
  }

  std::vector<CsvStep> steps_for(TextChunk& chunk) const {
    const char decimal = style_.decimal == ',' ? ',' : '.';
    std::vector<CsvStep> steps;
    if (dialect_.width > most_plain_columns) return steps;
    steps.reserve(dialect_.width);
    auto target = targets_.begin();
    for (Index column = 0; column < static_cast<Index>(dialect_.width); ++column) {
      CsvStep step{.last = column + 1 == static_cast<Index>(dialect_.width)};
      if (target == targets_.end() || target->column != column) steps.push_back(step);
      for (; target != targets_.end() && target->column == column; ++target, step.again = true) {
        const bool is_text = target->kind == Kind::text;
        const bool needs_care = target->kind == Kind::count || decimal == dialect_.syntax.separator;
        step.action = is_text ? CsvStep::Action::text : needs_care ? CsvStep::Action::digits : CsvStep::Action::number;
        step.decimal = decimal;
        step.stride = target->width;
        step.values = chunk.values[target->selection].storage.data() + target->place * (is_text ? 4 : 8);
        step.texts = &chunk.texts[target->selection];
        steps.push_back(step);
      }
    }
    return steps;
  }

  void parse(TextChunk& chunk) const override {
    const std::vector<CsvStep> steps = steps_for(chunk);
    CsvSplitter splitter(dialect_.syntax);
    for (;;) {
      if (!steps.empty()) read_plain_rows(steps, dialect_.syntax, chunk);
      if (chunk.at >= chunk.stop || chunk.rows == chunk.most_rows) return;
      const char* const next = splitter.split(chunk.at, chunk.limit);
      if (next == nullptr && !chunk.ends_text) return;
      if (next == nullptr) throw ParseError{unclosed_quote};
      if (splitter.spans_lines() && has_next_shard()) {
        throw ParseError{
            worded("a quoted cell has a line break, so the file cannot be cut into shards\nEvaluate each file whole "
                   "with <save>, or remove the line breaks.")};
      }
      if (is_row(splitter.cells())) store(splitter.cells(), chunk);
      chunk.at = next;
    }
  }

  /// Empty rows and comments are not rows, except where leaving them out would shift the rows that others pair with.
  bool is_row(std::span<const std::string_view> cells) const {
    const auto are_empty = [](auto some) { return std::ranges::all_of(some, &std::string_view::empty); };
    if (are_empty(cells)) return columns().size() == 1 || (options().by_position && cells.size() > 1);
    if (cells.size() >= columns().size() && are_empty(cells.subspan(std::min(cells.size(), dialect_.width))))
      return true;
    if (cells.front().starts_with('#') && !is_missing(cells.front())) return false;
    if (columns().front().empty() && columns().back().empty()) {
      throw ParseError{worded(
          "it has {} cells, but the first row has {}\nQuote a cell that holds the separator, or pass <separator>.",
          cells.size(), columns().size())};
    }
    throw ParseError{
        worded("it has {} cells, but the header has {} ({})\nThe header must name every column, and a cell that holds "
               "the separator must be quoted. If that is not the header, pass <skip_lines> or <separator>.",
               cells.size(), columns().size(), listed(columns()))};
  }

  void store(std::span<const std::string_view> cells, TextChunk& chunk) const {
    for (const CellTarget& target : targets_) {
      const std::string_view cell = target.column < std::ssize(cells) ? cells[target.column] : std::string_view();
      if (target.kind == Kind::text) {
        chunk.set_text(target, cell);
        continue;
      }
      const std::string& name = columns()[target.column];
      auto& number = chunk.cell<double>(target) = undefined;
      chunk.attempt(target, cell, [&] {
        number = name.empty() ? number_in_cell(cell, target.kind, style_, std::to_string(target.column + 1))
                              : number_in_cell(cell, target.kind, style_, name);
      });
    }
    ++chunk.rows;
  }

  void normalise(const Selection& selection, std::vector<std::string>& names) const override {
    const bool commas = style_.decimal == ',' || (style_.decimal == 0 && dialect_.syntax.separator == ';');
    const bool wants_numbers =
        selection.kind == Kind::value && (!selection.must_meet || selection.must_meet->has_numbers());
    for (std::string& name : names) {
      if (const std::string_view bare = unpadded(name); bare.size() < name.size()) name = std::string(bare);
      if (wants_numbers) name = plainly_spelled(std::move(name), style_);
      if (selection.kind == Kind::value) continue;
      // Labels that were floats: 1,0 is 1.0, unless it may list two labels.
      const std::size_t comma = commas && !selection.lists ? name.find(',') : std::string_view::npos;
      if (comma != std::string_view::npos && comma + 2 <= name.size() &&
          name.find_first_not_of('0', comma + 1) == std::string_view::npos && evident_decimal(name) == ',')
        name[comma] = '.';
    }
  }

  CsvDialect dialect_;
  std::vector<CellTarget> targets_;  ///< In the order of the columns.
  NumberStyle style_;
};

}  // namespace

std::unique_ptr<Table> open_csv(std::unique_ptr<Source> source, const TextSample& sample, const TableOptions& options) {
  CsvDialect dialect = dialect_of(sample, source->name(), options);
  if (dialect.columns.empty()) dialect.start = std::ssize(sample.text);
  return std::make_unique<CsvTable>(std::move(source), std::move(dialect), options);
}

}  // namespace scoresweep::detail
