// JSON Lines: an object on each line, whose keys are the columns.
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "io/formats.hpp"
#include "io/text/cell_numbers.hpp"
#include "io/text/json.hpp"
#include "platform/values.hpp"

namespace scoresweep::detail {
namespace {

using JsonType = JsonValue::Type;

constexpr const char* remedy =
    "Write one whole object on each line, as `jq -c '.[]'` or pandas' to_json(orient=\"records\", lines=True) does.";
constexpr Index most_key_bytes = 64 << 20;

class JsonlTable final : public TextTable {
 public:
  JsonlTable(std::unique_ptr<Source> source, const TextSample& sample, const TableOptions& options)
      : TextTable(std::move(source), options, sample.start, sample.line_end, " \t\r\n"), line_end_(sample.line_end) {
    std::string text = sample.text.substr(sample.start);
    std::ranges::replace(text, '\x1a', ' ');  // DOS's end of file
    text.append(JsonParser::padding, ' ');
    const char* at = text.data();
    Index row = 0;
    try {
      JsonParser(remedy).parse_lines(at, at + text.size() - JsonParser::padding, line_end_, [&](const JsonValue& line) {
        add_keys(line, "");
        ++row;
        return true;
      });
    } catch (const ParseError& error) {
      throw_in_row(name(), row, error);
    }
    if (first_keys_.size() == 0) throw_in_row(name(), 0, {std::string("it has no keys\n") + remedy});
    set_columns(first_keys_.list());
    std::ranges::copy_if(options.wanted, std::back_inserter(patterns_),
                         [](const std::string& name) { return name.find_first_of("*?[") != std::string::npos; });
  }

