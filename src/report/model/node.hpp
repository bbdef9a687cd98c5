// Reads a document in which any key may be absent, without the JSON library's slow header.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "scoresweep/number.hpp"

namespace scoresweep::detail::visual {

/// A view of a value, or of nothing. Whatever lies under nothing is nothing.
class Node {
 public:
  Node() = default;
  explicit Node(const nlohmann::ordered_json& value) : value_(&value) {}

  /// A key, or several with "/" between them. A whole number among them indexes a list.
  Node operator[](std::string_view path) const;
  Node at(std::size_t index) const;
  /// Of a list; anything else has none.
  std::size_t size() const;
  std::vector<Node> items() const;
  std::vector<std::string> keys() const;

  bool exists() const { return value_ != nullptr; }
  /// Whether it exists and is not null.
  bool defined() const;
  bool is_true() const;
  /// Undefined unless it is a number or an infinity.
  Number number() const;
  /// A string as it is, unescaped. Anything else is empty.
  std::string text() const;

 private:
  const nlohmann::ordered_json* value_ = nullptr;
};

/// The report's task as the table of figures knows it, which tells the two kinds of comparison apart.
std::string task_of(Node report);

}  // namespace scoresweep::detail::visual
