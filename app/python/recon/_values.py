"""Defines scans and volumes."""

import json
import operator
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, engine_array, from_stack
from ._errors import InputError
from ._exit import in_engine

type Path = str | os.PathLike[str]
type Triple = tuple[float, float, float]
type Settings = Mapping[str, Any]
"""Settings are scan file keys: {"volume.voxel_mm": 0.5} or {"volume": {"voxel_mm": 0.5}}. None removes a key."""


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"a setting cannot be a {type(value).__name__}")


def _assignments(settings: Settings | None, section: str = "") -> Iterator[str]:
    for key, value in (settings or {}).items():
        if isinstance(value, Mapping):
            yield from _assignments(value, f"{section}{key}.")
        else:
            # JSON's numbers, strings and lists are TOML's too.
            yield f"{section}{key}={'' if value is None else json.dumps(value, default=_plain, ensure_ascii=False)}"


def _engine_arrays(arrays: tuple[Array, Array, Array]) -> list[_core.Array | None]:
    names = "projections", "flat", "dark"
    return [None if array is None else engine_array(array, name) for array, name in zip(arrays, names, strict=True)]


@dataclass(frozen=True, repr=False, eq=False)
class Scan:
    """Holds images and their settings. Make one with load, from_arrays or from_geometry."""

    core: _core.Scan
    arrays: tuple[Array, Array, Array] = (None, None, None)
    """These are the projections, the flat and the dark that from_arrays was given."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the settings and any arrays. Files stay where they are."""
        return self._restored, (self.core.saved(), self.arrays)

    @classmethod
    def _restored(cls, saved: bytes, arrays: tuple[Array, Array, Array]) -> Self:
        return cls(_core.Scan.restored(saved, *_engine_arrays(arrays)), arrays)

    @classmethod
    def load(cls, path: Path, settings: Settings | None = None) -> Self:
        """Loads a scan file, a scanner's own file, or a folder."""
        with in_engine():
            return cls(_core.Scan.load(path, list(_assignments(settings))))

    @classmethod
    def from_arrays(cls, projections: Array, settings: Settings, *, flat: Array = None, dark: Array = None) -> Self:
        """Arrays are [view, row, column], and are read in place: do not change them during a call."""
        _, flats, darks = _engine_arrays((None, flat, dark))
        views = engine_array(projections, "projections")
        with in_engine():
            core = _core.Scan.from_arrays(views, list(_assignments(settings)), flats, darks)
        return cls(core, (projections, flat, dark))

    @classmethod
    def from_geometry(cls, settings: Settings) -> Self:
        """Makes a scan without images, for project and Projector. It needs projections.image_size_px."""
        with in_engine():
            return cls(_core.Scan.from_geometry(list(_assignments(settings))))

    def with_settings(self, settings: Settings) -> Self:
        """Returns another scan of the same images, with these settings changed."""
        with in_engine():
            return type(self)(self.core.with_settings(list(_assignments(settings))), self.arrays)

    def info(self) -> dict[str, Any]:
        """Returns what `recon info --json` prints, without the plan."""
        with in_engine():
            return dict(json.loads(self.core.info()))


def _triple(numbers: ArrayLike) -> Triple:
    x, y, z = np.broadcast_to(numbers, 3)
    return float(x), float(y), float(z)


@dataclass(frozen=True, init=False)
class Grid:
    """Places the voxels in space. Each triple is for x, y and z, in that order; one number stands for all three."""

    voxel_mm: Triple
    center_mm: Triple
    axes: tuple[Triple, Triple, Triple]
    size: tuple[int, int, int] | None = field(default=None, compare=False)
    """This counts the voxels for a Projector. All else ignores it, even ==, since an array has its own shape."""

    def __init__(
        self,
        voxel_mm: ArrayLike = 1,
        center_mm: ArrayLike = 0,
        axes: ArrayLike | None = None,
        size: ArrayLike | None = None,
    ) -> None:
        x, y, z = map(_triple, np.eye(3) if axes is None else np.asarray(axes))
        if size is not None and np.shape(size) not in [(), (3,)]:
            raise InputError("a grid's size is one number, or three for x, y and z")
        counts = None if size is None else tuple(map(operator.index, np.broadcast_to(size, 3)))
        vars(self).update(voxel_mm=_triple(voxel_mm), center_mm=_triple(center_mm), axes=(x, y, z), size=counts)


@dataclass(frozen=True, eq=False)
class Volume:
    """`voxels` is [z, y, x]: attenuation per mm, unless it is in `hounsfield` units."""

    voxels: Array = field(repr=False)
    grid: Grid = field(default_factory=Grid)
    hounsfield: bool = False
    hash: str = ""
    """This is the hash that the command line prints, from when the volume was made or read."""
    report: dict[str, Any] = field(default_factory=dict, repr=False)
    """This is what --report writes, for a volume that was reconstructed."""


def grid_from_engine(grid: _core.Grid) -> Grid:
    return Grid(grid.voxel_mm, grid.center_mm, grid.axes, grid.size)


def engine_grid(grid: Grid) -> _core.Grid:
    return _core.Grid(grid.voxel_mm, grid.center_mm, grid.axes, grid.size)


def from_engine(volume: _core.Volume, example: Array = None) -> Volume:
    """Voxels on a GPU become an array of the example's kind."""
    voxels = from_stack(volume.voxels, example)
    report = json.loads(volume.report or "{}")
    return Volume(voxels, grid_from_engine(volume.grid), volume.hounsfield, volume.hash, report)


def engine_scan(scan: Scan | Path) -> _core.Scan:
    return scan.core if isinstance(scan, Scan) else Scan.load(scan).core


def engine_volume(volume: Volume | Path) -> _core.VolumeView | Path:
    if isinstance(volume, str | os.PathLike):
        return volume
    if not isinstance(volume, Volume):
        raise TypeError("a volume is a path, or a recon.Volume(voxels, recon.Grid(voxel_mm))")
    return _core.VolumeView(engine_array(volume.voxels, "voxels"), engine_grid(volume.grid), volume.hounsfield)
