#include "io/writers/table_writers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <charconv>
#include <cmath>

#include "io/arrays/npy.hpp"
#include "io/formats.hpp"
#include "platform/values.hpp"
#include "schema/figure_table.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::size_t write_bytes = 1 << 18;

/// An undefined number is an empty cell.
class CsvWriter final : public RowWriter {
 public:
  CsvWriter(File& file, const OutputSchema& schema) : file_(file) {
    for (const auto* names : {&schema.texts, &schema.numbers}) {
      for (const std::string& name : *names) (text_ += csv_quoted(name)) += ',';
    }
    text_.back() = '\n';
  }

  void write(std::span<const std::string_view> texts, std::span<const Number> numbers) override {
    for (const std::string_view text : texts) (text_ += csv_quoted(text)) += ',';
    std::array<char, 32> digits{};
    const auto print = [&](auto value) { return std::to_chars(digits.begin(), digits.end(), value).ptr; };
    for (const Number number : numbers) {
      if (!std::isnan(number)) text_.append(digits.data(), std::visit(print, number.value()));
      text_ += ',';
    }
    text_.back() = '\n';
    if (text_.size() >= write_bytes) finish();
  }

  void finish() override {
    file_.append(text_);
    text_.clear();
  }

 private:
  File& file_;
  std::string text_;
};

/// A structured array. Its strings are UTF-32 of one width, so it needs `known_texts`.
class NpyWriter final : public RowWriter {
 public:
  NpyWriter(File& file, const OutputSchema& schema) : file_(file), schema_(schema), types_(schema.numbers.size(), 'f') {
    for (const std::string& text : schema.known_texts) width_ = std::max(width_, characters_of(text).size());
    file_.append(header());
  }

  void write(std::span<const std::string_view> texts, std::span<const Number> numbers) override {
    for (const std::string_view text : texts) {
      if (text != last_text_ || last_characters_.empty())
        (last_characters_ = characters_of(last_text_ = text)).resize(width_);
      bytes_.append(reinterpret_cast<const char*>(last_characters_.data()), 4 * width_);
    }
    for (std::size_t column = 0; rows_ == 0 && column < numbers.size(); ++column)
      types_[column] = std::holds_alternative<double>(numbers[column].value()) ? 'f' : 'i';
    for (const Number& number : numbers)
      std::visit([&](auto value) { bytes_.append(reinterpret_cast<const char*>(&value), 8); }, number.value());
    ++rows_;
    if (bytes_.size() < write_bytes) return;
    file_.append(bytes_);
    bytes_.clear();
  }

  void finish() override {
    file_.append(bytes_);
    file_.overwrite(0, header());
  }

 private:
  static std::u32string characters_of(std::string_view text) {
    std::u32string characters;
    while (!text.empty()) characters += take_character(text);
    return characters;
  }

  std::string header() const {
    std::vector<std::string> fields;
    fields.reserve(schema_.texts.size() + types_.size());
    for (const std::string& name : schema_.texts) fields.push_back(fmt::format("('{}', '<U{}')", name, width_));
    for (std::size_t column = 0; column < types_.size(); ++column)
      fields.push_back(fmt::format("('{}', '<{}8')", schema_.numbers[column], types_[column]));
    return npy_header(fmt::format("[{}]", fmt::join(fields, ", ")), rows_);
  }

  File& file_;
  OutputSchema schema_;
  std::string types_;  ///< NumPy's letter for each number column.
  std::size_t width_ = 1;
  std::string last_text_;
  std::u32string last_characters_;
  Index rows_ = 0;
  std::string bytes_;
};

auto* parquet_entry(const std::string& path) {
  return reinterpret_cast<decltype(&scoresweep_write_parquet)>(
      module_function(arrow_module, "scoresweep_write_parquet", "cannot write " + path));
}

std::unique_ptr<RowWriter> make_parquet_writer(File& file, const OutputSchema& schema) {
  return std::unique_ptr<RowWriter>(parquet_entry(file.name())(file, schema));
}

template <class FormatWriter>
std::unique_ptr<RowWriter> make_writer(File& file, const OutputSchema& schema) {
  return std::make_unique<FormatWriter>(file, schema);
}

struct OutputFormat {
  std::string_view extension;
  std::unique_ptr<RowWriter> (*open)(File&, const OutputSchema&);
  bool is_text = false;            ///< Thresholds are then the shortest decimals that give the same scores.
  bool needs_known_texts = false;  ///< It then cannot hold a group table, whose names come as they are found.
  void (*require)(const std::string& path) = nullptr;  ///< Throws InputError if this build lacks the format.
};

