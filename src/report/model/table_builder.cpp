#include "report/model/table_builder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace scoresweep::detail::visual {

Cell cell_of(Node source, const Term& term) {
  const Node value = source[term.path];
  if (!value.defined()) return dash;
  switch (term.format) {
    case Format::count: return count_text(value.number());
    case Format::exact: return exact_text(value.number());
    case Format::p_value: return p_value_text(value.number());
    case Format::text: return abridged(value.text());
    case Format::yes_no: return value.is_true() ? "yes" : "no";
    case Format::change: return {change_text(value.number()), interval_text(source[term.path + "_ci"], change_text)};
    case Format::figure: break;
  }
  const Node at_cap = source[term.path + "_at_cap_ci"],
             own = source[term.path == "estimate" ? "ci" : interval_path(term.path)];
  return {figure_text(value.number()), interval_text(at_cap.defined() ? at_cap : own)};
}

FigureTable TableBuilder::figures(std::string title, const Sources& sources, const Terms& terms) const {
  FigureTable table{
      .title = std::move(title), .head = {form_ == in_text ? "" : "Figure"}, .explained = form_ != in_text};
  for (const auto& [name, source] : sources) table.head.emplace_back(abridged(name, 60));
  if (table.explained) table.head.emplace_back("Meaning");
  for (const Term& term : terms) {
    if (std::ranges::none_of(sources, [&](const auto& source) { return source.second[term.path].defined(); })) continue;
    Row& row = table.rows.emplace_back(1, term.label);
    for (const auto& [name, source] : sources) row.push_back(cell_of(source, term));
    if (table.explained) row.emplace_back(term.meaning);
  }
  note_intervals(table);
  return table;
}

FigureTable TableBuilder::figures(std::string title, Node source, const Terms& terms) const {
  FigureTable table = figures(std::move(title), {{"Value", source}}, terms);
  if (form_ == in_text) table.head.clear();
  return table;
}

FigureTable TableBuilder::list(List list) const {
  FigureTable table{.title = std::move(list.title), .names = 0};
  std::vector<std::size_t> order(list.items.size());
  std::iota(order.begin(), order.end(), 0);
  const std::size_t most_elsewhere = std::max(most_rows_, form_ == in_markdown ? list.most_in_markdown : 0);
  if (const std::size_t most = form_ == in_text ? list.most_in_text : most_elsewhere; order.size() > most) {
    const std::string kept = count_text(most), all = count_text(order.size());
    table.note = list.rank.empty() ? "These are the " + list.kept + ' ' + kept + " of " + all
                                   : "Of " + all + ", these " + kept + " have the lowest " + term_of(list.rank).brief;
    table.note += "; the JSON report has them all. ";
    if (!list.rank.empty()) {
      std::ranges::stable_sort(order, {}, [&](std::size_t index) {
        const double figure = list.items[index][list.rank].number();
        return std::pair(std::isnan(figure), std::isnan(figure) ? 0 : figure);
      });
    }
    order.resize(most);
  }
  const auto add_column = [&](const std::vector<Node>& sources, const Term& term) {
    if (std::ranges::none_of(order, [&](std::size_t index) { return sources[index][term.path].defined(); })) return;
    if (term.format == Format::text && table.names == table.head.size()) ++table.names;
    table.head.emplace_back(term.brief);
    if (!term.meaning.empty()) table.meanings.emplace_back(term.brief, term.meaning);
    table.rows.resize(order.size());
    for (std::size_t row = 0; row < order.size(); ++row) {
      Cell& cell = table.rows[row].emplace_back(cell_of(sources[order[row]], term));
      if (form_ == in_text && term.section == Section::rates && !list.rate_intervals_in_text) cell.interval.clear();
      if (list.tone && term.format == Format::change) cell.tone = list.tone(sources[order[row]], term);
    }
  };
  for (const Term& term : list.owner_columns) add_column(list.owners, term);
  for (const Term& term : list.columns) add_column(list.items, term);
  note_intervals(table);
  return table;
}

void TableBuilder::note_intervals(FigureTable& table) const {
  const auto has_interval = [](const Row& row) {
    return !std::ranges::all_of(row, &std::string::empty, &Cell::interval);
  };
  if (std::ranges::any_of(table.rows, has_interval)) table.note += interval_ + "s are in brackets. ";
}

void TableBuilder::add(FigureTable table, unsigned forms) {
  if ((forms & form_) != 0 && (!table.rows.empty() || !table.items.empty())) tables_.push_back(std::move(table));
}

}  // namespace scoresweep::detail::visual
