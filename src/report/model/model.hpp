// All that a report says apart from its plots, as plain unescaped text. The terminal, Markdown and the page each lay
// it out.
#pragma once

#include <string>
#include <vector>

#include "platform/text.hpp"
#include "report/model/numbers.hpp"

namespace scoresweep::detail::visual {

/// Where a report is read. They combine as bits, since a table may suit only some.
enum Form : std::uint8_t { in_text = 1, in_markdown = 2, in_page = 4 };

/// What a change or a finding is to the reader. Every form says so in words, and colour only adds to those.
enum class Tone : std::uint8_t { none, good, doubtful, bad };

/// What a change is marked with.
inline const char* change_mark(Tone tone) { return tone == Tone::good ? "better" : tone == Tone::bad ? "worse" : ""; }

struct Cell {
  Cell(std::string value, std::string bounds = {}) : text(std::move(value)), interval(std::move(bounds)) {}
  Cell(const char* value) : text(value) {}

  std::string text;
  std::string interval;  ///< Empty if it has none.
  Tone tone = Tone::none;
};

using Row = std::vector<Cell>;

/// A name and what goes with it.
using Fact = std::pair<std::string, std::string>;

struct FigureTable {
  std::string title;
  std::string note;
  Row head;  ///< It may be empty in text.
  std::vector<Row> rows;
  std::size_t names = 1;           ///< How many columns, from the first, are names. The rest are numbers.
  bool explained = false;          ///< The last column says what each row means.
  std::vector<Fact> meanings;      ///< Of the columns.
  std::vector<std::string> items;  ///< Sentences, in place of rows.
  bool leads = false;              ///< It comes before the headlines and the warnings.
};

struct Headline {
  std::string name, value, interval, meaning;
  Tone tone = Tone::none;
};

/// Such as a gate or a regression.
struct Finding {
  Tone tone = Tone::none;
  std::string mark;  ///< Such as "failed".
  std::string text;
  std::vector<std::string> details;
};

struct Findings {
  std::string name;  ///< For the page's markup.
  std::string title;
  std::vector<Finding> items;
  std::string note;
};

struct ReportModel {
  std::string title;
  std::vector<std::string> subject;  ///< Phrases that say what was evaluated.
  Finding advice;                    ///< Whether to ship. It has no mark unless there are gates or a baseline.
  std::string verdict;
  std::vector<Findings> findings;
  std::string interval_name;
  std::vector<Headline> headlines;
  std::vector<std::string> warnings;
  std::vector<FigureTable> tables;
  std::vector<Fact> run;
};

/// A table that would have more than `most_rows` keeps those that matter most, and says so.
ReportModel model_of(Node report, Form form, std::size_t most_rows);

/// The result in a few plain sentences.
std::string verdict_of(Node report);

/// A sentence for each check that a self-test failed.
std::vector<std::string> selftest_failures(Node report);

/// The p-value at or below which the report calls a result more than chance.
double alpha_of(Node report);
/// Whether a rule chose its threshold on the report's own rows.
bool is_tuned(const std::string& rule);
/// The first operating point that some threshold meets, or nothing.
Node first_point(Node figures);
/// The parts that are not empty, with `separator` between them.
std::string joined(const std::vector<std::string>& parts, const char* separator);

}  // namespace scoresweep::detail::visual
