#include <dlpack/dlpack.h>

#include "app/api/convert.hpp"
#include "app/core/jobs/in_memory.hpp"

namespace recon::api {
namespace {

Sample sample_of(DLDataType type) {
  constexpr std::array<std::pair<DLDataTypeCode, int>, 8> kTypes{{{kDLUInt, 8},
                                                                  {kDLInt, 8},
                                                                  {kDLUInt, 16},
                                                                  {kDLInt, 16},
                                                                  {kDLUInt, 32},
                                                                  {kDLInt, 32},
                                                                  {kDLFloat, 32},
                                                                  {kDLFloat, 64}}};
  const auto* found = std::ranges::find(
      kTypes, std::pair<DLDataTypeCode, int>(static_cast<DLDataTypeCode>(type.code), type.bits));
  if (found == kTypes.end() || type.lanes != 1)
    throw InputError("a tensor must hold whole numbers of up to 32 bits, or floats of 32 or 64");
  return static_cast<Sample>(found - kTypes.begin());
}

std::optional<int> gpu_of(DLDevice device) {
  if (device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged) return device.device_id;
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return std::nullopt;
  throw InputError("a tensor must lie on the host or on an NVIDIA GPU");
}

struct LentStack {
  Stack stack;
  std::array<std::int64_t, 3> strides{stack.shape[1] * stack.shape[2], stack.shape[2], 1};
  DLManagedTensorVersioned tensor{
      {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
      this,
      [](DLManagedTensorVersioned* own) { delete static_cast<LentStack*>(own->manager_ctx); },
      0,
      {stack.values.get(),
       {stack.gpu ? kDLCUDA : kDLCPU, stack.gpu.value_or(0)},
       3,
       {kDLFloat, 32, 1},
       stack.shape.data(),
       strides.data(),
       0}};
};

}  // namespace

Array Array::from_dlpack(DLManagedTensorVersioned* tensor) {
  return guarded([&] {
    if (tensor == nullptr) throw InputError("the tensor is null");
    const std::shared_ptr<DLManagedTensorVersioned> owner(tensor, [](DLManagedTensorVersioned* own) {
      if (own->deleter != nullptr) own->deleter(own);
    });
    if (tensor->version.major != DLPACK_MAJOR_VERSION)
      throw InputError("the tensor is of DLPack {}, and recon reads version 1", tensor->version.major);
    const DLTensor& given = tensor->dl_tensor;
    if (given.ndim != 2 && given.ndim != 3)
      throw InputError("a tensor must have 2 or 3 dimensions, not {}", given.ndim);
    Array array{static_cast<const std::byte*>(given.data) + given.byte_offset,
                sample_of(given.dtype),
                {1, 1, 1},
                {},
                owner,
                gpu_of(given.device)};
    std::copy_n(given.shape, given.ndim, array.shape.end() - given.ndim);
    if (given.strides != nullptr) {
      std::transform(given.strides, given.strides + given.ndim, array.strides.emplace().end() - given.ndim,
                     [&](std::int64_t stride) { return stride * given.dtype.bits / 8; });
    }
    return array;
  });
}

Stack Stack::from_dlpack(DLManagedTensorVersioned* tensor) {
  const Array array = Array::from_dlpack(tensor);
  return guarded([&] {
    if (!is_packed_floats(array) || (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0)
      throw InputError("a tensor for a result must hold float32 without gaps, and be writable");
    return Stack{{array.owner, static_cast<float*>(const_cast<void*>(array.data))}, array.shape, array.gpu};
  });
}

DLManagedTensorVersioned* Stack::to_dlpack() const { return &(new LentStack{*this})->tensor; }

Stack Stack::allocate(std::array<std::int64_t, 3> shape, std::optional<int> gpu) {
  return guarded([&] {
    constexpr double kMostFloats = 1e15;
    const auto [pages, rows, columns] = shape;
    if (std::ranges::min(shape) < 1 ||
        static_cast<double>(pages) * static_cast<double>(rows) * static_cast<double>(columns) > kMostFloats)
      throw InputError("there can be no array of {} x {} x {} values", pages, rows, columns);
    return Stack{app::allocate_floats(pages * rows * columns, "the array", gpu), shape, gpu};
  });
}

}  // namespace recon::api
