#include "io/csv_records.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/values.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::size_t read_bytes = 1 << 18;
constexpr std::size_t longest_record = 16 << 20;
constexpr std::size_t npos = std::string_view::npos;

}  // namespace

CsvRecords::CsvRecords(std::shared_ptr<File> file, std::string_view start) : file_(std::move(file)), buffer_(start) {
  fill();
  while (buffer_.find_first_of("\r\n") >= buffer_.size() - 1 && buffer_.size() < longest_record / 2 && fill()) {
  }
  if (buffer_.starts_with("\xEF\xBB\xBF")) begin_ = 3;
  if (buffer_.find('\0') != npos) {
    throw InputError(file_->name() +
                     " is not UTF-8 text, a .npy file or a raw array\nSave text as UTF-8; give a raw array the "
                     "extension of its type, such as .f32.");
  }
  choose_separator();
}

void CsvRecords::choose_separator() {
  constexpr std::string_view candidates = ",\t;|";
  std::array<int, candidates.size()> counts{};
  bool quoted = false;
  std::size_t at = std::min(buffer_.find_first_not_of("\r\n", begin_), buffer_.size());
  for (; at < buffer_.size() && (quoted || (buffer_[at] != '\n' && buffer_[at] != '\r')); ++at) {
    if (buffer_[at] == '"') quoted = !quoted;
    if (const std::size_t index = candidates.find(buffer_[at]); index != npos && !quoted) ++counts[index];
  }
  separator_ = candidates[std::ranges::max_element(counts) - counts.begin()];
  const std::size_t after = buffer_.find_first_not_of('\r', at);
  if (at < buffer_.size() && (after == npos || buffer_[after] != '\n')) line_end_ = '\r';
}

bool CsvRecords::fill() {
  if (ended_) return false;
  buffer_.erase(0, begin_);
  buffer_offset_ += static_cast<Index>(begin_);
  begin_ = 0;
  const std::size_t held = buffer_.size();
  if (held >= longest_record) throw Fault{"it is longer than 16 MiB\nLook there for a quote that is not closed."};
  buffer_.resize(held + std::max(read_bytes, held));
  const Index wanted = std::ssize(buffer_) - static_cast<Index>(held);
  const Index got = file_->read_next(&buffer_[held], wanted);
  buffer_.resize(held + got);
  ended_ = got < wanted;
  return true;
}

void CsvRecords::skip_to(Index offset) {
  buffer_offset_ = lseek(file_->descriptor(), offset - 1, SEEK_SET);
  buffer_.clear();
  begin_ = 0;
  ended_ = false;
  std::size_t end = npos;
  while (end == npos && fill()) end = buffer_.find(line_end_);
  begin_ = end == npos ? buffer_.size() : end + 1;
}

bool CsvRecords::next() {
  spans_lines_ = false;
  for (;; fill()) {
    cells_.clear();
    const std::string_view text = std::string_view(buffer_).substr(begin_);
    if (text.empty() && ended_) return false;
    const std::size_t end = text.find(line_end_);
    if (end == npos && !ended_) continue;
    const std::string_view line = text.substr(0, end);
    if (line.find('"') == npos) {
      split_plain(line);
      begin_ += std::min(line.size() + 1, text.size());
      return true;
    }
    if (split_quoted(text)) return true;
  }
}

void CsvRecords::split_plain(std::string_view line) {
  std::size_t start = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] != separator_) continue;
    cells_.push_back(trimmed(line.substr(start, at - start)));
    start = at + 1;
  }
  const std::string_view last = trimmed(line.substr(start));
  if (!cells_.empty() || !last.empty()) cells_.push_back(last);
}

bool CsvRecords::split_quoted(std::string_view text) {
  const std::array<char, 2> stops{separator_, line_end_};
  unquoted_.clear();
  unquoted_.reserve(text.size());  // so that the cells in it do not move
  for (std::size_t at = 0;; ++at) {
    std::size_t stop = text.find_first_of(stops.data(), at, stops.size());
    std::string_view cell = trimmed(text.substr(at, stop - at));
    if (cell.starts_with('"')) {
      const std::size_t first = unquoted_.size();
      at = cell.data() - text.data();
      do {  // a doubled quote stands for one
        const std::size_t close = text.find('"', at + 1);
        if (close == npos && ended_)
          throw Fault{"a quote is never closed\nClose it, or double a quote that is part of the text."};
        if (close == npos) return false;
        unquoted_ += text.substr(at + 1, close - at);
        at = close + 1;
      } while (at < text.size() && text[at] == '"');
      unquoted_.pop_back();
      cell = std::string_view(unquoted_).substr(first);
      spans_lines_ = spans_lines_ || cell.find(line_end_) != npos;
      cell = trimmed(cell);
      stop = text.find_first_of(stops.data(), at, stops.size());
      if (!trimmed(text.substr(at, stop - at)).empty())
        throw Fault{"text follows a closing quote\nDouble a quote that is part of the text."};
    }
    if (stop == npos && !ended_) return false;
    cells_.push_back(cell);
    at = std::min(stop, text.size());
    if (at == text.size() || text[at] == line_end_) {
      begin_ += std::min(at + 1, text.size());
      return true;
    }
  }
}

void CsvRecords::require_plain_count(std::string_view cell) const {
  const std::size_t point = cell.find('.');
  if (separator_ == ',' || point < 1 || point > 3 || cell.size() != point + 4 || cell.front() == '0') return;
  throw Fault{"the point in " + std::string(cell) +
              " may mark thousands or decimals\nWrite counts without thousands separators."};
}

std::string csv_quoted(std::string_view cell) {
  if (cell.find_first_of(",\"\r\n\t;|") == npos) return std::string(cell);
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace scoresweep::detail
