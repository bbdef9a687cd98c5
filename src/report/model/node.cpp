#include "report/model/node.hpp"

#include <charconv>

#include "report/model/document.hpp"
#include "schema/figure.hpp"

namespace scoresweep::detail::visual {

Node Node::operator[](std::string_view path) const {
  if (const std::size_t slash = path.find('/'); slash != std::string_view::npos)
    return (*this)[path.substr(0, slash)][path.substr(slash + 1)];
  if (value_ == nullptr) return {};
  if (std::size_t index = 0; std::from_chars(path.begin(), path.end(), index).ec == std::errc{} && value_->is_array())
    return at(index);
  const auto found = value_->find(path);
  return found == value_->end() ? Node() : Node(*found);
}

Node Node::at(std::size_t index) const { return index < size() ? Node((*value_)[index]) : Node(); }
std::size_t Node::size() const { return value_ != nullptr && value_->is_array() ? value_->size() : 0; }

std::vector<Node> Node::items() const {
  std::vector<Node> all(size());
  for (std::size_t index = 0; index < all.size(); ++index) all[index] = at(index);
  return all;
}

std::vector<std::string> Node::keys() const {
  std::vector<std::string> all;
  if (value_ == nullptr || !value_->is_object()) return all;
  for (auto item = value_->begin(); item != value_->end(); ++item) all.push_back(item.key());
  return all;
}

bool Node::defined() const { return value_ != nullptr && !value_->is_null(); }
bool Node::is_true() const { return value_ != nullptr && value_->is_boolean() && value_->get<bool>(); }

Number Node::number() const {
  if (value_ == nullptr) return undefined;
  if (value_->is_number_unsigned()) return value_->get<std::uint64_t>();
  if (value_->is_number_integer()) return value_->get<std::int64_t>();
  return number_in(*value_);
}

std::string Node::text() const { return value_ != nullptr && value_->is_string() ? value_->get<std::string>() : ""; }

std::string task_of(Node report) {
  return report["compared_task"].text() == "multiclass" ? std::string(multiclass_compare_task) : report["task"].text();
}

}  // namespace scoresweep::detail::visual
