// This binds the C++ interface as it is. The package's Python adds types, settings as dictionaries, and
// Ctrl-C.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <recon/api.hpp>
#include <utility>

namespace {

namespace nb = nanobind;
namespace api = recon::api;

using AnyArray = nb::ndarray<nb::ro, nb::ndim<3>, nb::device::cpu>;

/// File names need not be UTF-8.
nb::str text_of(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

api::Array view_of(const AnyArray& array) {
  const std::array types{nb::dtype<std::uint8_t>(), nb::dtype<std::int8_t>(),   nb::dtype<std::uint16_t>(),
                         nb::dtype<std::int16_t>(), nb::dtype<std::uint32_t>(), nb::dtype<std::int32_t>(),
                         nb::dtype<float>(),        nb::dtype<double>()};
  const auto* type = std::ranges::find(types, array.dtype());
  if (type == types.end()) throw nb::type_error("the array's type is none that recon reads");
  std::array<std::int64_t, 3> shape{};
  std::array<std::int64_t, 3> strides{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    shape[axis] = static_cast<std::int64_t>(array.shape(axis));
    strides[axis] = array.stride(axis) * static_cast<std::int64_t>(array.itemsize());
  }
  return {array.data(), static_cast<api::Sample>(type - types.begin()), shape, strides,
          std::make_shared<AnyArray>(array)};
}

nb::ndarray<nb::numpy, float> numpy_of(const api::Stack& stack) {
  const nb::capsule owner(new api::Stack(stack),
                          [](void* held) noexcept { delete static_cast<api::Stack*>(held); });
  const auto extent = [&](std::size_t axis) { return static_cast<std::size_t>(stack.shape[axis]); };
  return {stack.values.get(), {extent(0), extent(1), extent(2)}, owner};
}

/// Holds one call's options. The engine's threads leave progress and warnings here, and never enter Python.
class Call {
 public:
  Call(std::string device, int threads, std::optional<std::int64_t> memory_limit,
       std::optional<std::int64_t> device_memory_limit, bool quality)
      : options_{std::move(device),
                 threads,
                 memory_limit,
                 device_memory_limit,
                 stop_.get_token(),
                 [this](double share) { share_ = share; },
                 [this](const std::string& warning) {
                   const std::scoped_lock lock(mutex_);
                   warnings_.push_back(warning);
                 },
                 quality} {}

  [[nodiscard]] const api::Options& options() const { return options_; }
  [[nodiscard]] double share() const { return share_; }
  void cancel() { stop_.request_stop(); }

  std::vector<nb::str> take_warnings() {
    std::unique_lock lock(mutex_);
    const std::vector<std::string> taken = std::exchange(warnings_, {});
    lock.unlock();
    std::vector<nb::str> texts;
    std::ranges::transform(taken, back_inserter(texts), text_of);
    return texts;
  }

 private:
  std::stop_source stop_;
  std::atomic<double> share_ = 0;
  std::mutex mutex_;
  std::vector<std::string> warnings_;
  api::Options options_;
};

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const api::Error& error) {
    constexpr std::array kNames{"InputError", "ResourceError", "DeviceError", "ResultError", "Error"};
    const nb::object type =
        nb::module_::import_("recon._errors").attr(kNames[static_cast<std::size_t>(error.kind())]);
    PyErr_SetObject(type.ptr(), text_of(error.what()).ptr());
  }
}

/// The package calls each of these within `in_engine`.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using Triple = std::array<double, 3>;

void bind_values(nb::module_& module) {
  nb::class_<api::Array>(module, "Array").def("__init__", [](api::Array* self, const AnyArray& array) {
    new (self) api::Array(view_of(array));
  });
  nb::class_<api::Grid>(module, "Grid")
      .def(nb::init<Triple, Triple, std::array<Triple, 3>>())
      .def_ro("voxel_mm", &api::Grid::voxel_mm)
      .def_ro("center_mm", &api::Grid::center_mm)
      .def_ro("axes", &api::Grid::axes);
  nb::class_<api::Stack>(module, "Stack").def("numpy", numpy_of);
  nb::class_<api::VolumeView>(module, "VolumeView").def(nb::init<api::Array, api::Grid, bool>());
  nb::class_<api::Volume>(module, "Volume")
      .def_ro("voxels", &api::Volume::voxels)
      .def_ro("grid", &api::Volume::grid)
      .def_ro("hounsfield", &api::Volume::hounsfield)
      .def_ro("hash", &api::Volume::hash)
      .def_ro("report", &api::Volume::report);
  nb::class_<api::Scan>(module, "Scan")
      .def_static("load", api::Scan::load, WithoutGil())
      .def_static("from_arrays", api::Scan::from_arrays, nb::arg(), nb::arg(), nb::arg().none(),
                  nb::arg().none(), WithoutGil())
      .def_static("from_geometry", api::Scan::from_geometry, WithoutGil())
      .def("with_settings", &api::Scan::with, WithoutGil())
      .def("info", &api::Scan::info, WithoutGil());
  nb::class_<api::Calibration>(module, "Calibration")
      .def_ro("scan", &api::Calibration::scan)
      .def_ro("report", &api::Calibration::report);
}

void bind_calls(nb::module_& module) {
  using Path = std::filesystem::path;
  using Limit = std::optional<std::int64_t>;
  nb::class_<Call>(module, "Call")
      .def(nb::init<std::string, int, Limit, Limit, bool>(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg().none(), nb::arg())
      .def("share", &Call::share)
      .def("cancel", &Call::cancel, WithoutGil())
      .def("take_warnings", &Call::take_warnings)
      .def(
          "reconstruct",
          [](const Call& call, const api::Scan& scan) { return api::reconstruct(scan, call.options()); },
          WithoutGil())
      .def(
          "reconstruct_to_file",
          [](const Call& call, const api::Scan& scan, const Path& path, bool replace, int repeat,
             const std::string& repeat_device, int repeat_slices) {
            return api::reconstruct_to_file(scan, {path, replace, repeat, repeat_device, repeat_slices},
                                            call.options());
          },
          WithoutGil())
      .def(
          "project",
          [](const Call& call, const api::AnyVolume& volume, const api::Scan& scan) {
            return api::project(volume, scan, call.options());
          },
          WithoutGil())
      .def(
          "calibrate",
          [](const Call& call, const api::Scan& scan, bool beads, std::optional<double> spacing_mm) {
            return api::calibrate(scan, call.options(),
                                  beads ? std::optional(api::Beads{spacing_mm}) : std::nullopt);
          },
          nb::arg(), nb::arg(), nb::arg().none(), WithoutGil())
      .def(
          "diff",
          [](const Call& call, const api::AnyVolume& a, const api::AnyVolume& b,
             std::optional<double> tolerance) { return api::diff(a, b, tolerance, call.options()).report; },
          nb::arg(), nb::arg(), nb::arg().none(), WithoutGil())
      .def(
          "read_volume",
          [](const Call& call, const Path& path) { return api::read_volume(path, call.options()); },
          WithoutGil());
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param,readability-identifier-naming): the macro's own
NB_MODULE(_core, module) {
  nb::set_leak_warnings(false);  // A daemon thread still holds its objects at exit.
  nb::register_exception_translator(raise_in_python);
  module.def("version", api::version);
  bind_values(module);
  bind_calls(module);
}
