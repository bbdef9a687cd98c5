#include "io/dataset/choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "platform/values.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

bool has_usual_name(const Table& table, const Request& request) {
  return std::ranges::any_of(table.columns(), [&](const std::string& name) {
    return std::ranges::count(request.usual_names, lower_case(name)) > 0;
  });
}

Index guess(const Table& table, const Request& request, std::vector<std::string>& notes) {
  const Index column = guess_column(table, request);
  notes.push_back(fmt::format("using column '{}' for {}", table.columns()[column], request.flag));
  return column;
}

Index most_columns_of(const Request& request) {
  if (request.arity == Arity::one_or_each) return most_table_columns;
  return request.arity == Arity::many ? most_table_columns + 1 : 1 + Index{request.arity == Arity::one_or_two};
}

std::vector<Index> unnamed_columns(const Table& table, const ResolvedRequest& resolved, const ChoiceContext& context,
                                   std::vector<std::string>& notes) {
  const Request& request = resolved.request;
  std::vector<Index> all = data_columns(table);
  if (const auto shape = table.shape(); resolved.bare && shape) {
    // Two columns of scores are a pair for each row, unless the labels have as many elements.
    const Table& labels = context.labels;
    const bool paired = request.arity == Arity::one_or_two && all.size() == 2 && !table.traits().image &&
                        (context.labels_are_picked || !labels.shape() || labels.extent({}) != table.extent({}));
    if (request.arity == Arity::one_or_two && !paired && !table.traits().image && shape->size() == 2 &&
        shape->back() == 2) {
      notes.push_back(fmt::format(
          "pairing both columns of {} with the labels element by element; if they are the scores of two classes, name "
          "one of each file, as in FILE:2",
          table.name()));
    }
    const bool one_hot = request.arity == Arity::one_or_each && context.score_columns > 1 &&
                         shape == context.score_shape && std::ssize(all) == context.score_columns;
    return request.arity == Arity::many || paired || one_hot ? all : std::vector<Index>{};
  }
  all = data_columns(table, context.id);
  const bool takes_all = request.arity != Arity::one_or_two || !has_usual_name(table, request);
  const bool one_hot = std::ssize(all) == context.score_columns && !has_usual_name(table, request);
  if (request.arity == Arity::one_or_each && all.size() > 1 && !one_hot) return {guess(table, request, notes)};
  if (resolved.bare && !all.empty() && std::ssize(all) <= most_columns_of(request) && (takes_all || all.size() == 1))
    return all;
  return {guess(table, request, notes)};
}

std::string unless_whole_name(const std::string& spec, const Table& table, const Request& request) {
  const std::string& whole = request.whole_name;
  return !whole.empty() && column_named(table, whole) ? whole : spec;
}

/// Says how the lists of a selection's one column are to be read.
void shape_lists(const Table& table, const Request& request, ListShape shape, const std::optional<std::string>& item,
                 Index score_columns, Selection& selection) {
  const std::string name = clipped(table.columns()[selection.columns.front()]);
  if (!item && selection.lists && !(shape.matrix && shape.items == score_columns)) return;
  selection.lists = false;
  selection.items = shape.items;
  if (shape.items == 0 || shape.items > most_table_columns) {
    throw InputError(fmt::format("{}: column '{}' starts with a list of {} values\nGive lists of 1 to {} values.",
                                 table.name(), name, shape.items, most_table_columns));
  }
  if (const auto index = index_of_number(item.value_or(""), shape.items)) {
    selection.item = *index;
  } else if (item || shape.items > most_columns_of(request)) {
    throw InputError(fmt::format(
        "{0}: column '{1}' holds lists of {2} values, and {3} needs one of them\nPick one by its number, from {1}:1 to "
        "{1}:{2}{4}.",
        table.name(), name, shape.items, request.flag,
        request.arity == Arity::one_or_two ? ", or use `multiclass`" : ""));
  }
}

}  // namespace

