// Other libraries' memory: DLPack tensors, and the operations on device arrays.
#include "cuda_backend.hpp"
#include "python/binding.hpp"
#include "python/device_memory.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail::python {
namespace {

using Tensor = nb::ndarray<nb::ro>;

nb::dict read_dlpack(const Tensor& tensor) {
  nb::dict read;
  read["address"] = reinterpret_cast<std::uintptr_t>(tensor.data());
  read["type"] = nb::make_tuple(tensor.dtype().code, tensor.dtype().bits, tensor.dtype().lanes);
  read["shape"] = std::vector(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim());
  read["strides"] = std::vector(tensor.stride_ptr(), tensor.stride_ptr() + tensor.ndim());
  read["owner"] = capsule_of(std::make_unique<Tensor>(tensor));
  return read;
}

/// Memory that is freed with its own GPU current, since the handle of a default stream means that GPU's.
struct Packed {
  int device;
  std::shared_ptr<void> memory;

  ~Packed() {
    try {
      const auto scope = enter_device(device);
      memory.reset();
    } catch (const MachineError&) {  // NOLINT(bugprone-empty-catch): the next call on that GPU reports it
    }
  }
};

nb::tuple pack_on_device(int device, std::uintptr_t stream, std::uintptr_t address, int item_bytes,
                         std::vector<Index> shape, std::vector<Index> strides) {
  if (std::ssize(shape) >= most_axes) throw InputError("a strided device array has too many axes\nMake it contiguous.");
  const auto scope = enter_device(device);
  auto packed = std::make_unique<Packed>(device);
  packed->memory = pack({pointer_to(address), item_bytes, std::move(shape), std::move(strides)}, pointer_to(stream));
  const auto start = reinterpret_cast<std::uintptr_t>(packed->memory.get());
  return nb::make_tuple(start, capsule_of(std::move(packed)));
}

void on_device(int device, const std::function<void()>& work) {
  unlocked([&] {
    const auto scope = enter_device(device);
    work();
  });
}

}  // namespace

void bind_arrays(nb::module_& module) {
  using Address = std::uintptr_t;
  module.def("read_dlpack", read_dlpack);
  module.def("device_of", [](Address address) { return device_of(pointer_to(address)); });
  module.def("current_device", current_device);
  module.def("pack", pack_on_device);
  module.def("order_streams", [](int device, Address leader, Address follower) {
    on_device(device, [&] { order_streams(pointer_to(leader), pointer_to(follower)); });
  });
  module.def("wait_for", [](int device, Address stream) { on_device(device, [&] { wait_for(pointer_to(stream)); }); });
  module.def("download", [](int device, Address stream, Address from, Address to, Index bytes) {
    on_device(device, [&] { copy_to_host(pointer_to(to), pointer_to(from), bytes, pointer_to(stream)); });
  });
}

}  // namespace scoresweep::detail::python
