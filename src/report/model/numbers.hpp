// Numbers as people read them.
#pragma once

#include "report/model/node.hpp"

namespace scoresweep::detail::visual {

/// What an undefined number is shown as.
inline constexpr const char* dash = "\u2013";

/// An integer in full, with commas; anything else to four decimals, or to as many more as give three digits of its
/// distance from 0 or 1, so that a rate can be inverted: 0.00183, 1.83e-04, 0.99817.
std::string figure_text(Number figure);
/// The same with its sign, and with more decimals for a small one: +0.00027.
std::string change_text(Number change);
/// In full, if it is whole.
std::string count_text(Number count);
/// With the digits that make it read back.
std::string exact_text(Number number);
/// At most so many significant digits: 0.0125, 1e-7.
std::string rough_text(double number, int digits = 3);
/// A share as "73.1%", which is never rounded to 0% or 100%.
std::string percent_text(double share);
std::string p_value_text(double p);
/// For a sentence: "p = 0.012".
std::string p_is(double p);
/// "3 rows"; empty if the count is undefined.
std::string so_many(Number count, const std::string& one, const std::string& several = "");
/// "0.6301 to 0.8326", or empty unless both ends are defined.
std::string interval_text(Node interval, std::string (*end_text)(Number) = figure_text);
/// Such as "95% interval".
std::string interval_name(Node report);
std::string bytes_text(double bytes);

}  // namespace scoresweep::detail::visual
