#include "engine/labels/vocabularies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "platform/values.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

struct EvidentPair {
  std::string_view negative, positive;
};

constexpr std::array<EvidentPair, 11> evident_pairs{{{"0", "1"},
                                                     {"-1", "1"},
                                                     {"0", "255"},
                                                     {"false", "true"},
                                                     {"no", "yes"},
                                                     {"neg", "pos"},
                                                     {"negative", "positive"},
                                                     {"nontarget", "target"},
                                                     {"f", "t"},
                                                     {"n", "p"},
                                                     {"n", "y"}}};

/// Starts the name of a number or a boolean that came as text. No other name has it, since labels are trimmed.
constexpr std::string_view text_mark = " ";

/// Past this, the column is surely not labels, and remembering them all would break the memory budget.
constexpr std::int32_t most_binary_labels = 1 << 18;

const EvidentPair* pair_with(const Names& labels) {
  const auto* found = std::ranges::find_if(evident_pairs, [&](const EvidentPair& pair) {
    return (labels.find(pair.negative) != Names::none) + (labels.find(pair.positive) != Names::none) == labels.size();
  });
  return found == evident_pairs.end() ? nullptr : found;
}

/// The pair that all of one or two labels belong to. Booleans may stand beside 0 and 1.
const EvidentPair* pair_holding(const Names& spellings) {
  Names labels, keys;
  for (const std::string& spelling : spellings.list()) {
    labels.add(lower_case(spelling));
    keys.add(label_key(spelling));
  }
  const EvidentPair* const pair = pair_with(labels);
  return pair != nullptr ? pair : pair_with(keys);
}

}  // namespace

int evident_side(std::string_view label) {
  const std::string lower = lower_case(label);
  for (const EvidentPair& pair : evident_pairs) {
    if (lower == pair.negative || lower == pair.positive) return static_cast<int>(lower == pair.positive);
  }
  return -1;
}

void RecordingVocabulary::write(Archive& out) const {
  out.put(names_.size());
  for (std::int32_t number = 0; number < names_.size(); ++number) out.put(names_[number]);
  out.put(std::uint64_t{order_.size() > 0});
  if (order_.size() > 0) out.put(order_.list());
}

std::vector<std::int32_t> RecordingVocabulary::merge_from(ArchiveReader& in) {
  std::vector<std::int32_t> codes(in.length());
  for (std::int32_t& own : codes) {
    own = code(in.text(), {});
    if (own < 0) throw Malformed{};
  }
  if (in.flag_since(3)) declare_order(in.texts());
  return codes;
}

void RecordingVocabulary::declare_order(std::span<const std::string> names) {
  for (const std::string& name : names) {
    if (!name.empty()) order_.add(canonical_label(name));
  }
}

bool RecordingVocabulary::precedes(const std::string& a, const std::string& b) const {
  const auto rank = [&](const std::string& name) {
    const std::int32_t place = order_.size() == 0 ? Names::none : order_.find(canonical_label(name));
    return place == Names::none ? std::numeric_limits<std::int32_t>::max() : place;
  };
  return rank(a) != rank(b) ? rank(a) < rank(b) : label_less(a, b);
}

std::int32_t IdVocabulary::code(std::string_view text, const Place& /*place*/) {
  if (!missing_name_ && is_missing(text) && text != "NA") return missing_group;  // NA may be Namibia
  if (missing_name_ && text.empty()) text = *missing_name_;
  return mutable_names().add(text);
}

LabelVocabulary::LabelVocabulary(const Options& options) : ignored_(options.ignore_label) {}

std::int32_t LabelVocabulary::code(std::string_view text, const Place& place) {
  const std::string label = canonical_label(text);
  if (!ignores(label, place)) return is_missing(label) ? missing_label : code_label(text, label, place);
  ignored_.note(label, place);
  return ignored;
}

Vocabulary::FixedCodes LabelVocabulary::fixed_codes(const Place& place) const {
  FixedCodes known = fixed_label_codes();
  for (const std::string& label : ignored_.keys().list()) {
    if (ignores(label, place)) known.codes.emplace_back(label, ignored);
  }
  return known;
}

void LabelVocabulary::warn_of_spellings(std::vector<std::string>& warnings) const {
  for (const auto& [field, spellings] : spellings_) spellings.warn("If they are two, rename one.", warnings);
}

BinaryVocabulary::BinaryVocabulary(const BinaryOptions& options)
    : LabelVocabulary(options), names_positive_(!options.negative), match_case_(options.match_case) {
  if (options.positive && options.negative) {
    throw input_error(ErrorCode::bad_option, {},
                      "<positive> and <negative> each put all other labels in the other class\nGive only one, and drop "
                      "any further labels with <ignore_label>.");
  }
  if (const auto& label = names_positive_ ? options.positive : options.negative) named_ = canonical_label(*label);
}

std::string BinaryVocabulary::folded(std::string_view label) const {
  const std::string word = match_case_ ? std::string(label) : lower_case(label);
  return word == "false" || word == "true" ? label_key(word) : word;
}

