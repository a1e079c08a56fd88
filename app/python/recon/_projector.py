"""Defines the projector, for other people's solvers and networks."""

import math
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _core
from ._arrays import Array
from ._calling import Options, call_engine
from ._errors import InputError
from ._exit import in_engine
from ._values import Grid, Path, Scan, engine_grid, engine_scan, grid_from_engine


class Projector:
    """Gives a scan's line integrals of any volume on a grid, and applies the exact transpose of that.

    Volumes are [z, y, x] and projections [view, row, column]. Any axes before those make a batch. A result is
    float32, of the argument's kind and on its device, and a PyTorch tensor gets a gradient.
    """

    def __init__(self, scan: Scan | Path, grid: Grid | None = None, **options: Unpack[Options]) -> None:
        """The default grid is the one that `reconstruct` would use. A grid without a size spans as much as that."""
        if not isinstance(grid, Grid | None):
            raise TypeError("a grid is a volume's own, or a recon.Grid(voxel_mm, size=(x, y, z))")
        given = None if grid is None else engine_grid(grid)
        self._take(call_engine(lambda call: call.projector(engine_scan(scan), given), options), options)

    def _take(self, core: _core.Projector, options: Options) -> None:
        self._core = core
        self._options = options | Options(progress=None)
        self.grid = grid_from_engine(core.grid())
        self.volume_shape = tuple(core.volume_shape())
        self.projections_shape = tuple(core.projections_shape())

    def __getstate__(self) -> tuple[bytes, Options]:
        return self._core.saved(), self._options

    def __setstate__(self, state: tuple[bytes, Options]) -> None:
        saved, options = state
        self._take(call_engine(lambda call: call.restored_projector(saved), options), options)

    def forward(self, volume: Array, *, out: Array = None, stream: int | None = None) -> Array:
        """Returns the line integrals of attenuation per mm.

        On a GPU, the work is queued on the current stream of PyTorch or CuPy, or else on the `stream` that you name.
        The call waits for it unless the arrays are sure to outlast it: that is, on the current stream, or with both
        `out` and `stream`, where you must see to that.
        """
        return self._dispatch(False, volume, out, stream)

    def adjoint(self, projections: Array, *, out: Array = None, stream: int | None = None) -> Array:
        """Returns the back-projection, without any filter. The options are those of `forward`."""
        return self._dispatch(True, projections, out, stream)

    def linear_operator(self) -> Any:
        """Returns a `scipy.sparse.linalg.LinearOperator`, which works on flattened arrays."""
        from scipy.sparse.linalg import LinearOperator

        shape = math.prod(self.projections_shape), math.prod(self.volume_shape)
        return LinearOperator(shape, partial(self._flat, False), partial(self._flat, True), dtype=np.float32)

    def _flat(self, adjoint: bool, values: NDArray[Any]) -> Array:
        shape = self.projections_shape if adjoint else self.volume_shape
        return self._apply(adjoint, values.reshape(shape), None, None).ravel()

    def _dispatch(self, adjoint: bool, given: Array, out: Array, stream: int | None) -> Array:
        if not (_arrays.is_tensor(given) or _arrays.is_tensor(out)):
            return self._apply(adjoint, given, out, stream)
        from . import torch

        return torch.project_tensor(self, adjoint, given, out, stream)

    def _result_shape(self, adjoint: bool, found: tuple[int, ...]) -> tuple[int, ...]:
        wanted, made = (self.volume_shape, self.projections_shape)[:: -1 if adjoint else 1]
        if found[-3:] != wanted or 0 in found:
            what = "the projections, as (view, row, column)," if adjoint else "the volume, as (z, y, x),"
            raise InputError(f"{what} must have the shape {wanted} after any axes of a batch, not {found}")
        return found[:-3] + made

    def _apply(self, adjoint: bool, given: Array, out: Array, stream: int | None) -> Array:
        gpu = _arrays.gpu_of(given)
        if gpu is None and stream is not None:
            raise InputError("a stream is only for arrays on a GPU, and this one lies on the host")
        current = None if gpu is None else _arrays.current_stream(given)
        queue = (current if stream is None else stream) or _arrays.DEFAULT_STREAM
        argument = _arrays.borrow(given, "the array", queue)
        shape = self._result_shape(adjoint, tuple(argument.shape()))
        if out is not None:
            result, waits = _writable(out), queue != current and stream is None
        elif queue == current:
            result, waits = _arrays.floats_from_library(shape, given), False
        else:
            result, waits = _arrays.new_floats(shape, gpu), True
        target = _arrays.borrow(result, "out", queue)
        if tuple(target.shape()) != shape:
            raise InputError(f"out must have the shape {shape}, not {tuple(target.shape())}")
        if out is not None:
            _require_room_of_its_own(target, argument)

        items = [(argument.array(item), target.stack(item)) for item in range(math.prod(shape[:-3]))]

        def on_the_host(call: _core.Call) -> None:
            for pair in items:
                call.apply(self._core, adjoint, *pair)

        if gpu is None:
            call_engine(on_the_host, {})
        else:
            with in_engine():
                for pair in items:
                    self._core.queue(adjoint, *pair, queue, waits)
        if out is not None:
            return out
        return result if queue == current else _arrays.of_the_same_kind(result, given)


def _require_room_of_its_own(out: _core.Tensor, argument: _core.Tensor) -> None:
    (first, end), (argument_first, argument_end) = out.addresses(), argument.addresses()
    if end - first < 4 * math.prod(out.shape()) or (first < argument_end and argument_first < end):
        raise InputError("out must not overlap the argument, or itself")


def _writable(out: Array) -> Array:
    """An array on the host must not need a copy, which would take the result in its place."""
    if type(out).__module__.startswith("jax"):
        raise InputError("out must be writable, and JAX's arrays are not")
    if _arrays.gpu_of(out) is not None:
        return out
    array = (
        _arrays.as_numpy(out)
        if str(getattr(out, "dtype", "float32")).endswith("float32") and hasattr(out, "__dlpack__")
        else None
    )
    if array is None or array.dtype != np.float32 or not (array.flags.writeable and array.flags.aligned):
        raise InputError("out must be a writable array of float32")
    return array
