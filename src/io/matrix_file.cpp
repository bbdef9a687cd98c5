#include "io/matrix_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/names.hpp"
#include "core/values.hpp"
#include "io/csv_records.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

/// Whether the last class is the margins that pandas, R or a spreadsheet adds.
bool ends_with_totals(const MatrixFile& matrix) {
  const std::string name = lower_case(matrix.classes.back());
  const Index last = std::ssize(matrix.classes) - 1;
  double inner = 0, corner = 0;
  for (const ConfusionCell& cell : matrix.cells) {
    if (cell.actual < last && cell.predicted < last) inner += cell.count;
    if (cell.actual == last && cell.predicted == last) corner += cell.count;
  }
  return (name == "all" || name == "sum" || name.ends_with("total")) && std::abs(corner - inner) <= 1e-9 * inner;
}

}  // namespace

MatrixFile read_matrix(const std::string& path, bool rows_are_actual) {
  const std::shared_ptr<File> file = open_input(path);
  CsvRecords records(file, "");
  Names classes;
  MatrixFile matrix;
  std::vector<bool> has_row;
  Index row = 0;
  const auto require = [](bool holds, const std::string& problem) {
    if (!holds)
      throw CsvRecords::Fault{
          problem + "\nGive a square table of counts, with the same class names along the top and down the side."};
  };
  try {
    while (records.next()) {
      const std::span<const std::string_view> cells = records.cells();
      if (std::ranges::all_of(cells, &std::string_view::empty)) continue;
      if (has_row.empty()) {
        for (const std::string_view name : cells.subspan(1)) classes.add(canonical_label(name));
        require(cells.size() > 1 && classes.size() + 1 == std::ssize(cells), "it does not name each class once");
        has_row.resize(classes.size());
        ++row;
        continue;
      }
      const std::int32_t own = classes.find(canonical_label(cells.front()));
      require(std::ssize(cells) == classes.size() + 1,
              fmt::format("it has {} cells, but the header has {}", cells.size(), classes.size() + 1));
      require(own != Names::none && !has_row[own],
              fmt::format("class '{}' is repeated, or is not in the header", clipped(cells.front())));
      has_row[own] = true;
      for (std::int32_t column = 0; column < classes.size(); ++column) {
        records.require_plain_count(cells[column + 1]);
        const Number count = parse_number(cells[column + 1]).value_or(undefined);
        if (!(count >= 0) || std::isinf(count))
          require(false, fmt::format("\"{}\" is not a count", clipped(cells[column + 1])));
        if (count > 0) matrix.cells.push_back({rows_are_actual ? own : column, rows_are_actual ? column : own, count});
      }
      ++row;
    }
    const auto absent = static_cast<std::int32_t>(std::ranges::find(has_row, false) - has_row.begin());
    require(row > 0, "the file is empty");
    if (absent < classes.size()) require(false, fmt::format("class '{}' has no row", clipped(classes[absent])));
  } catch (const CsvRecords::Fault& fault) {
    throw InputError(
        fmt::format("{}, {}: {}", file->name(), row == 0 ? "header" : fmt::format("row {}", row), fault.problem));
  }
  matrix.classes = classes.list();
  if (ends_with_totals(matrix)) {
    throw InputError(fmt::format(
        "{}: '{}' holds the totals of the other rows and columns\nRemove it, or rename it if it is a class.",
        file->name(), matrix.classes.back()));
  }
  return matrix;
}

void write_matrix(const MulticlassFigures& figures, File& file) {
  constexpr std::size_t most_classes = 1 << 15;  // two gigabytes of zeros
  if (figures.classes.size() > most_classes) {
    throw InputError(
        fmt::format("--matrix writes at most {} classes, and there are {}\nRead top_confusions in the report instead.",
                    most_classes, figures.classes.size()));
  }
  std::string line = "actual\\predicted";
  for (const std::string& name : figures.classes) line += ',' + csv_quoted(name);
  file.append(line + '\n');
  auto cell = figures.confusion_matrix.begin();
  for (Index actual = 0; actual < std::ssize(figures.classes); ++actual) {
    line = csv_quoted(figures.classes[actual]);
    for (Index predicted = 0; predicted < std::ssize(figures.classes); ++predicted) {
      const bool filled =
          cell != figures.confusion_matrix.end() && cell->actual == actual && cell->predicted == predicted;
      line += ',';
      line += filled ? to_text(cell++->count) : "0";
    }
    file.append(line + '\n');
  }
}

}  // namespace scoresweep::detail
