#include "io/text/text_table.hpp"

#include <algorithm>

#include "io/text/json.hpp"
#include "platform/parallel.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index padding = JsonParser::padding;
constexpr Index least_chunk = 1 << 15;  // less is not worth a thread

/// Lines end with a lone carriage return if the first one outside quotes does.
char line_end_of(std::string_view text) {
  bool quoted = false;
  std::size_t at = std::min(text.find_first_not_of("\r\n"), text.size());
  for (; at < text.size() && (quoted || (text[at] != '\n' && text[at] != '\r')); ++at)
    quoted = quoted != (text[at] == '"');
  if (at == text.size())
    return text.find('\n') == std::string_view::npos && text.find('\r') != std::string_view::npos ? '\r' : '\n';
  const std::size_t after = text.find_first_not_of('\r', at);
  return after == std::string_view::npos || text[after] != '\n' ? '\r' : '\n';
}

/// Text has no types, so a value is text, unless a condition needs only its size.
Kind parsed_kind(const Selection& selection) {
  const Predicate* const predicate = selection.must_meet.get();
  const bool is_number = predicate != nullptr && predicate->orders_numbers() && predicate->suits_doubles();
  return selection.kind == Kind::value && !is_number ? Kind::text : selection.kind;
}

}  // namespace

TextSample sample_of(Source& source, Index skip_lines) {
  constexpr Index least_bytes = 1 << 16, enough_lines = 8;
  for (Index bytes = least_bytes;; bytes *= 4) {
    const std::string_view text = source.peek(bytes);
    if (text.substr(0, least_bytes).find('\0') != std::string_view::npos) {
      throw InputError(source.name() +
                       " is not text, nor in any other format that can be read\nGive a raw array the extension of its "
                       "type, such as .f32; save anything else as CSV, Parquet or .npy.");
    }
    TextSample sample{"", line_end_of(text), text.starts_with("\xEF\xBB\xBF") ? 3 : 0, std::ssize(text) < bytes};
    const Index lines = std::ranges::count(text, sample.line_end);
    if (!sample.whole && lines - enough_lines < skip_lines && bytes < longest_record) continue;
    if (!sample.whole && lines <= skip_lines) {
      throw InputError(source.name() + (skip_lines > 0
                                            ? worded(": the lines to skip are longer than 16 MiB\nLower <skip_lines>.")
                                            : std::string(", first line: ") + record_too_long));
    }
    sample.text = sample.whole ? text : text.substr(0, text.rfind(sample.line_end) + 1);
    if (sample.whole) sample.text += sample.line_end;
    for (Index line = 0; line < std::min(skip_lines, lines + 1); ++line)
      sample.start = static_cast<Index>(sample.text.find(sample.line_end, sample.start)) + 1;
    return sample;
  }
}

TextTable::TextTable(std::unique_ptr<Source> source, const TableOptions& options, Index start, char line_end,
                     std::string blanks)
    : Table(source->name()),
      source_(std::move(source)),
      options_(options),
      line_end_(line_end),
      blanks_(std::move(blanks)),
      offset_(start) {
  source_->skip(start);
  set_traits({.typed = false});
}

void TextTable::fill(Index bytes) {
  const Index kept = size_ - used_;
  if (ended_ || kept >= bytes) return;
  if (source_->file()) bytes = std::clamp(source_->stored_size() - offset_ + 1, kept + 1, bytes);
  if (capacity_ < bytes) {
    auto larger = std::make_unique_for_overwrite<char[]>(bytes + padding);
    std::ranges::copy(held(), larger.get());
    buffer_ = std::move(larger);
    capacity_ = bytes;
  } else {
    std::memmove(buffer_.get(), buffer_.get() + used_, kept);
  }
  used_ = 0;
  size_ = kept + source_->read(buffer_.get() + kept, bytes - kept);
  ended_ = size_ < bytes;
  if (ended_ && held().ends_with('\x1a')) --size_;  // DOS's end of file
  if (ended_) buffer_[size_++] = line_end_;
  std::fill_n(buffer_.get() + size_, padding, '\0');
}

void TextTable::take(Index bytes) {
  used_ += bytes;
  offset_ += bytes;
}

void TextTable::restrict(Index begin, Index end) {
  if (!is_splittable()) {
    if (begin > 0) end_ = 0;
    return;
  }
  end_ = end;
  if (begin <= offset_) return;
  source_->skip(begin - 1 - offset_);
  offset_ = begin - 1;
  for (std::size_t found = std::string_view::npos; found == std::string_view::npos && !ended_;) {
    fill(least_chunk);
    found = held().find(line_end_);
    take(static_cast<Index>(found == std::string_view::npos ? held().size() : found + 1));
  }
  first_ = offset_;
}

Index TextTable::rows_skipped() const {
  if (first_ == 0) return 0;
  const std::unique_ptr<Table> front = open_table(name(), options_);
  front->restrict(0, first_);
  Index count = 0;
  for (Index block = 1; block > 0; count += block) block = front->read({}, {});
  return count;
}

