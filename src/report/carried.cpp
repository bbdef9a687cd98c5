#include "report/carried.hpp"

#include <cmath>

#include "engine/store/file.hpp"
#include "platform/text.hpp"
#include "report/model/document.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index largest_report = Index{1} << 30;
constexpr int deepest_report = 32;  // a document is copied by recursion

[[noreturn]] void refuse_report(const std::string& path, const std::string& problem) {
  throw InputError(fmt::format("{} is not a JSON report: {}\nGive a .json file that scoresweep wrote.", path, problem));
}

std::string report_file_text(const std::string& path) {
  constexpr Index block = 1 << 20;
  const std::shared_ptr<File> file = open_input(path);
  std::string text;
  for (Index read = block; read == block;) {
    const Index size = std::ssize(text);
    if (std::max(size, file->size()) > largest_report) refuse_report(path, "it is larger than 1 GiB");
    text.resize(size + block);
    read = file->read_next(text.data() + size, block);
    text.resize(size + read);
  }
  return text;
}

bool nests_too_deep(std::string_view json) {
  Index depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < json.size() && depth <= deepest_report; ++at) {
    const char character = json[at];
    if (character == '\\') ++at;
    if (character == '"') quoted = !quoted;
    if (!quoted) depth += Index{character == '[' || character == '{'} - Index{character == ']' || character == '}'};
  }
  return depth > deepest_report;
}

[[noreturn]] void refuse_thresholds(const std::string& problem) {
  throw input_error(ErrorCode::bad_option, {"at_from"},
                    "the report of <at_from> {}\nGive the JSON report of the same task on the validation set.",
                    problem);
}

const Document& required_member(const Document& object, const char* key, Document::value_t type) {
  const auto found = object.find(key);
  if (found == object.end() || found->type() != type) refuse_thresholds(fmt::format("has no sound '{}'", key));
  return *found;
}

const Document& required_list(const Document& object, const char* key) {
  const Document& list = required_member(object, key, Document::value_t::array);
  if (list.empty()) refuse_thresholds(fmt::format("has no {}", key));
  return list;
}

std::string required_text(const Document& object, const char* key) {
  return required_member(object, key, Document::value_t::string).get<std::string>();
}

/// `ruled` has the rule, and `chosen` the threshold.
CarriedThreshold carried_from(const std::string& name, const Document& ruled, const Document& chosen) {
  constexpr std::string_view carried_before = "from:";
  std::string rule = required_text(ruled, "rule");
  if (rule.starts_with(carried_before)) rule.erase(0, carried_before.size());
  if (rule == "predicted") refuse_thresholds("is of hard predictions, which have no threshold");
  const auto threshold = chosen.find("threshold");
  if (threshold == chosen.end() || (!threshold->is_null() && std::isnan(number_in(*threshold))))
    refuse_thresholds("has no sound 'threshold'");
  if (threshold->is_number_unsigned()) return {name, rule, threshold->get<std::uint64_t>()};
  if (threshold->is_number_integer()) return {name, rule, threshold->get<std::int64_t>()};
  return {name, rule, number_in(*threshold)};
}

}  // namespace

Document read_report(const std::string& path) {
  const std::string text = report_file_text(path);
  if (nests_too_deep(text)) refuse_report(path, "it is not JSON, or is nested too deep");
  try {
    Document report = Document::parse(text);
    if (!report.is_object()) refuse_report(path, "it holds no object");
    return report;
  } catch (const Document::parse_error& error) {
    refuse_report(
        path, error.byte > text.size() ? "it ends too soon" : fmt::format("it makes no sense at byte {}", error.byte));
  } catch (const Document::out_of_range&) {
    refuse_report(path, "it holds a number that is too large");
  }
}

std::vector<CarriedThreshold> carried_thresholds(const Document& report, std::string_view task) {
  const std::string theirs = required_text(report, "task");
  const bool of_labels = theirs == "multilabel";
  if (!of_labels && theirs != "binary" && theirs != "compare")
    refuse_thresholds(fmt::format("is a {} report, which has no thresholds", clipped(theirs)));
  if (report.contains("compared_task")) refuse_thresholds("compares models of K classes, which have no thresholds");
  if (!task.empty() && of_labels != (task == "multilabel"))
    refuse_thresholds(fmt::format("is a {} report, whose thresholds do not serve {}", theirs, task));
  std::vector<CarriedThreshold> carried;
  const auto add_points = [&](const std::string& name, const Document& model) {
    for (const Document& point : required_list(model, "operating_points"))
      carried.push_back(carried_from(name, point, point));
  };
  if (of_labels) {
    for (const Document& label : required_list(report, "per_class"))
      carried.push_back(carried_from(required_text(label, "class"), report, label));
  } else if (theirs == "compare") {
    for (const Document& model : required_list(report, "models")) add_points(required_text(model, "name"), model);
  } else {
    add_points("", report);
  }
  return carried;
}

}  // namespace scoresweep::detail
