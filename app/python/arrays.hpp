#pragma once

#include <nanobind/nanobind.h>

namespace recon::python {

/// Binds the classes by which arrays come and go: Array, Stack, and the Tensor that gives both.
void bind_arrays(nanobind::module_& module);

}  // namespace recon::python
