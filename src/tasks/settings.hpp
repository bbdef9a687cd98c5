// The options that shape what an evaluator holds. They are saved with it, and must agree when two are merged.
#pragma once

#include <map>
#include <string>

#include "engine/store/bytes.hpp"
#include "schema/option.hpp"

namespace scoresweep::detail {

struct Settings {
  std::string task;
  std::map<std::string, Words> values;  ///< By name, with dashes for underscores. One that is not given is absent.

  /// Of an evaluator's options.
  static Settings of(AnyOptions options);
  /// The reverse. Throws InputError if the settings are another task's.
  void restore(AnyOptions options) const;

  /// These name options as the table does, with underscores.
  Words words_for(std::string_view option) const;
  void forget(std::string_view option);
  /// The options that need not agree, and do not.
  std::vector<std::string> choices_that_differ(const Settings& other) const;

  void write(Writer& out) const;
  static Settings read(Reader& in);

  /// Throws InputError, with the option, unless rows held under `other` can be added to rows held under these.
  /// Options that only choose among figures are left to the tasks, which know what was kept.
  void require_compatible(const Settings& other) const;
};

template <class TaskOptions>
Settings settings_of(TaskOptions options) {
  return Settings::of(&options);
}

}  // namespace scoresweep::detail
