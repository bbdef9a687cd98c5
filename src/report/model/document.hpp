// Reports as JSON documents, from which every other form is made.
#pragma once

#include <nlohmann/json.hpp>

#include "scoresweep/scoresweep.hpp"

namespace scoresweep::detail {

struct HistoryReport;
struct TrainingLog;

using Document = nlohmann::ordered_json;

/// Undefined is null, and the infinities are "inf" and "-inf".
Document document_of(Number number);
/// The reverse. Anything else is undefined.
double number_in(const Document& value);

/// Each has `schema`, `task`, the figures and `warnings`. The options say which keys were asked for.
Document document_of(const BinaryReport& report, const BinaryOptions& options);
Document document_of(const MulticlassReport& report, const MulticlassOptions& options);
Document document_of(const MultilabelReport& report, const MultilabelOptions& options);
Document document_of(const CompareReport& report, const CompareOptions& options);
Document document_of(const MulticlassCompareReport& report, const MulticlassCompareOptions& options);
Document document_of(const BinomialReport& report);
Document document_of(const LogisticReport& report, const LogisticOptions& options);
Document document_of(const HistoryReport& report, const TrainingLog& log);
Document document_of(const SelftestReport& report, const SelftestOptions& options);
Document document_of(const std::vector<Device>& devices);

/// The report on a 2 x 2 table. Throws InputError if it is empty.
Document document_of_counts(const Rates& rates, const RateOptions& options);
/// The report on a confusion matrix.
Document document_of_counts(const MulticlassReport& report, const std::string& orientation, const RateOptions& options);

/// Indented, with each list of plain values on one line.
std::string json_text(const Document& document);
/// `key,value` lines, where a key is a path as a Requirement takes it.
std::string csv_text(const Document& document);

}  // namespace scoresweep::detail
