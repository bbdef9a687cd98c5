// Heat maps of a confusion matrix, however many classes it has.
#include <algorithm>

#include "report/plot/plots.hpp"

namespace scoresweep::detail::visual {
namespace {

constexpr std::size_t most_named_classes = 24;
constexpr std::size_t most_confused_classes = 20;
constexpr std::size_t most_blocks = 64;

/// Counts, with the totals that their shares are of.
struct Matrix {
  std::vector<std::string> names;
  std::vector<double> cells, row_totals, column_totals;

  std::size_t size() const { return names.size(); }
  double at(std::size_t row, std::size_t column) const { return cells[row * size() + column]; }
};

Matrix matrix_of(std::vector<std::string> names, std::vector<double> cells) {
  const std::size_t size = names.size();
  Matrix matrix{std::move(names), std::move(cells), std::vector<double>(size), std::vector<double>(size)};
  for (std::size_t index = 0; index < size * size; ++index) {
    matrix.row_totals[index / size] += matrix.cells[index];
    matrix.column_totals[index % size] += matrix.cells[index];
  }
  return matrix;
}

void add_views(Plots& plots, const Matrix& matrix, const std::string& title, const std::string& remark) {
  HeatMap map{matrix.names, matrix.cells};
  plots.push_back(draw_heat_map(
      {"confusion", title, "Rows by their actual and predicted class; the diagonal is right." + remark, "Counts"},
      map));
  map.shares = true;
  for (std::size_t index = 0; index < map.cells.size(); ++index)
    map.cells[index] = matrix.cells[index] / matrix.row_totals[index / matrix.size()];
  plots.push_back(draw_heat_map(
      {"confusion-by-row", title, "Shares of each actual class; the diagonal is its recall." + remark, "By row"}, map));
  for (std::size_t index = 0; index < map.cells.size(); ++index)
    map.cells[index] = matrix.cells[index] / matrix.column_totals[index % matrix.size()];
  plots.push_back(
      draw_heat_map({"confusion-by-column", title,
                     "Shares of each predicted class; the diagonal is its precision." + remark, "By column"},
                    map));
}

/// The classes of the largest cells off the diagonal, so that those confused with each other are neighbours.
Matrix most_confused(const Matrix& all) {
  std::vector<std::size_t> cells, chosen;
  for (std::size_t index = 0; index < all.cells.size(); ++index) {
    if (all.cells[index] > 0 && index / all.size() != index % all.size()) cells.push_back(index);
  }
  std::ranges::stable_sort(cells, std::greater{}, [&](std::size_t index) { return all.cells[index]; });
  for (const std::size_t cell : cells) {
    if (chosen.size() + 2 > most_confused_classes) break;
    for (const std::size_t index : {cell / all.size(), cell % all.size()}) {
      if (std::ranges::count(chosen, index) == 0) chosen.push_back(index);
    }
  }
  Matrix part;
  for (const std::size_t row : chosen) {
    part.names.push_back(all.names[row]);
    part.row_totals.push_back(all.row_totals[row]);
    part.column_totals.push_back(all.column_totals[row]);
    for (const std::size_t column : chosen) part.cells.push_back(all.at(row, column));
  }
  return part;
}

void add_overview(Plots& plots, const Matrix& all) {
  const std::size_t block = (all.size() + most_blocks - 1) / most_blocks, size = (all.size() + block - 1) / block;
  HeatMap map{std::vector<std::string>(size), std::vector<double>(size * size)};
  for (std::size_t index = 0; index < size; index += size / 8 + 1) map.names[index] = all.names[index * block];
  for (std::size_t row = 0; row < all.size(); ++row) {
    for (std::size_t column = 0; column < all.size(); ++column)
      map.cells[row / block * size + column / block] += all.at(row, column);
  }
  const std::string cell =
      block == 1 ? "" : " A cell sums blocks of " + count_text(block) + " classes, in their order.";
  plots.push_back(draw_heat_map({"confusion-overview", "Confusion matrix of all " + count_text(all.size()) + " classes",
                                 "Rows by their actual and predicted class." + cell},
                                map));
}

}  // namespace

void add_table_plots(Plots& plots, Node table) {
  if (!table["tp"].defined()) return;
  const std::string rule = table["rule"].text();
  add_views(plots,
            matrix_of({"positive", "negative"},
                      {table["tp"].number(), table["fn"].number(), table["fp"].number(), table["tn"].number()}),
            rule.empty() || rule == "predicted" ? "Confusion table" : "Confusion table at " + rule, "");
}

void add_matrix_plots(Plots& plots, Node report) {
  const Node rows = report["confusion_matrix"];
  const std::size_t size = rows.size();
  if (size == 0) return;
  std::vector<std::string> names(size);
  std::vector<double> cells(size * size);
  for (std::size_t row = 0; row < size; ++row) {
    names[row] = report["classes"].at(row).text();
    for (std::size_t column = 0; column < size; ++column) cells[row * size + column] = rows.at(row).at(column).number();
  }
  const Matrix all = matrix_of(std::move(names), std::move(cells));
  if (size <= most_named_classes) return add_views(plots, all, "Confusion matrix", "");
  if (const Matrix part = most_confused(all); part.size() > 0) {
    add_views(plots, part, "The most confused classes",
              " These are " + count_text(part.size()) + " of " + count_text(size) + " classes.");
  }
  add_overview(plots, all);
}

}  // namespace scoresweep::detail::visual
