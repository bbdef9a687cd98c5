// What is made of a finished report: its forms, its flat figures and tables, and its gates. Reports come as JSON text.
#include <nanobind/stl/optional.h>

#include "python/results.hpp"
#include "report/carried.hpp"
#include "report/forms.hpp"
#include "report/gates.hpp"
#include "report/paths.hpp"

namespace scoresweep::detail::python {
namespace {

const CurveData& curves_in(const std::optional<nb::capsule>& curves) {
  static const CurveData none;
  return curves ? *static_cast<const CurveData*>(curves->data()) : none;
}

nb::object number_object(Number number) {
  return std::visit([](auto value) { return nb::cast(value); }, number.value());
}

nb::dict plots_of_page(const std::string& json, const std::optional<nb::capsule>& curves) {
  nb::dict plots;
  for (const auto& [name, text] : svg_plots(Document::parse(json), curves_in(curves)))
    plots[text_of(name)] = text_of(text);
  return plots;
}

nb::dict flat_of(const std::string& json) {
  nb::dict figures;
  for (const auto& [path, figure] : flat_figures(Document::parse(json))) figures[text_of(path)] = number_object(figure);
  return figures;
}

/// Each column's cells, and whether they are text.
nb::dict table_of(const std::string& json, const std::string& path) {
  nb::dict table;
  for (const ReportColumn& column : report_columns(Document::parse(json), path))
    table[text_of(column.name)] = nb::make_tuple(object_of(column.cells), column.is_text);
  return table;
}

}  // namespace

void bind_documents(nb::module_& module) {
  using Curves = std::optional<nb::capsule>;
  module.def("text_of", [](const std::string& json) { return text_of(report_text(Document::parse(json), true)); });
  module.def(
      "html_of",
      [](const std::string& json, const Curves& curves) {
        return text_of(html_text(Document::parse(json), curves_in(curves)));
      },
      nb::arg(), nb::arg().none());
  module.def("plots_of", plots_of_page, nb::arg(), nb::arg().none());
  module.def("flat_of", flat_of);
  module.def("table_of", table_of);
  module.def("names_of_items", [](const std::string& json, const std::string& key) {
    return texts_of(choices_at(Document::parse(json), key, PathStep::Kind::name));
  });
  module.def("read_report", [](const nb::bytes& path) {
    const std::string json = read_report(path.c_str()).dump();
    return nb::bytes(json.data(), json.size());
  });
  nb::class_<Gates>(module, "Gates")
      .def(
          "__init__",
          [](Gates* self, const std::vector<std::string>& conditions, const std::optional<nb::bytes>& against) {
            new (self) Gates(conditions, against ? Document::parse(against->c_str()) : Document());
          },
          nb::arg(), nb::arg().none())
      .def("expect", [](const Gates& gates, const std::string& outline) { gates.expect(Document::parse(outline)); })
      .def("added_to", [](const Gates& gates, const std::string& json) {
        Document report = Document::parse(json);
        gates.judge(report);
        return object_of(report);
      });
}

}  // namespace scoresweep::detail::python
