"""Borrows the arrays of NumPy, PyTorch, CuPy, JAX and others, and makes results of the same kind.

No library is imported here: whoever has one of its arrays has imported it already.
"""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import InputError

type Array = Any
"""This is a NumPy array, anything that NumPy can turn into one, or any object that supports DLPack."""

DEFAULT_STREAM = 1  # DLPack and CUDA both give this number to the legacy default stream.
_DLPACK_HOST = (1, 3)
_DLPACK_CUDA = (2, 13)
_TYPES_READ_IN_PLACE = {np.dtype(code) for code in ["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"]}


def is_tensor(values: Array) -> bool:
    return isinstance(values, getattr(sys.modules.get("torch"), "Tensor", ()))


def _is_cupy(values: Array) -> bool:
    return isinstance(values, getattr(sys.modules.get("cupy"), "ndarray", ()))


def gpu_of(values: Array) -> int | None:
    if not hasattr(values, "__dlpack_device__"):
        return None
    kind, index = values.__dlpack_device__()
    if kind not in _DLPACK_HOST + _DLPACK_CUDA:
        raise InputError(f"an array must lie on the host or on an NVIDIA GPU, not on DLPack's device type {int(kind)}")
    return int(index) if kind in _DLPACK_CUDA else None


def current_stream(values: Array) -> int | None:
    """Returns the stream on which the array's library now queues its work, if that can be known."""
    if is_tensor(values):
        return int(sys.modules["torch"].cuda.current_stream(values.device).cuda_stream) or DEFAULT_STREAM
    if _is_cupy(values):
        with values.device:
            return int(sys.modules["cupy"].cuda.get_current_stream().ptr) or DEFAULT_STREAM
    return None


def as_numpy(values: Array) -> NDArray[Any]:
    """The array must lie on the host."""
    if is_tensor(values):
        values = values.detach()
        if values.dtype == sys.modules["torch"].bfloat16:
            values = values.float()
    only_dlpack = hasattr(values, "__dlpack__") and not hasattr(values, "__array__")
    return np.from_dlpack(values) if only_dlpack else np.asarray(values)


def borrow(values: Array, name: str, stream: int = DEFAULT_STREAM) -> _core.Tensor:
    """Work on `stream` may then use the array. Only a type on the host that the engine cannot read is copied."""
    if gpu_of(values) is None:
        array = as_numpy(values)
        if array.dtype.kind not in "buif":
            raise InputError(f"{name} must be real numbers, not {array.dtype}")
        if array.dtype not in _TYPES_READ_IN_PLACE or not array.flags.aligned:
            native = array.dtype.newbyteorder("=")
            array = array.astype(native if native in _TYPES_READ_IN_PLACE else np.dtype(np.float32))
        return _core.Tensor(array)
    if not is_tensor(values):
        return _core.Tensor(values.__dlpack__(stream=stream))
    with sys.modules["torch"].cuda.device(values.device):
        return _core.Tensor(values.detach().resolve_neg().__dlpack__(stream=stream))


def engine_array(values: Array, name: str) -> _core.Array:
    """One image counts as a stack of one."""
    tensor = borrow(values, name)
    if len(tensor.shape()) not in (2, 3):
        raise InputError(f"{name} must be real numbers in 2 or 3 dimensions, not in {len(tensor.shape())}")
    return tensor.array(0)


def of_the_same_kind(result: Array, example: Array) -> Array:
    """Hands a result, which must be finished, to the library of the example. If that is unknown, it stays as it is."""
    if is_tensor(example) or _is_cupy(example):
        return sys.modules["torch" if is_tensor(example) else "cupy"].from_dlpack(result)
    if hasattr(example, "__array_namespace__") and not isinstance(example, np.ndarray | np.generic):
        return example.__array_namespace__().from_dlpack(result)
    return result


def from_stack(stack: _core.Stack, example: Array) -> Array:
    """On the host this gives a NumPy array, and on a GPU one of the example's kind."""
    return stack.numpy(stack.shape) if stack.gpu is None else of_the_same_kind(stack.dlpack(stack.shape), example)


def new_floats(shape: tuple[int, ...], gpu: int | None) -> Array:
    """On the host this gives a NumPy array, and on a GPU an object that supports DLPack."""
    stack = _core.Stack.allocate((math.prod(shape[:-2]), *shape[-2:]), gpu)
    return stack.numpy(shape) if gpu is None else stack.dlpack(shape)


def floats_from_library(shape: tuple[int, ...], example: Array) -> Array:
    """The example's library must have a current stream. It keeps the memory safe for work on that stream."""
    if is_tensor(example):
        return example.new_empty(shape, dtype=sys.modules["torch"].float32)
    with example.device:
        return sys.modules["cupy"].empty(shape, np.float32)