/// Blank lines at the end of what is held wait for more text, since they count only if a row follows.
Index TextTable::whole_lines() const {
  const std::string_view text = held();
  const std::size_t last = text.substr(0, text.rfind(line_end_) + 1).find_last_not_of(blanks_);
  return last == std::string_view::npos ? 0 : static_cast<Index>(text.find(line_end_, last)) + 1;
}

void TextTable::parse_chunk(TextChunk& chunk, const char* from, std::span<const Selection> selections) const {
  constexpr Index growth = 4;  // a double from a digit and a separator
  Index width = 1;
  for (const Selection& selection : selections) width += selection.width();
  const Index bytes = std::max<Index>(chunk.stop - from, 0);
  chunk.at = from;
  chunk.rows = 0;
  chunk.most_rows = 1 + std::min(bytes, growth * std::max(bytes, least_chunk) / (8 * width));
  chunk.error.reset();
  chunk.values.resize(selections.size());
  chunk.texts.assign(selections.size(), {});
  for (std::size_t index = 0; index < selections.size(); ++index) {
    const Index size = kinds_[index] == Kind::text ? 4 : 8;
    chunk.values[index].bad = {};
    room_for<std::byte>(chunk.values[index], chunk.most_rows * selections[index].width() * size);
  }
  try {
    parse(chunk);
  } catch (const ParseError& error) {
    chunk.error = error;
  }
  for (std::size_t index = 0; index < selections.size(); ++index) {
    const Selection& selection = selections[index];
    if (kinds_[index] != Kind::text) {
      view_numbers(chunk.values[index], DataType::f64, chunk.rows, selection.width());
      continue;
    }
    std::vector<std::string> names = chunk.texts[index].list();
    normalise(selection, names);
    view_texts(chunk.values[index], std::move(names), chunk.rows, selection.width());
  }
}

std::span<TextChunk> TextTable::parse_lines(Index bytes, std::span<const Selection> selections) {
  const std::string_view text = held().substr(0, bytes);
  const Index stop = std::min(bytes, end_ - offset_);
  const Index count = std::clamp<Index>(stop / least_chunk, 1, options_.threads);
  if (std::ssize(chunks_) < count) chunks_.resize(count);
  std::vector<const char*> starts{text.data()};
  for (Index index = 0; index < count; ++index) {
    TextChunk& chunk = chunks_[index];
    chunk.stop = text.data() + text.find(line_end_, stop * (index + 1) / count - 1) + 1;
    chunk.limit = text.data() + bytes;
    chunk.ends_text = ended_;
    starts.push_back(chunk.stop);
  }
  parallel_for(count, options_.threads,
               [&](Index index, int /*worker*/) { parse_chunk(chunks_[index], starts[index], selections); });
  // Each chunk supposed that its first line starts a record. Where that was within quotes, it is parsed again.
  Index sound = 1;
  for (; sound < count && !chunks_[sound - 1].error && chunks_[sound - 1].at >= starts[sound]; ++sound) {
    if (chunks_[sound - 1].at > starts[sound]) parse_chunk(chunks_[sound], chunks_[sound - 1].at, selections);
  }
  return std::span(chunks_).first(sound);
}

void TextTable::prepare_targets(std::span<const Selection> selections) {
  std::vector<CellTarget> targets;
  kinds_.clear();
  for (std::size_t index = 0; index < selections.size(); ++index) {
    const Selection& selection = selections[index];
    const Kind kind = kinds_.emplace_back(parsed_kind(selection));
    for (Index place = 0; place < std::ssize(selection.columns); ++place)
      targets.push_back({selection.columns[place], index, place, selection.width(), kind, selection.defers_errors});
  }
  prepare(selections, std::move(targets));
}

Index TextTable::read(std::span<const Selection> selections, std::span<Values> values) {
  if (chunks_.empty()) prepare_targets(selections);
  for (Index wanted = options_.block_bytes;;) {
    if (error_) throw_in_row(name(), rows_skipped() + rows_read_, *error_);
    if (offset_ >= end_) return 0;
    fill(wanted);
    const Index bytes = whole_lines();
    if (bytes == 0 && ended_) return 0;
    const std::span<TextChunk> chunks = bytes == 0 ? std::span<TextChunk>() : parse_lines(bytes, selections);
    const Index parsed = bytes == 0 ? 0 : chunks.back().at - held().data();
    if (bytes > 0) error_ = chunks.back().error;
    if (parsed == 0) {
      if (!error_ && std::ssize(held()) > longest_record) error_ = {record_too_long};
      wanted = std::min(2 * std::ssize(held()), longest_record + 1);
      continue;
    }
    take(parsed);
    Index count = 0;
    for (const TextChunk& chunk : chunks) count += chunk.rows;
    if (count == 0) continue;
    for (std::size_t index = 0; index < selections.size(); ++index) {
      std::vector<Values*> blocks;
      values[index].bad = {};
      Index first_row = 0;
      for (TextChunk& chunk : chunks) {
        values[index].bad.add_all(blocks.emplace_back(&chunk.values[index])->bad, first_row);
        first_row += chunk.rows;
      }
      values[index].text_type = TextType::untyped;
      values[index].view = blocks.front()->view;
      if (blocks.size() > 1) concatenate(blocks, options_.threads, values[index]);
    }
    rows_read_ += count;
    return count;
  }
}

}  // namespace scoresweep::detail