TableOptions options_for(const ResolvedRequest& resolved, std::span<const ResolvedRequest> all, TableOptions options) {
  if (resolved.request.arity != Arity::many) options.class_axis = -1;
  options.sequences = std::ranges::count_if(all, [](const ResolvedRequest& one) { return !one.files.empty(); });
  for (const ResolvedRequest& other : all) {
    if (other.files != resolved.files) {
      options.by_position = options.by_position || !other.files.empty();
    } else if (other.spec) {
      options.wanted.push_back(*other.spec);
      if (!other.request.whole_name.empty()) options.wanted.push_back(other.request.whole_name);
      if (other.request.must_meet)
        options.own_conditions.emplace_back(other.request.must_meet->condition()).column = *other.spec;
      for (const auto piece : std::views::split(*other.spec, ',')) {
        const std::string& name = options.wanted.emplace_back(trimmed(std::string_view(piece.begin(), piece.end())));
        options.least_columns =
            std::max(options.least_columns, index_of_number(name, most_table_columns).value_or(-1) + 1);
      }
    } else if (!other.bare || other.request.arity != Arity::many) {
      options.wanted.insert(options.wanted.end(), other.request.usual_names.begin(), other.request.usual_names.end());
    }
  }
  // A column's number is no name, and a pattern of wildcards alone would fit any line.
  std::erase_if(options.wanted,
                [](const std::string& name) { return name.find_first_not_of("0123456789,*?") == name.npos; });
  return options;
}

std::string choose_member(const Table& container, ResolvedRequest& resolved, std::vector<std::string>& notes) {
  std::vector<Index> members = data_columns(container);
  std::optional<std::string> part;
  if (resolved.spec) {
    std::string name;
    std::tie(name, part) =
        split_part(container, resolved.request, unless_whole_name(*resolved.spec, container, resolved.request));
    members = find_columns(container, resolved.request, name);
  } else if (!resolved.bare || (members.size() > 1 && (resolved.request.arity != Arity::many ||
                                                       has_usual_name(container, resolved.request)))) {
    members = {guess(container, resolved.request, notes)};
  }
  if (members.size() != 1) return "";
  resolved.spec = part;
  resolved.bare = true;
  return container.columns()[members.front()];
}

Selection choose_columns(const Table& table, const ResolvedRequest& resolved, const ChoiceContext& context,
                         std::vector<std::string>& notes) {
  const Request& request = resolved.request;
  Selection selection{.kind = request.kind, .must_meet = request.must_meet};
  std::optional<std::string> item;
  if (resolved.spec) {
    std::string names;
    std::tie(names, item) = split_part(table, request, unless_whole_name(*resolved.spec, table, request));
    selection.columns = find_columns(table, request, names);
    const Index first = selection.columns.front();
    if (const auto number = parse_double(names);
        number && table.columns()[first] == names && *number != static_cast<double>(first + 1)) {
      notes.push_back(
          fmt::format("using the column named '{}' for {}, which is number {}", names, request.flag, first + 1));
    }
    if (std::ssize(selection.columns) > most_columns_of(request)) {
      throw InputError(fmt::format("{} {} names {} columns of {}, and takes at most {}", request.flag, *resolved.spec,
                                   selection.columns.size(), table.name(), most_columns_of(request)));
    }
  } else {
    selection.columns = unnamed_columns(table, resolved, context, notes);
  }
  selection.lists = request.kind == Kind::text && request.arity == Arity::many && selection.columns.size() == 1;
  for (const Index column : selection.columns) {
    const std::optional<ListShape> shape = table.list_shape(column);
    if (shape && selection.columns.size() > 1) {
      throw InputError(fmt::format("{}: column '{}' holds lists, so it cannot be one of several for {}\nName it alone.",
                                   table.name(), clipped(table.columns()[column]), request.flag));
    }
    if (shape) shape_lists(table, request, *shape, item, context.score_columns, selection);
  }
  return selection;
}

std::vector<std::string> names_of(const Table& table, const Selection& selection) {
  if (selection.items > 0 && selection.width() > 1) return std::vector<std::string>(selection.width());
  std::vector<std::string> names;
  names.reserve(selection.columns.size());
  for (const Index column : selection.columns) names.push_back(table.columns()[column]);
  return names;
}

}  // namespace scoresweep::detail
