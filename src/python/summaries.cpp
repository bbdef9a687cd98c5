#include "python/summaries.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "scoresweep/error.hpp"

namespace scoresweep::detail::python {
namespace {

File memory_file() {
  const int descriptor = memfd_create("scoresweep-pickle", MFD_CLOEXEC);
  if (descriptor < 0) throw MachineError(std::string("cannot make a file in memory: ") + std::strerror(errno));
  return {descriptor, "the pickle"};
}

/// Returns the descriptor of a file in memory that holds `bytes`. The caller closes it.
int file_holding(const nb::bytes& bytes) {
  File file = memory_file();
  file.append(bytes.data(), static_cast<Index>(bytes.size()));
  return dup(file.descriptor());
}

template <class T>
std::vector<T> vector_of(nb::handle given) {
  const auto array = nb::cast<nb::ndarray<const T, nb::c_contig>>(given);
  return {array.data(), array.data() + array.size()};
}

}  // namespace

nb::bytes bytes_written_by(const std::function<void(File&)>& write) {
  File file = memory_file();
  write(file);
  PyObject* const made = PyBytes_FromStringAndSize(nullptr, file.written());
  if (made == nullptr) throw nb::python_error();
  auto bytes = nb::steal<nb::bytes>(made);
  file.read(0, PyBytes_AsString(made), file.written());
  return bytes;
}

nb::list list_of(std::vector<PartitionSums> sums) {
  nb::list list;
  for (PartitionSums& one : sums)
    list.append(nb::make_tuple(one.digest, array_of(std::move(one.keys)), array_of(std::move(one.values))));
  return list;
}

std::vector<PartitionSums> partition_sums_of(const nb::list& list) {
  std::vector<PartitionSums> sums;
  for (const nb::handle one : list)
    sums.push_back({nb::cast<std::uint64_t>(one[0]), vector_of<Index>(one[1]), vector_of<double>(one[2])});
  return sums;
}

void bind_summaries(nb::module_& module) { module.def("file_holding", file_holding); }

}  // namespace scoresweep::detail::python
