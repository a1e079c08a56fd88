#include "arrays.hpp"

#include <dlpack/dlpack.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <recon/api.hpp>

namespace recon::python {
namespace {

namespace nb = nanobind;

/// This is an array that Python has lent. Axes before the last three number the items of a batch.
class Tensor {
 public:
  explicit Tensor(nb::ndarray<nb::ro> array) : array_(std::move(array)) {}

  [[nodiscard]] std::vector<std::int64_t> shape() const {
    return {array_.shape_ptr(), array_.shape_ptr() + array_.ndim()};
  }

  /// Returns the lowest address of its values, and the one after the highest.
  [[nodiscard]] std::array<std::int64_t, 2> addresses() const {
    const auto bytes = static_cast<std::int64_t>(array_.itemsize());
    const auto first = reinterpret_cast<std::intptr_t>(array_.data());
    std::array<std::int64_t, 2> ends{first, first + bytes};
    for (std::size_t axis = 0; axis < array_.ndim(); ++axis)
      ends[array_.stride(axis) < 0 ? 0 : 1] += array_.stride(axis) * (array_.shape_ptr()[axis] - 1) * bytes;
    return ends;
  }

  /// The result keeps the array alive until its deleter is called.
  [[nodiscard]] DLManagedTensorVersioned* item(std::int64_t number) const {
    const std::size_t batch_axes = std::max<std::size_t>(array_.ndim(), 3) - 3;
    const auto* first = static_cast<const std::byte*>(array_.data());
    for (std::size_t axis = batch_axes; axis-- > 0; number /= array_.shape_ptr()[axis])
      first += number % array_.shape_ptr()[axis] * array_.stride(axis) *
               static_cast<std::int64_t>(array_.itemsize());
    const auto [code, bits, lanes] = array_.dtype();
    const DLTensor described{const_cast<std::byte*>(first),
                             {static_cast<DLDeviceType>(array_.device_type()), array_.device_id()},
                             static_cast<std::int32_t>(array_.ndim() - batch_axes),
                             {code, bits, lanes},
                             const_cast<std::int64_t*>(array_.shape_ptr() + batch_axes),
                             const_cast<std::int64_t*>(array_.stride_ptr() + batch_axes),
                             0};
    const auto release = [](DLManagedTensorVersioned* own) {
      delete static_cast<Tensor*>(own->manager_ctx);
      delete own;
    };
    return new DLManagedTensorVersioned{{DLPACK_MAJOR_VERSION, 0}, new Tensor(*this), release, 0, described};
  }

 private:
  nb::ndarray<nb::ro> array_;
};

/// `shape` must hold as many values as the stack's own.
template <class Library>
nb::ndarray<Library, float> lend(const api::Stack& stack, const std::vector<std::size_t>& shape) {
  const nb::capsule owner(new api::Stack(stack),
                          [](void* held) noexcept { delete static_cast<api::Stack*>(held); });
  return {stack.values.get(),
          shape.size(),
          shape.data(),
          owner,
          nullptr,
          nb::dtype<float>(),
          stack.gpu ? nb::device::cuda::value : nb::device::cpu::value,
          stack.gpu.value_or(0)};
}

}  // namespace

void bind_arrays(nb::module_& module) {
  const nb::class_<api::Array> arrays(module, "Array");
  nb::class_<api::Stack>(module, "Stack")
      .def_static("allocate", api::Stack::allocate, nb::arg(), nb::arg().none())
      .def_ro("shape", &api::Stack::shape)
      .def_ro("gpu", &api::Stack::gpu)
      .def("numpy", lend<nb::numpy>)
      .def("dlpack", lend<nb::array_api>);
  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<nb::ndarray<nb::ro>>())
      .def("shape", &Tensor::shape)
      .def("addresses", &Tensor::addresses)
      .def("array",
           [](const Tensor& tensor, std::int64_t item) { return api::Array::from_dlpack(tensor.item(item)); })
      .def("stack", [](const Tensor& tensor, std::int64_t item) {
        return api::Stack::from_dlpack(tensor.item(item));
      });
}

}  // namespace recon::python