void BinaryVocabulary::throw_not_evident(const Place& place) const {
  const char* problem =
      folded_.size() > 2 ? "there are more than two labels" : "it is not evident which label is positive";
  throw input_error(
      ErrorCode::unclear_positive, place, "{} (found {})\nName the positive class with <positive>{}.", problem,
      listed(names().list()),
      folded_.size() > 2
          ? worded(" or the negative one with <negative>, drop a label with <ignore_label>, or use <multiclass()>")
          : "");
}

std::int32_t BinaryVocabulary::code_label(std::string_view text, const std::string& label, const Place& place) {
  note_spelling(text, label, place);
  mutable_names().add(label);
  folded_.add(folded(label));
  if (names().size() > most_binary_labels) {
    throw input_error(ErrorCode::bad_input, place,
                      "there are more than {} different labels\nCheck that <labels> names the right column.",
                      most_binary_labels);
  }
  if (named_) return static_cast<std::int32_t>((folded(label) == folded(*named_)) == names_positive_);
  // Said now and not at the end, so that no long job is run or saved in vain.
  const bool alike =
      match_case_ && folded_.size() == 2 && lower_case(label_key(folded_[0])) == lower_case(label_key(folded_[1]));
  if (folded_.size() > 2 || alike || (folded_.size() == 2 && pair_holding(names()) == nullptr))
    throw_not_evident(place);
  return static_cast<std::int32_t>(evident_side(label) == 1);
}

Vocabulary::FixedCodes BinaryVocabulary::fixed_label_codes() const {
  if (named_) return {{{folded(*named_), names_positive_ ? 1 : 0}}, names_positive_ ? 0 : 1};
  return {{{"1", 1}, {"255", 1}}, 0};
}

std::string BinaryVocabulary::evident_positive() const {
  const EvidentPair* pair = pair_holding(names());
  if (pair == nullptr) throw_not_evident({"labels"});
  // The least spelling, so that the order of the rows does not matter.
  std::optional<std::string> spelling;
  for (const std::string& label : names().list()) {
    if (lower_case(label) == pair->positive && (!spelling || label < *spelling)) spelling = label;
  }
  return spelling.value_or(std::string(pair->positive));
}

std::string BinaryVocabulary::positive_class(std::vector<std::string>& warnings) const {
  warn_of_spellings(warnings);
  if (!named_) return evident_positive();
  const std::vector<std::string> labels = names().list();
  std::vector<std::string> others;
  std::ranges::copy_if(labels, std::back_inserter(others),
                       [&](const std::string& label) { return folded(label) != folded(*named_); });
  std::ranges::sort(others, label_less);
  if (others.size() == labels.size() && folded_.size() >= 2) {
    if (names_positive_) {
      throw input_error(ErrorCode::unclear_positive, {"labels"},
                        "the positive class '{}' never occurs (found {})\nGive one of those to <positive>.", *named_,
                        listed(labels));
    }
    throw input_error(ErrorCode::unclear_positive, {"labels"},
                      "the negative class '{}' never occurs (found {})\nGive one of those to <negative>.", *named_,
                      listed(labels));
  }
  const auto differs_in_case = [&](const std::string& label) {
    return label != *named_ && lower_case(label) == lower_case(*named_);
  };
  if (!match_case_ && folded_.size() != 2 && labels.size() > 1 && std::ranges::any_of(labels, differs_in_case)) {
    throw input_error(ErrorCode::mixed_case, {"match_case"},
                      "'{}' occurs in more than one letter case (found {})\nSpell it one way, or pass <match_case> to "
                      "keep the spellings apart.",
                      *named_, listed(labels));
  }
  if (folded_.size() > 2) {
    warnings.push_back(fmt::format("{} labels all count as {}: {}.", others.size(),
                                   names_positive_ ? "negative" : "positive", listed(others)));
  }
  if (match_case_ || folded_.size() > 2) warn_of_case(labels, warnings);
  if (names_positive_) return *named_;
  return others.size() == 1 ? others.front() : "not " + *named_;
}

ClassVocabulary::ClassVocabulary(const Options& options, const std::vector<std::string>& classes, bool keeps_spellings)
    : LabelVocabulary(options), keeps_spellings_(keeps_spellings) {
  for (const std::string& name : distinct_labels(classes)) {
    const std::int32_t before = names().size();
    if (is_missing(name) || mutable_names().add(name) != before) {
      throw input_error(
          ErrorCode::bad_option, {},
          "class '{}' is repeated or stands for a missing value\nGive each class its own name in <classes>.", name);
    }
  }
  if (!classes.empty()) fix();
}

void ClassVocabulary::fix() {
  fixed_ = true;
  for (std::int32_t code = 0; code < names().size(); ++code) {
    const std::int32_t key = keys_.add(lower_case(label_key(names()[code])));
    if (key < std::ssize(key_codes_)) {
      key_codes_[key] = Names::none;
    } else {
      key_codes_.push_back(code);
    }
  }
}

