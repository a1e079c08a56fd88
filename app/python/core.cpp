// This binds the C++ interface as it is. The package's Python adds types, settings as dictionaries, and
// Ctrl-C.

#include <nanobind/nanobind.h>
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

#include "arrays.hpp"

namespace {

namespace nb = nanobind;
namespace api = recon::api;

/// File names need not be UTF-8.
nb::str text_of(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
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
using AnyArray = std::optional<api::Array>;
using Triple = std::array<double, 3>;

template <class Value>
nb::bytes saved_bytes(const Value& value) {
  const std::string saved = value.saved();
  return nb::bytes(saved.data(), saved.size());
}

void bind_values(nb::module_& module) {
  nb::class_<api::Grid>(module, "Grid")
      .def(nb::init<Triple, Triple, std::array<Triple, 3>, std::optional<std::array<std::int64_t, 3>>>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def_ro("voxel_mm", &api::Grid::voxel_mm)
      .def_ro("center_mm", &api::Grid::center_mm)
      .def_ro("axes", &api::Grid::axes)
      .def_ro("size", &api::Grid::size);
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
      .def_static(
          "restored",
          [](const nb::bytes& saved, const AnyArray& views, const AnyArray& flats, const AnyArray& darks) {
            return api::Scan::restored({saved.c_str(), saved.size()}, views, flats, darks);
          },
          nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none())
      .def("saved", saved_bytes<api::Scan>)
      .def("with_settings", &api::Scan::with, WithoutGil())
      .def("info", &api::Scan::info, WithoutGil());
  nb::class_<api::Calibration>(module, "Calibration")
      .def_ro("scan", &api::Calibration::scan)
      .def_ro("report", &api::Calibration::report);
}

void apply(const api::Projector& projector, bool adjoint, const api::Array& given, const api::Stack& result,
           const api::Launch& launch) {
  adjoint ? projector.adjoint(given, result, launch) : projector.forward(given, result, launch);
}

void bind_projector(nb::module_& module) {
  nb::class_<api::Projector>(module, "Projector")
      .def("saved", saved_bytes<api::Projector>)
      .def("grid", &api::Projector::grid)
      .def("volume_shape", &api::Projector::volume_shape)
      .def("projections_shape", &api::Projector::projections_shape)
      .def(
          "queue",
          [](const api::Projector& projector, bool adjoint, const api::Array& given, const api::Stack& result,
             std::uintptr_t stream, bool wait) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has a stream as a number
            apply(projector, adjoint, given, result, {reinterpret_cast<void*>(stream), wait});
          },
          WithoutGil());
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
          "projector",
          [](const Call& call, const api::Scan& scan, const std::optional<api::Grid>& grid) {
            return api::Projector(scan, grid, call.options());
          },
          nb::arg(), nb::arg().none(), WithoutGil())
      .def("restored_projector",
           [](const Call& call, const nb::bytes& saved) {
             const std::string bytes(saved.c_str(), saved.size());
             const nb::gil_scoped_release released;
             return api::Projector::restored(bytes, call.options());
           })
      .def(
          "apply",
          [](const Call& call, const api::Projector& projector, bool adjoint, const api::Array& given,
             const api::Stack& result) {
            apply(projector, adjoint, given, result, {.stop = call.options().stop});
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
  recon::python::bind_arrays(module);
  bind_values(module);
  bind_projector(module);
  bind_calls(module);
}
