// From what the user typed to the columns of a table.
#pragma once

#include "io/table.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {

/// How many columns an option takes. One-hot labels are `one_or_each`: one column, or one for each of the scores'.
enum class Arity : std::uint8_t { one, one_or_two, one_or_each, many };

/// What one option, such as --score, asks for.
struct Request {
  std::string flag;  ///< Names the request in messages, and in the fingerprint that shards must share.
  std::string spec;  ///< As typed; empty to look for one of the usual names.
  Kind kind = Kind::number;
  Arity arity = Arity::one;
  std::vector<std::string> usual_names;
  bool is_label = false;    ///< These are the true classes, whose shape tells whether N x 2 scores are pairs.
  bool keeps_type = false;  ///< Integers must come as numbers in every block or as text in every block, as ids must.
  std::shared_ptr<const Predicate> must_meet;  ///< For the column of a condition.
  std::string whole_name;  ///< For one of several columns that were typed as "A,B": a column of that name outranks it.
};

/// The request for the columns that pair the rows of different files.
inline Request id_request(const std::string& columns) {
  return {spelled("id"), columns, Kind::text, Arity::one_or_each};
}

/// The index from 0 that `text` gives, if it is a whole number from 1 to `count`.
std::optional<Index> index_of_number(const std::string& text, Index count);

/// The columns that `spec` names: by name in any letter case, by number from 1, or as a list or pattern of those.
/// Throws InputError, with the columns there are.
std::vector<Index> find_columns(const Table& table, const Request& request, const std::string& spec);

/// Splits NAME:PART where NAME is a column of lists or an array of a container, and PART picks from it.
std::pair<std::string, std::optional<std::string>> split_part(const Table& table, const Request& request,
                                                              const std::string& spec);

/// The one column with this name, in any letter case.
std::optional<Index> column_named(const Table& table, const std::string& name);

/// The column with this name, which is never taken as a number or a pattern. Throws InputError.
Index require_named(const Table& table, const Request& request, const std::string& name);

/// The one column with a usual name. Throws InputError if there is none, or several.
Index guess_column(const Table& table, const Request& request);

/// The columns of the row index that R or pandas adds, unless there are no others.
std::vector<Index> index_columns(const Table& table);

/// The columns that are named like scores or probabilities.
std::vector<std::string> score_like_columns(const Table& table);

/// The columns meant by a file that is named without any: its own, but for the row index and `id`.
std::vector<Index> data_columns(const Table& table, const std::string& id = "");

}  // namespace scoresweep::detail
