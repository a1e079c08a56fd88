"""These functions do what the command line does, on values in memory."""

import json
from typing import Any, NamedTuple, Unpack

from ._arrays import Array, from_stack
from ._calling import Options, call_engine
from ._values import Path, Scan, Volume, engine_scan, engine_volume, from_engine


class Calibration(NamedTuple):
    scan: Scan
    """The scan has the measured values."""
    report: dict[str, Any]
    """This is what `recon calibrate --json` prints."""


def _arrays_of(scan: Scan | Path) -> tuple[Array, Array, Array]:
    return scan.arrays if isinstance(scan, Scan) else (None, None, None)


def reconstruct(scan: Scan | Path, **options: Unpack[Options]) -> Volume:
    """Reconstructs by the scan's own method. The volume must fit in memory, and lies where the projections do."""
    return from_engine(call_engine(lambda call: call.reconstruct(engine_scan(scan)), options), _arrays_of(scan)[0])


def reconstruct_to_file(
    scan: Scan | Path,
    path: Path,
    *,
    replace: bool = False,
    repeat: int = 0,
    repeat_device: str = "",
    repeat_slices: int = 0,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Writes a volume of any size, in the format that the name chooses. Returns the report."""
    report = call_engine(
        lambda call: call.reconstruct_to_file(engine_scan(scan), path, replace, repeat, repeat_device, repeat_slices),
        options,
    )
    return dict(json.loads(report))


def project(volume: Volume | Path, scan: Scan | Path, **options: Unpack[Options]) -> Array:
    """Returns the line integrals that the scan would give of the volume, as [view, row, column] on its device."""
    given = engine_volume(volume)
    views = call_engine(lambda call: call.project(given, engine_scan(scan)), options)
    return from_stack(views, volume.voxels if isinstance(volume, Volume) else None)


def calibrate(
    scan: Scan | Path, *, beads: bool = False, spacing_mm: float | None = None, **options: Unpack[Options]
) -> Calibration:
    """Measures the axis and its tilt; or, from a scan of beads, the whole detector.

    `spacing_mm`, between the two highest beads, sets the scale.
    """
    found = call_engine(
        lambda call: call.calibrate(engine_scan(scan), beads or spacing_mm is not None, spacing_mm), options
    )
    return Calibration(Scan(found.scan, _arrays_of(scan)), json.loads(found.report))


def diff(a: Volume | Path, b: Volume | Path, *, tolerance: float | None = None) -> dict[str, Any]:
    """Returns what `recon diff --json` prints. Its "passes" is the verdict."""
    return dict(json.loads(call_engine(lambda call: call.diff(engine_volume(a), engine_volume(b), tolerance), {})))


def read_volume(path: Path) -> Volume:
    """Reads a volume in any format that `recon diff` takes."""
    return from_engine(call_engine(lambda call: call.read_volume(path), {}))
