// The module itself: its errors, and how it gives up the GIL and still hears Ctrl-C.
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "engine/backend_choice.hpp"
#include "platform/interrupt.hpp"
#include "platform/machine.hpp"
#include "platform/values.hpp"
#include "python/binding.hpp"
#include "schema/errors.hpp"
#include "scoresweep/devices.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail::python {
namespace {

/// Seen from Python only when an evaluator that was stopped partway is used again.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("this evaluator was interrupted partway through a change\nCall reset().") {}
};

/// As keywords: `logits`, `missing="drop"`, `bootstrap=1000`. Those for text files belong to the class Files.
std::string keyword_of(std::string_view name, std::string_view value) {
  constexpr std::array<std::string_view, 5> of_files{"separator", "decimal", "header", "skip_lines", "encoding"};
  if (std::ranges::count(of_files, name) > 0) {
    const std::string shown = value.empty() ? "..." : fmt::format("\"{}\"", value);
    return fmt::format("`data=scoresweep.Files(path, {}={})`", name,
                       value == "yes"        ? "True"
                       : value == "no"       ? "False"
                       : parse_double(value) ? value
                                             : shown);
  }
  if (value.empty()) return fmt::format("`{}`", name);
  return parse_double(value) ? fmt::format("`{}={}`", name, value) : fmt::format("`{}=\"{}\"`", name, value);
}

/// The classes of errors are defined in Python.
void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* maker, auto... arguments) {
    const nb::object error = nb::module_::import_("scoresweep._errors").attr(maker)(arguments...);
    PyErr_SetObject(error.type().ptr(), error.ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise("input_error", text_of(error.problem()), error.field(), error.row(),
          error_code_names.at(static_cast<std::size_t>(error.code())), error.option());
  } catch (const MachineError& error) {
    raise("MachineError", text_of(error.what()));
  }
}

}  // namespace

void unlocked(const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds period(50);  // taking the GIL from a busy thread costs 5 ms
  Clock::time_point due = Clock::now() + period;
  std::optional<nb::python_error> raised;
  const auto poll = [&] {
    if (Clock::now() < due) return;
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) {
      raised.emplace();
      throw Interrupted();
    }
    due = Clock::now() + period;
  };
  try {
    const nb::gil_scoped_release released;
    std::optional<InterruptScope> scope;
    if (syscall(SYS_gettid) == getpid()) scope.emplace(poll);  // Python runs handlers on no other thread
    work();
  } catch (...) {
    if (!raised) throw;
  }
  if (raised) throw nb::python_error(std::move(*raised));
}

void warn_of(const std::vector<std::string>& remarks) {
  for (const std::string& remark : remarks) nb::module_::import_("scoresweep._errors").attr("warn")(text_of(remark));
}

nb::str text_of(std::string_view text) {
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

nb::list texts_of(std::span<const std::string> texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(text_of(text));
  return list;
}

}  // namespace scoresweep::detail::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param): the macro's own signature
  using namespace scoresweep::detail::python;
  nb::set_leak_warnings(false);  // frameworks often keep objects past the interpreter's end
  nb::register_exception_translator(translate);
  scoresweep::detail::spelling() = {keyword_of,
                                    [](std::string_view name) { return fmt::format("`scoresweep.{}()`", name); }};
  module.attr("version") = scoresweep::version();
  module.def("cpu_is_sooner", scoresweep::detail::cpu_is_sooner);
  module.def("default_resources", [] {
    using namespace scoresweep::detail;
    return nb::make_tuple(available_threads(), default_budget(available_memory()), least_memory);
  });
  module.def("release_device_memory", [] { unlocked(scoresweep::release_device_memory); });
  bind_areas(module);
  bind_arrays(module);
  bind_arrow(module);
  bind_evaluators(module);
  bind_calls(module);
  bind_documents(module);
  bind_files(module);
  bind_slicing(module);
  bind_summaries(module);
}
