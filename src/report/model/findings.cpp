#include "report/model/findings.hpp"

#include <algorithm>
#include <cmath>

namespace scoresweep::detail::visual {
namespace {

std::string failure_text(Node failure) {
  const std::string path = abridged(failure["path"].text(), 300);
  if (!failure["value"].defined())
    return path + (path.find("*]") == std::string::npos ? " is undefined" : " matches nothing");
  const Number value = failure["value"].number(), bound = failure["bound"].number();
  if (std::isnan(bound)) return path + " is " + rough_text(value, 6) + ", and the earlier report has no such figure";
  // With enough digits to tell the two apart.
  int digits = 4;
  while (digits < 17 && value != bound && rough_text(value, digits) == rough_text(bound, digits)) ++digits;
  return path + " is " + rough_text(value, digits) + ", against a bound of " + rough_text(bound, digits);
}

}  // namespace

std::vector<std::string> failures_of(Node gate, std::size_t most) {
  std::vector<Node> failures = gate["failures"].items();
  std::ranges::stable_sort(failures, std::greater{}, [](Node failure) {
    const double distance = std::abs(failure["value"].number() - failure["bound"].number());
    return std::isnan(distance) ? -1 : distance;
  });
  std::vector<std::string> phrases(std::min(failures.size(), most));
  std::transform(failures.begin(), failures.begin() + std::ssize(phrases), phrases.begin(), failure_text);
  if (failures.size() > most)
    phrases.push_back("and " + count_text(failures.size() - most) +
                      " more, none further from its bound; the JSON report has them all");
  return phrases;
}

}  // namespace scoresweep::detail::visual