std::int32_t ClassVocabulary::find(std::string_view text) const {
  for (const std::string& spelling : {std::string(text), canonical_label(text)}) {
    if (const std::int32_t code = names().find(spelling); code != Names::none) return code;
  }
  const std::int32_t key = keys_.find(lower_case(label_key(text)));
  return key == Names::none ? key : key_codes_[key];
}

ClassOrder ClassVocabulary::order(const std::vector<unsigned>& columns, std::vector<std::string>& warnings) const {
  struct Label {
    std::int32_t shown;    ///< The code whose spelling names it.
    unsigned columns = 0;  ///< Those that have it as text.
    bool apart = false;
  };
  Names keys;
  std::vector<Label> labels;
  std::vector<std::pair<std::string, std::int32_t>> classes;
  bool said = false;
  for (std::int32_t code = 0; code < names().size(); ++code) {
    if (columns[code] == 0) continue;
    const std::int32_t key = keys.add(label_key(names()[code]));
    Label& label = key < std::ssize(labels) ? labels[key] : labels.emplace_back(Label{code});
    const unsigned of_text = names()[code].starts_with(text_mark) ? columns[code] : 0;
    label.apart = label.apart || (label.columns & of_text) != 0;
    if (label.apart && !said && canonical_label(names()[code]) == canonical_label(names()[label.shown])) {
      const std::string a = clipped(trimmed(names()[code])), b = clipped(trimmed(names()[label.shown]));
      warnings.push_back(fmt::format("'{}' and '{}' are one number, but two texts of one column, and are kept apart.",
                                     std::min(a, b), std::max(a, b)));
      said = true;
    }
    if ((columns[code] & 1) != 0) label.shown = code;
    label.columns |= of_text;
    classes.emplace_back("", code);
  }
  for (auto& [name, code] : classes) {
    const Label& label = labels[keys.find(label_key(names()[code]))];
    name = label.apart ? std::string(trimmed(names()[code])) : canonical_label(names()[label.shown]);
  }
  std::ranges::sort(classes, [&](const auto& a, const auto& b) { return precedes(a.first, b.first); });
  ClassOrder order{{}, std::vector<std::int32_t>(names().size())};
  for (auto& [name, code] : classes) {
    if (order.names.empty() || order.names.back() != name) order.names.push_back(std::move(name));
    order.places[code] = static_cast<std::int32_t>(order.names.size()) - 1;
    order.keeps_codes = order.keeps_codes && order.places[code] == code;
  }
  return order;
}

void ClassVocabulary::fit_columns(Index columns) {
  if (!fixed_) {
    for (Index column = 0; column < columns; ++column) mutable_names().add(std::to_string(column));
    numbered_ = true;
    fix();
  }
  if (names().size() == columns) return;
  throw input_error(ErrorCode::unclear_classes, {"scores"},
                    "there are {} score columns, but {} classes ({})\nList one class for each column in <classes>.",
                    columns, names().size(), listed(names().list()));
}

std::int32_t ClassVocabulary::code_label(std::string_view text, const std::string& label, const Place& place) {
  if (!fixed_ && keeps_spellings_) {
    const bool marks = place.is_text && parse_double(label_key(label));
    return mutable_names().add(std::string(marks ? text_mark : "").append(text));
  }
  if (const std::int32_t code = fixed_ ? find(text) : mutable_names().add(label); code != Names::none) {
    note_spelling(text, names()[code], place);
    return code;
  }
  const std::string problem =
      numbered_ ? fmt::format("does not number one of the {} score columns, which count from 0", names().size())
                : fmt::format("is not one of the classes ({})", listed(names().list()));
  throw input_error(ErrorCode::unclear_classes, place,
                    "label '{}' {}\nList the classes with <classes>, or drop such rows with <ignore_label>.", label,
                    problem);
}

Vocabulary::FixedCodes ClassVocabulary::fixed_label_codes() const {
  FixedCodes known;
  for (const std::string& key : keys_.list()) {
    if (const std::int32_t code = find(key); code != Names::none) known.codes.emplace_back(key, code);
  }
  return known;
}

std::int32_t TruthVocabulary::code_label(std::string_view /*text*/, const std::string& label, const Place& place) {
  const std::string lower = lower_case(label);
  if (lower == "1" || lower == "true" || lower == "yes") return 1;
  if (lower == "0" || lower == "false" || lower == "no") return 0;
  throw input_error(ErrorCode::bad_value, place,
                    "a truth must be 0 or 1 (found '{}')\nCorrect it, or drop such cells with <ignore_label>.", label);
}

void warn_of_case(const std::vector<std::string>& names, std::vector<std::string>& warnings) {
  Names lowered;
  std::vector<std::string_view> spellings;
  for (const std::string& name : names) {
    const std::int32_t number = lowered.add(lower_case(name));
    if (number < std::ssize(spellings)) {
      warnings.push_back(
          fmt::format("'{}' and '{}' differ only in letter case, and are kept apart.", spellings[number], name));
      return;
    }
    spellings.push_back(name);
  }
}

}  // namespace scoresweep::detail