constexpr OutputFormat output_formats[] = {
    {.extension = ".csv", .open = make_writer<CsvWriter>, .is_text = true},
    {.extension = ".npy", .open = make_writer<NpyWriter>, .needs_known_texts = true},
    {.extension = ".parquet", .open = make_parquet_writer, .require = [](auto& path) { parquet_entry(path); }},
};

/// CSV for an extension that no format has.
const OutputFormat& output_format(const std::string& extension) {
  const auto* const found = std::ranges::find(output_formats, extension, &OutputFormat::extension);
  return found == std::end(output_formats) ? output_formats[0] : *found;
}

std::vector<std::string> output_extensions(bool texts_are_known) {
  std::vector<std::string> extensions;
  for (const OutputFormat& format : output_formats) {
    if (texts_are_known || !format.needs_known_texts) extensions.emplace_back(format.extension);
  }
  return extensions;
}

/// The first of the `columns` is the group's name.
template <class Group, std::size_t size, class Produce>
void write_groups(File& file, const GroupFormat& format, const std::array<Figure<Group>, size>& columns,
                  const Produce& produce) {
  const auto figures = std::span(columns).subspan(1);
  OutputSchema schema{{"group"}};
  for (const Figure<Group>& figure : figures) schema.numbers.emplace_back(figure.key);
  std::vector<Number> numbers(figures.size());
  if (!format.models.empty()) schema.texts = {"model", "group"};
  const std::unique_ptr<RowWriter> writer = output_format(format.extension).open(file, schema);
  for (Index model = 0; model < format.tables(); ++model) {
    produce(model, [&](std::span<const Group> groups) {
      for (const Group& one : groups) {
        const std::array<std::string_view, 2> texts{format.models.empty() ? std::string_view() : format.models[model],
                                                    one.group};
        std::ranges::transform(figures, numbers.begin(), [&](const auto& figure) { return figure.number_in(one); });
        writer->write(std::span(texts).last(schema.texts.size()), numbers);
      }
    });
  }
  writer->finish();
}

}  // namespace

std::vector<std::string> curve_extensions() { return output_extensions(true); }
std::vector<std::string> group_table_extensions() { return output_extensions(false); }

void require_writer(const std::string& path) {
  if (const auto require = output_format(extension_of(path)).require) require(path);
}

void write_curves(File& file, const CurveFormat& format, const std::function<void(const CurveSink&)>& produce) {
  OutputSchema schema{{}, {"threshold", "tp", "fp", "recall", "fpr", "precision"}, format.classes};
  if (!format.classes.empty()) schema.texts = {"class"};
  const OutputFormat& output = output_format(format.extension);
  const std::unique_ptr<RowWriter> writer = output.open(file, schema);
  const std::vector<std::string_view> classes(format.classes.begin(), format.classes.end());
  produce([&](std::span<const CurvePoint> points) {
    for (const CurvePoint& point : points) {
      const Number threshold = output.is_text ? shortened(point.threshold, format.score_types[point.class_index])
                                              : Number(double{point.threshold});
      writer->write(std::span(classes).subspan(point.class_index, schema.texts.size()),
                    std::array<Number, 6>{threshold, point.tp, point.fp, point.recall, point.fpr, point.precision});
    }
  });
  writer->finish();
}

void write_group_table(File& file, const GroupFormat& format, const GroupSource& produce) {
  write_groups(file, format, group_figures, produce);
}

void write_group_table(File& file, const std::string& extension,
                       const std::function<void(const MulticlassGroupSink&)>& produce) {
  write_groups(file, {extension}, multiclass_group_figures, [&](Index /*model*/, const auto& sink) { produce(sink); });
}

void write_whole_table(File& file, const std::string& extension, const WholeTable& table) {
  const auto is_real = [](Number number) { return std::holds_alternative<double>(number.value()); };
  OutputSchema schema;
  std::vector<bool> has_reals;
  for (const auto& [name, cells] : table.texts) schema.texts.push_back(name);
  for (const auto& [name, cells] : table.numbers) {
    schema.numbers.push_back(name);
    has_reals.push_back(std::ranges::any_of(cells, is_real));
  }
  const std::unique_ptr<RowWriter> writer = output_format(extension).open(file, schema);
  std::vector<std::string_view> texts(table.texts.size());
  std::vector<Number> numbers(table.numbers.size());
  for (std::size_t row = 0; row < table.texts.front().second.size(); ++row) {
    for (std::size_t column = 0; column < texts.size(); ++column) texts[column] = table.texts[column].second[row];
    for (std::size_t column = 0; column < numbers.size(); ++column) {
      const Number number = table.numbers[column].second[row];
      numbers[column] = has_reals[column] ? Number(double{number}) : number;
    }
    writer->write(texts, numbers);
  }
  writer->finish();
}

}  // namespace scoresweep::detail
