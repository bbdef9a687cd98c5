// What the files of the extension module share. python/scoresweep/_native.pyi describes the module.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/portable.hpp"

namespace scoresweep::detail::python {

namespace nb = nanobind;

void bind_areas(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_arrow(nb::module_& module);
void bind_evaluators(nb::module_& module);
void bind_calls(nb::module_& module);
void bind_documents(nb::module_& module);
void bind_files(nb::module_& module);
void bind_slicing(nb::module_& module);
void bind_summaries(nb::module_& module);

/// Runs `work` without the GIL. On the main thread, a signal handler that raises stops it with that exception.
void unlocked(const std::function<void()>& work);

/// Raises each as a Python warning. It needs the GIL.
void warn_of(const std::vector<std::string>& remarks);

/// Bytes that are not UTF-8, as a summary's labels may be, are replaced.
nb::str text_of(std::string_view text);
nb::list texts_of(std::span<const std::string> texts);

template <class T = void>
T* pointer_to(std::uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): array protocols give integers
}

/// A capsule that deletes `owned` when it goes.
template <class T>
nb::capsule capsule_of(std::unique_ptr<T> owned) {
  nb::capsule capsule(owned.get(), [](void* pointer) noexcept { delete static_cast<T*>(pointer); });
  std::ignore = owned.release();
  return capsule;
}

/// A NumPy array that takes over the vector's memory.
template <class T>
nb::object array_of(std::vector<T> values) {
  values.reserve(1);  // NumPy needs an address even for nothing
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  T* const data = owned->data();
  const std::size_t size = owned->size();
  return nb::ndarray<nb::numpy, T>(data, {size}, capsule_of(std::move(owned))).cast();
}

}  // namespace scoresweep::detail::python
