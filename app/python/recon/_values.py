"""Defines scans and volumes."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import InputError
from ._exit import in_engine

type Path = str | os.PathLike[str]
type Triple = tuple[float, float, float]
type Settings = Mapping[str, Any]
"""Settings are scan file keys: {"volume.voxel_mm": 0.5} or {"volume": {"voxel_mm": 0.5}}. None removes a key."""

_TYPES_READ_IN_PLACE = {np.dtype(code) for code in ["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"]}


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


def engine_array(values: ArrayLike, name: str) -> _core.Array:
    """One image counts as a stack of one. Only a type that the engine cannot read is copied."""
    array = np.asarray(values)
    if array.ndim not in (2, 3) or array.dtype.kind not in "buif":
        raise InputError(f"{name} must be real numbers in 2 or 3 dimensions, not {array.dtype} in {array.ndim}")
    if array.dtype not in _TYPES_READ_IN_PLACE or not array.flags.aligned:
        native = array.dtype.newbyteorder("=")
        array = array.astype(native if native in _TYPES_READ_IN_PLACE else np.dtype(np.float32))
    return _core.Array(array if array.ndim == 3 else array[np.newaxis])


@dataclass(frozen=True, repr=False)
class Scan:
    """Holds images and their settings. Make one with load, from_arrays or from_geometry."""

    core: _core.Scan

    @classmethod
    def load(cls, path: Path, settings: Settings | None = None) -> Self:
        """Loads a scan file, a scanner's own file, or a folder."""
        with in_engine():
            return cls(_core.Scan.load(path, list(_assignments(settings))))

    @classmethod
    def from_arrays(
        cls, projections: ArrayLike, settings: Settings, *, flat: ArrayLike | None = None, dark: ArrayLike | None = None
    ) -> Self:
        """Arrays are [view, row, column], and are read in place: do not change them during a call."""
        flats = None if flat is None else engine_array(flat, "flat")
        darks = None if dark is None else engine_array(dark, "dark")
        views = engine_array(projections, "projections")
        with in_engine():
            return cls(_core.Scan.from_arrays(views, list(_assignments(settings)), flats, darks))

    @classmethod
    def from_geometry(cls, settings: Settings) -> Self:
        """Makes a scan without images, for project. It needs projections.image_size_px."""
        with in_engine():
            return cls(_core.Scan.from_geometry(list(_assignments(settings))))

    def with_settings(self, settings: Settings) -> Self:
        """Returns another scan of the same images, with these settings changed."""
        with in_engine():
            return type(self)(self.core.with_settings(list(_assignments(settings))))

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

    def __init__(self, voxel_mm: ArrayLike = 1, center_mm: ArrayLike = 0, axes: ArrayLike | None = None) -> None:
        x, y, z = map(_triple, np.eye(3) if axes is None else np.asarray(axes))
        vars(self).update(voxel_mm=_triple(voxel_mm), center_mm=_triple(center_mm), axes=(x, y, z))


@dataclass(frozen=True, eq=False)
class Volume:
    """`voxels` is [z, y, x]: attenuation per mm, unless it is in `hounsfield` units."""

    voxels: NDArray[Any] = field(repr=False)
    grid: Grid = field(default_factory=Grid)
    hounsfield: bool = False
    hash: str = ""
    """This is the hash that the command line prints, from when the volume was made or read."""
    report: dict[str, Any] = field(default_factory=dict, repr=False)
    """This is what --report writes, for a volume that was reconstructed."""


def from_engine(volume: _core.Volume) -> Volume:
    grid = Grid(volume.grid.voxel_mm, volume.grid.center_mm, volume.grid.axes)
    return Volume(volume.voxels.numpy(), grid, volume.hounsfield, volume.hash, json.loads(volume.report or "{}"))


def engine_scan(scan: Scan | Path) -> _core.Scan:
    return scan.core if isinstance(scan, Scan) else Scan.load(scan).core


def engine_volume(volume: Volume | Path) -> _core.VolumeView | Path:
    if isinstance(volume, str | os.PathLike):
        return volume
    if not isinstance(volume, Volume):
        raise TypeError("a volume is a path, or a recon.Volume(voxels, recon.Grid(voxel_mm))")
    grid = _core.Grid(volume.grid.voxel_mm, volume.grid.center_mm, volume.grid.axes)
    return _core.VolumeView(engine_array(volume.voxels, "voxels"), grid, volume.hounsfield)
