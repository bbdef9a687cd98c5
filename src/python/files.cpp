// The command's readers, for `data` or arguments that name files. python/scoresweep/_tables/_files.py drives them.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <algorithm>

#include "engine/labels/class_columns.hpp"
#include "engine/labels/spellings.hpp"
#include "io/dataset/dataset.hpp"
#include "io/dataset/job_options.hpp"
#include "io/dataset/reshape.hpp"
#include "io/source/names.hpp"
#include "io/source/paths.hpp"
#include "platform/modules.hpp"
#include "platform/values.hpp"
#include "python/arguments.hpp"

namespace scoresweep::detail::python {
namespace {

/// An argument, such as "labels", and the columns that it names.
using Named = std::pair<std::string, nb::bytes>;

std::vector<std::string> paths_in(const std::vector<nb::bytes>& paths) {
  std::vector<std::string> texts(paths.size());
  std::ranges::transform(paths, texts.begin(), [](const nb::bytes& path) { return path.c_str(); });
  return texts;
}

Request request_of(const Named& named, const std::string& task) {
  const auto& [argument, columns] = named;
  const bool two_classes = task == "binary" || task == "compare";
  Request request{.flag = spelled(argument), .spec = columns.c_str(), .kind = Kind::text};
  if (argument == "scores" || argument == "weights" || argument == "features") request.kind = Kind::number;
  if (argument == "positives" || argument == "negatives") request.kind = Kind::count;
  if (argument == "buckets" || argument == "where") request.kind = Kind::value;
  if (argument == "scores") request.arity = two_classes ? Arity::one_or_two : Arity::many;
  if (argument == "labels" && task == "multiclass") request.arity = Arity::one_or_each;
  if ((argument == "labels" && task == "multilabel") || argument == "label_lists") request.arity = Arity::many;
  request.is_label = argument == "labels" || argument == "label_lists";
  request.keeps_type = argument == "groups" || argument == "clusters";
  return request;
}

std::optional<char> character_in(const nb::dict& how, const char* name) {
  const auto given = nb::cast<std::optional<std::string>>(how[name]);
  if (given && given->size() != 1) refuse_value(name, *given, "Give one character.");
  return given ? std::optional(given->front()) : std::nullopt;
}

TableOptions table_options_of(const nb::dict& how, const Options& options, Index files_at_once) {
  using PairBy = TableOptions::PairBy;
  using AbsentMask = TableOptions::AbsentMask;
  const auto text = [&](const char* name) { return nb::cast<std::string>(how[name]); };
  return for_job({.class_axis = nb::cast<Index>(how["class_axis"]),
                  .text = {.separator = character_in(how, "separator"),
                           .decimal = character_in(how, "decimal"),
                           .header = nb::cast<std::optional<bool>>(how["header"]),
                           .skip_lines = nb::cast<std::uint32_t>(how["skip_lines"]),
                           .encoding = text("encoding")},
                  .id = text("id"),
                  .pair_by = text("pair_by") == "name" ? PairBy::name : PairBy::order,
                  .absent_mask = text("absent_mask") == "negative" ? AbsentMask::negative : AbsentMask::error,
                  .negative = text("negative"),
                  .whole_images = nb::cast<bool>(how["whole_images"])},
                 options, files_at_once);
}

class FileReader {
 public:
  /// `how` has members of TableOptions, and `given` those of the evaluator's options that say how to read. Without
  /// `paths`, each argument names its own files.
  FileReader(const std::vector<nb::bytes>& paths, std::vector<Named> named, const nb::dict& how,
             const std::string& task, const nb::dict& given)
      : named_(std::move(named)) {
    MulticlassOptions options;
    take_options(given, &options);
    validate(options);
    std::vector<Request> requests(named_.size());
    std::ranges::transform(named_, requests.begin(), [&](const Named& one) { return request_of(one, task); });
    const TableOptions reading = table_options_of(how, options, paths.empty() ? std::ssize(requests) : 1);
    check_absent_masks(reading, nb::cast<std::string>(how["positive"]), options);
    unlocked([&, files = paths_in(paths)] { dataset_ = std::make_unique<Dataset>(files, requests, reading); });
    for (const std::string& name : options.classes) classes_.add(canonical_label(name));
    joins_spellings_ = task.starts_with("multiclass") && options.classes.empty();
    for (const auto& naming : class_namings(dataset_->column_names(0)))
      std::ranges::for_each(naming, [&](const std::string& name) { classes_.add(name); });
  }

