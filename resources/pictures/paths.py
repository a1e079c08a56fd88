"""Each function simulates a scan on one path, and shows what recon makes of it."""

from pathlib import Path

import numpy as np
from layout import SIDE, side_by_side
from PIL import Image
from scans import Array, Scanner, read_slices

COLUMNS = 288
# These grey windows are in 1/mm.
GEAR = (-0.004, 0.052)
ROD = (0.012, 0.04)
AS_STATED = "projections.inspect=false"


def _simulated(scanner: Scanner, phantom: str, rows: int, *geometry: str, turns: float = 1) -> Path:
    scan = scanner.new_folder() / "scan"
    shape = (f"--columns={COLUMNS}", f"--rows={rows}", f"--views={round(400 * turns)}", f"--arc={360 * turns}")
    keys = (f"--set=geometry.{key}" for key in geometry)
    scanner.run("simulate", "-o", scan, f"--phantom={phantom}", "--rays=1", "--photons=50000", *shape, *keys)
    return scan


def _level(scanner: Scanner, scan: Path, *settings: str) -> Array:
    return scanner.middle_slice(scan, f"volume.size=[{SIDE},{SIDE},1]", "volume.center_mm=[0,0,0]", *settings)


def _upright(scanner: Scanner, scans: list[Path], *settings: str, across_x: bool = False) -> Array:
    """Returns the plane that holds the axis, in a square."""
    volume = scanner.new_folder() / "volume.nrrd"
    size = [1, SIDE, SIDE] if across_x else [SIDE, 1, SIDE]
    keys = (f"--set={key}" for key in (f"volume.size={size}", "volume.center_mm=[0,0,0]", *settings))
    scanner.run("--batch", *scans, *(["--join"] if len(scans) > 1 else []), "-o", volume, *keys)
    return np.squeeze(read_slices(volume))


def helix(scanner: Scanner) -> Image.Image:
    slices = {
        "One circle": _upright(scanner, [_simulated(scanner, "rod", 72)]),
        "A helix, with the same detector": _upright(
            scanner, [_simulated(scanner, "rod", 72, "feed_per_turn_mm=20", turns=4.5)]
        ),
    }
    return side_by_side(slices, ROD)


def parallel_beam(scanner: Scanner) -> Image.Image:
    half_turn = _simulated(scanner, "bearing", 1, "beam=parallel", turns=0.5)
    offset = _simulated(scanner, "bearing", 1, "beam=parallel", "axis_column_px=260")
    slices = {"One row over 180 degrees": _level(scanner, half_turn), "Offset axis, full turn": _level(scanner, offset)}
    return side_by_side(slices, GEAR)


def curved_detector(scanner: Scanner) -> Image.Image:
    scan = _simulated(scanner, "bearing", 4, "detector=curved", "source_to_axis_mm=60", "source_to_detector_mm=120")
    slices = {
        "Taken for flat": _level(scanner, scan, AS_STATED, "geometry.detector=flat"),
        'detector = "curved"': _level(scanner, scan),
    }
    return side_by_side(slices, GEAR)


def laminography(scanner: Scanner) -> Image.Image:
    scan = _simulated(scanner, "bearing", 240, "axis_lean_deg=40")
    slices = {"Along the plate": _level(scanner, scan), "Across it": _upright(scanner, [scan], across_x=True)}
    return side_by_side(slices, (-0.012, 0.04))


def turned_grid(scanner: Scanner) -> Image.Image:
    scan = _simulated(scanner, "bearing", 110)
    height = "volume.center_mm=[0,0,4]"
    slices = {
        "The gear lies crooked": _level(scanner, scan, height),
        'turn_deg = "auto"': _level(scanner, scan, height, "volume.turn_deg=auto"),
    }
    return side_by_side(slices, GEAR)


def stack(scanner: Scanner) -> Image.Image:
    scans = [_simulated(scanner, "rod", 140, f"source_height_mm={height}") for height in (0, -22, 22)]
    slices = {"The middle scan": _upright(scanner, scans[:1]), "Three scans, joined": _upright(scanner, scans)}
    return side_by_side(slices, ROD)


def time_series(scanner: Scanner) -> Image.Image:
    """The rod takes the place of the gear, little by little."""
    views = len(scanner.gear)
    share = np.linspace(0, 1, 3 * views)[:, None, None]
    turns = (1 - share) * np.tile(scanner.gear, (3, 1, 1)) + share * np.tile(scanner.rod, (3, 1, 1))
    scan = scanner.expose(np.exp(-turns))
    slices = {
        f"Frame {index}": scanner.middle_slice(scan, f"frames.views={views}", f"frames.index={index}")
        for index in range(3)
    }
    return side_by_side(slices, GEAR)