  std::optional<ListShape> list_shape(Index column) const override {
    const auto found = lists_.find(column);
    return found == lists_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  /// What one thread needs for the row in hand.
  struct Row {
    TextChunk& chunk;
    std::vector<Index> last_seen;  ///< For each wanted key, the row that last had it.
    std::string path;
    std::string list;
  };

  /// Notes the keys of one of the first lines, with those of nested objects as dotted names, and what its lists hold.
  void add_keys(const JsonValue& object, const std::string& prefix) {
    for (const JsonValue& member : object) {
      const std::string path = prefix + std::string(member.key);
      if (member.type == JsonType::object) {
        add_keys(member, path + '.');
        continue;
      }
      if (first_keys_.size() >= most_table_columns || first_keys_.bytes() > most_key_bytes)
        throw ParseError{"it has more than 4,194,304 keys, or 64 MiB of them\nStore so many values as a list."};
      const Index column = first_keys_.add(path);
      if (member.type != JsonType::list) continue;
      ListShape own{0, true};
      for (const JsonValue& item : member) own = {own.items + 1, own.matrix && item.type != JsonType::string};
      ListShape& shape = lists_.try_emplace(column, own).first->second;
      shape.matrix = shape.matrix && own.matrix && own.items == shape.items;
      if (shape.items == 0 && !options().where.empty()) shape.items = own.items;  // the empty ones may be left out
    }
  }

  void prepare(std::span<const Selection> selections, std::vector<CellTarget> targets) override {
    selections_.assign(selections.begin(), selections.end());
    wanted_ = {};
    targets_.clear();
    for (const CellTarget& target : targets) {
      const std::int32_t number = wanted_.add(columns()[target.column]);
      targets_.resize(wanted_.size());
      targets_[number].push_back(target);
    }
    top_keys_ = wanted_;
    for (const std::string& key : wanted_.list()) {
      for (std::size_t dot = key.find('.'); dot != std::string::npos; dot = key.find('.', dot + 1)) {
        top_keys_.add(key.substr(0, dot));
        nested_ = true;
      }
    }
  }

  /// A pattern could match a key within any object.
  bool parses_all() const { return nested_ && !patterns_.empty(); }

  void parse(TextChunk& chunk) const override {
    Row row{chunk, std::vector<Index>(wanted_.size(), -1)};
    JsonParser json(remedy, parses_all() ? nullptr : &top_keys_);
    json.parse_lines(chunk.at, chunk.stop, line_end_, [&](const JsonValue& line) {
      row.path.clear();
      read_object(line, row);
      for (std::int32_t key = 0; key < wanted_.size(); ++key) {
        if (row.last_seen[key] == chunk.rows) continue;
        for (const CellTarget& target : targets_[key]) store_missing(target, chunk);
      }
      return ++chunk.rows < chunk.most_rows;
    });
  }

  /// A pattern was matched against the first lines' keys alone, so it would leave out one that comes later.
  void require_unmatched(std::string_view key) const {
    if (first_keys_.find(key) != Names::none) return;
    for (const std::string& pattern : patterns_) {
      if (fnmatch(pattern.c_str(), std::string(key).c_str(), 0) != 0) continue;
      throw ParseError{
          fmt::format("its key '{}' matches '{}', but is not in the first 64 KiB\nGive every line the same keys.",
                      clipped(key), pattern)};
    }
  }

  void read_object(const JsonValue& object, Row& row) const {
    const std::size_t length = row.path.size();
    for (const JsonValue& member : object) {
      if (nested_) row.path.resize(length);
      const std::string_view key = nested_ ? row.path += member.key : member.key;
      const std::int32_t number = length == 0 && !parses_all() ? member.key_number : wanted_.find(key);
      if (number != Names::none && number < wanted_.size()) {
        if (std::exchange(row.last_seen[number], row.chunk.rows) == row.chunk.rows)
          throw ParseError{fmt::format("it has the key '{}' twice\nKeep one of them.", clipped(key))};
        for (const CellTarget& target : targets_[number]) {
          const std::string_view text = member.type == JsonType::string ? member.text : "";
          if (!row.chunk.attempt(target, text, [&] { read_value(member, key, target, row); }))
            store_missing(target, row.chunk);
        }
      } else if (member.type != JsonType::object) {
        if (!patterns_.empty()) require_unmatched(key);
      } else if (nested_) {
        row.path += '.';
        read_object(member, row);
      }
    }
  }

  /// The text of a value that is no list or object. It is empty for null and NaN.
  static std::string_view text_of(const JsonValue& value, std::string_view key) {
    if (value.type == JsonType::object || value.type == JsonType::list) {
      throw ParseError{fmt::format("'{}' holds {} where a single value is wanted\nStore every row the same way.",
                                   clipped(key), value.type == JsonType::object ? "an object" : "a list")};
    }
    if (value.type == JsonType::string) return trimmed(value.text);
    return value.type == JsonType::null || std::isnan(value.number) ? std::string_view() : value.text;
  }

  static void store(const JsonValue& value, std::string_view key, const CellTarget& target, Index item,
                    TextChunk& chunk) {
    if (target.kind == Kind::text) return chunk.set_text(target, text_of(value, key), item);
    const bool is_parsed =
        (value.type == JsonType::number && target.kind == Kind::number && !(std::abs(value.number) >= 0x1p53)) ||
        (value.type == JsonType::number && target.kind == Kind::value) || value.type == JsonType::boolean;
    chunk.cell<double>(target, item) =
        is_parsed ? value.number : number_in_cell(text_of(value, key), target.kind, {}, key);
  }

  void store_missing(const CellTarget& target, TextChunk& chunk) const {
    for (Index item = 0; item < (selections_[target.selection].items > 0 ? target.width : 1); ++item)
      store({}, "", target, item, chunk);
  }

  void read_value(const JsonValue& value, std::string_view key, const CellTarget& target, Row& row) const {
    const Selection& selection = selections_[target.selection];
    if (selection.lists && value.type == JsonType::list) {
      row.list.clear();
      for (const JsonValue& item : value) (row.list += item_prefix) += text_of(item, key);
      return row.chunk.set_text(target, row.list);
    }
    if (selection.items == 0) return store(value, key, target, 0, row.chunk);
    if (value.type != JsonType::list) {
      if (text_of(value, key).empty()) return store_missing(target, row.chunk);
      throw ParseError{fmt::format("'{}' holds no list here\nStore every row the same way.", clipped(key))};
    }
    Index index = 0;
    for (const JsonValue& item : value) {
      if (selection.item < 0 ? index < selection.items : index == selection.item)
        store(item, key, target, selection.item < 0 ? index : 0, row.chunk);
      ++index;
    }
    if (index != selection.items) throw_list_length(std::string(key), index, selection.items);
  }

  char line_end_;
  std::map<Index, ListShape> lists_;
  std::vector<Selection> selections_;
  std::vector<std::string> patterns_;
  Names first_keys_;
  Names wanted_;
  Names top_keys_;  ///< The wanted keys, with the same numbers, and then the keys of the objects that they are in.
  std::vector<std::vector<CellTarget>> targets_;  ///< For each wanted key.
  bool nested_ = false;
};

}  // namespace

std::unique_ptr<Table> open_jsonl(std::unique_ptr<Source> source, const TextSample& sample,
                                  const TableOptions& options) {
  return std::make_unique<JsonlTable>(std::move(source), sample, options);
}

}  // namespace scoresweep::detail