  const Dataset& dataset() const { return *dataset_; }

  std::vector<std::string> warnings() const {
    std::vector<std::string> all = dataset_->warnings();
    for (const auto& [argument, spellings] : spellings_)
      spellings.warn(worded("If they are two, list both in <classes>."), all);
    return all;
  }

  /// For each request, a view that is valid until the next call, and for lists their offsets. Empty at the end.
  nb::list next() {
    std::vector<MatrixView> views;
    unlocked([&] { views = dataset_->next(); });
    nb::list batch;
    for (std::size_t request = 0; request < views.size(); ++request) {
      const std::string& argument = named_[request].first;
      MatrixView view = views[request];
      nb::object offsets = nb::none();
      std::vector<std::string> names;
      if (argument == "label_lists") {
        lists_.emplace(view.values, classes_);
        view = {{lists_->labels, lists_->names}, 1};
        offsets = array_of(lists_->offsets);
      } else if (joins_spellings_ && (argument == "labels" || argument == "predicted") &&
                 !dataset_->facts(request).traits.typed) {
        // An evaluator keeps two spellings of a text column apart, but in CSV they are more likely one number.
        for (const std::string& name : view.values.names)
          spellings_[argument].note(trimmed(name), names.emplace_back(canonical_label(name)));
        view.values.names = names;
      }
      batch.append(nb::make_tuple(tuple_of(view), offsets));
    }
    return batch;
  }

 private:
  std::vector<Named> named_;
  std::unique_ptr<Dataset> dataset_;
  Names classes_;  ///< A cell that is one of these is no list.
  std::optional<LabelLists> lists_;
  bool joins_spellings_ = false;
  std::map<std::string, MergedSpellings> spellings_;
};

nb::list files_at(const std::vector<nb::bytes>& patterns) {
  std::vector<std::string> files;
  unlocked([&, texts = paths_in(patterns)] { files = require_files(texts); });
  nb::list found;
  for (const std::string& file : files) found.append(nb::bytes(file.data(), file.size()));
  return found;
}

}  // namespace

void bind_files(nb::module_& module) {
  using Self = const FileReader&;
  nb::class_<FileReader>(module, "Dataset")
      .def(nb::init<const std::vector<nb::bytes>&, std::vector<Named>, const nb::dict&, const std::string&,
                    const nb::dict&>())
      .def("next", &FileReader::next)
      .def("warnings", [](Self self) { return texts_of(self.warnings()); })
      .def("column_names", [](Self self, std::size_t index) { return texts_of(self.dataset().column_names(index)); })
      .def("row_axes", [](Self self, std::size_t index) { return self.dataset().facts(index).row_shape.size(); })
      .def("image_shape",
           [](Self self) {
             const auto [height, width] = self.dataset().image_shape();
             return std::pair(height, width);
           })
      .def("expected_rows", [](Self self) { return self.dataset().expected_rows(); })
      .def("likely_cells", [](Self self) { return self.dataset().likely_cells(); })
      .def("rows_filtered", [](Self self) { return self.dataset().rows_filtered(); })
      .def("will_forget_rows", [](Self self) { return self.dataset().will_forget_rows(); })
      .def("locate",
           [](Self self, std::size_t index, Index row) { return text_of(self.dataset().locate(index, row)); });
  module.def("find_modules_in", [](const std::vector<nb::bytes>& folders) { module_folders() = paths_in(folders); });
  module.def("find_files", files_at);
  module.def("file_named_in", [](const nb::bytes& spec) {
    const std::string file = file_named_in(spec.c_str());
    return nb::bytes(file.data(), file.size());
  });
  module.def("names_by_difference",
             [](const std::vector<nb::bytes>& paths) { return texts_of(names_by_difference(paths_in(paths))); });
  module.def("class_names_in", [](const nb::bytes& path) { return texts_of(class_names_in(path.c_str(), "")); });
  module.def("can_reread", [](const nb::bytes& path) { return can_reread(path.c_str()); });
}

}  // namespace scoresweep::detail::python
