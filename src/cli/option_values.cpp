#include "cli/option_values.hpp"

#include <array>
#include <cmath>

#include "cli/jobs/launcher.hpp"
#include "io/text/csv_records.hpp"
#include "platform/values.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index most_shards = 1'000'000'000;

}  // namespace

char parse_separator(const std::string& text) {
  static constexpr std::array<std::pair<std::string_view, char>, 6> names{
      {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"\\t", '\t'}, {"pipe", '|'}, {"space", ' '}}};
  for (const auto& [name, separator] : names) {
    if (text == name) return separator;
  }
  if (text.size() == 1 && can_separate(text.front())) return text.front();
  refuse_value("separator", text,
               "Give comma, semicolon, tab, pipe, space, or one character that is no part of a number or a quote.");
}

char parse_decimal(const std::string& text) {
  if (text == "point" || text == ".") return '.';
  if (text == "comma" || text == ",") return ',';
  refuse_value("decimal", text, "Give point or comma.");
}

bool parse_header(const std::string& text) {
  if (text != "yes" && text != "no") refuse_value("header", text, "Give yes or no.");
  return text == "yes";
}

std::string parse_encoding(const std::string& text) {
  static_cast<void>(TextDecoder(text));
  return text;
}

Share parse_shard(const std::string& text) {
  const auto whole = [](const std::string& digits) {
    const double number = parse_double(trimmed(digits)).value_or(-1);
    return number == std::floor(number) && std::abs(number) <= most_shards ? static_cast<Index>(number) : -1;
  };
  const std::size_t slash = text.find('/');
  Share share{-1, 0};
  if (text == "slurm") share = share_from_slurm();
  if (slash != std::string::npos) share = {whole(text.substr(0, slash)), whole(text.substr(slash + 1))};
  if (text.starts_with("slurm/") && share.count > 0) share = share_of_array_task(share.count);
  if (share.index >= 0 && share.index < share.count && share.count <= most_shards) return share;
  refuse_value("shard", text,
               text == "slurm" ? "Run it in a job array or under srun, or give I/N."
                               : "Give I/N, with I from 0 to N - 1, or slurm/N.");
}

}  // namespace scoresweep::detail
