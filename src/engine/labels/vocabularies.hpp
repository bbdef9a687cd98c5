// What the labels of each task may be, and which codes they get.
#pragma once

#include <optional>

#include "engine/labels/label_coder.hpp"
#include "engine/labels/spellings.hpp"
#include "engine/store/archive.hpp"
#include "platform/names.hpp"
#include "scoresweep/binary.hpp"

namespace scoresweep::detail {

/// 1 for a label that evidently means positive, 0 for one that means negative, and -1 for any other.
int evident_side(std::string_view label);

/// A vocabulary that remembers what it has seen, so that two can be merged.
class RecordingVocabulary : public Vocabulary {
 public:
  const Names& names() const { return names_; }
  void write(Archive& out) const;
  /// Adds what another vocabulary wrote, and returns the code that each of its names has in this one.
  std::vector<std::int32_t> merge_from(ArchiveReader& in);

  void declare_order(std::span<const std::string> names) final;
  /// The order of a report: as was declared, then numbers by value, then text.
  bool precedes(const std::string& a, const std::string& b) const;

 protected:
  Names& mutable_names() { return names_; }

 private:
  Names names_;
  Names order_;
};

/// Groups and slices: each spelling is its own, so that "007" is not "7".
class IdVocabulary final : public RecordingVocabulary {
 public:
  /// Without `missing_name`, a missing id is a missing value.
  explicit IdVocabulary(std::optional<std::string> missing_name = {}) : missing_name_(std::move(missing_name)) {}
  std::int32_t code(std::string_view text, const Place& place) override;
  std::int32_t code_another(std::string_view text, const Place& place, Index others) override {
    return others == names().size() ? mutable_names().add_new(text) : code(text, place);
  }

 private:
  std::optional<std::string> missing_name_;
};

/// Class labels, unlike ids, are compared in canonical form, and may be missing or ignored.
class LabelVocabulary : public RecordingVocabulary {
 public:
  explicit LabelVocabulary(const Options& options);
  std::int32_t code(std::string_view text, const Place& place) final;
  FixedCodes fixed_codes(const Place& place) const final;
  /// Says so if two spellings in one column were given one code.
  void warn_of_spellings(std::vector<std::string>& warnings) const;

 protected:
  void note_spelling(std::string_view text, std::string_view label, const Place& place) {
    if (!place.field.empty()) spellings_[place.field].note(text, label);
  }

 private:
  /// `label` is `text` in canonical form.
  virtual std::int32_t code_label(std::string_view text, const std::string& label, const Place& place) = 0;
  virtual FixedCodes fixed_label_codes() const = 0;
  virtual bool may_be_class(const std::string& /*label*/) const { return false; }
  /// An ignored label drops a row where it is the true one. As a prediction it counts as wrong, if it can be a class.
  bool ignores(const std::string& label, const Place& place) const {
    return ignored_.holds(label) && (place.field == Role::name(Role::labels) || !may_be_class(label));
  }

  IgnoredLabels ignored_;
  std::map<std::string, MergedSpellings> spellings_;  ///< For each field.
};

class BinaryVocabulary final : public LabelVocabulary {
 public:
  explicit BinaryVocabulary(const BinaryOptions& options);

  /// Checks the labels as a whole, and returns the positive class.
  std::string positive_class(std::vector<std::string>& warnings) const;

 private:
  std::int32_t code_label(std::string_view text, const std::string& label, const Place& place) override;
  FixedCodes fixed_label_codes() const override;
  std::string folded(std::string_view label) const;
  [[noreturn]] void throw_not_evident(const Place& place) const;

  /// The spelling of the evident positive label.
  std::string evident_positive() const;

  std::optional<std::string> named_;  ///< The label of `positive` or of `negative`.
  bool names_positive_;
  bool match_case_;
  Names folded_;
};

/// The classes of a report, and the place among them of each code.
struct ClassOrder {
  std::vector<std::string> names;
  std::vector<std::int32_t> places;
  bool keeps_codes = true;  ///< Whether each class's place is its code.
};

class ClassVocabulary final : public LabelVocabulary {
 public:
  /// With `keeps_spellings`, classes that are not fixed get a code for each spelling, which `order` then joins.
  ClassVocabulary(const Options& options, const std::vector<std::string>& classes, bool keeps_spellings = false);

  /// Whether the classes were fixed beforehand, or are whatever occurs.
  bool fixed() const { return fixed_; }
  bool takes_unseen_labels() const override { return !fixed_; }
  /// Fixes the classes to fit a matrix: numbers from 0, unless they have names.
  void fit_columns(Index columns);

  /// For classes that are not fixed. `columns` has a bit, for each code, of each column that it occurs in, the truths'
  /// lowest. Spellings of one label are one class, unless a column of text has two of them.
  ClassOrder order(const std::vector<unsigned>& columns, std::vector<std::string>& warnings) const;

 private:
  std::int32_t code_label(std::string_view text, const std::string& label, const Place& place) override;
  FixedCodes fixed_label_codes() const override;
  bool may_be_class(const std::string& label) const override { return !fixed_ || find(label) != Names::none; }
  void fix();
  /// A fixed class by its spelling, or else by its key in any letter case, if only one has that.
  std::int32_t find(std::string_view text) const;

  bool keeps_spellings_;
  bool fixed_ = false;
  bool numbered_ = false;
  Names keys_;
  std::vector<std::int32_t> key_codes_;
};

/// The cells of a multilabel truth matrix.
class TruthVocabulary final : public LabelVocabulary {
 public:
  using LabelVocabulary::LabelVocabulary;

 private:
  std::int32_t code_label(std::string_view text, const std::string& label, const Place& place) override;
  FixedCodes fixed_label_codes() const override { return {{{"0", 0}, {"1", 1}}}; }
};

/// Adds a warning if some of `names` differ only in letter case.
void warn_of_case(const std::vector<std::string>& names, std::vector<std::string>& warnings);

}  // namespace scoresweep::detail
