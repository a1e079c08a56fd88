"""Generates scans with `recon simulate`, and reconstructs them."""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import nrrd  # type: ignore[import-untyped]
import numpy as np
import tifffile
from numpy.typing import NDArray

Array = NDArray[np.float64]

VIEWS = 480
COLUMNS = 288


@dataclass(frozen=True)
class Scanner:
    """Runs `program`, and keeps every file that it makes in `folder`."""

    program: Path
    folder: Path

    def run(self, *arguments: str | Path) -> None:
        subprocess.run([self.program, *arguments, "--quiet"], check=True, stdout=subprocess.DEVNULL)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    @cached_property
    def whole_gear(self) -> Path:
        """A scan that is tall enough to show all of the gear."""
        scan = self.folder / "gear"
        self.run("simulate", "-o", scan, "--columns=224", "--rows=84", "--views=300", "--rays=1", "--photons=30000")
        return scan

    @cached_property
    def gear(self) -> Array:
        """The exact line integrals through the middle of the gear, as [view, row, column]."""
        return self._line_integrals("bearing")

    @cached_property
    def rod(self) -> Array:
        """The same for a rod of one material, with one dense ball in it."""
        return self._line_integrals("rod")

    def _line_integrals(self, phantom: str) -> Array:
        scan = self.folder / phantom
        size = (f"--columns={COLUMNS}", "--rows=4", f"--views={VIEWS}")
        self.run("simulate", "-o", scan, f"--phantom={phantom}", "--line-integrals", *size)
        return np.array([tifffile.imread(view) for view in sorted(scan.glob("view_*.tif"))], dtype=np.float64)

    def expose(self, transmission: Array, photons: int = 100_000) -> Path:
        """Writes the scan that a noisy detector would give, in the geometry of `gear` and `rod`."""
        scan = self.new_folder()
        counts = np.random.default_rng(1).poisson(photons * transmission)
        tifffile.imwrite(scan / "views.tif", counts.astype(np.float32), photometric="minisblack")
        (scan / "scan.toml").write_text(
            f"""
            [projections]
            files = "views.tif"
            white_level = {photons}

            [geometry]
            source_to_axis_mm = {COLUMNS / 2}
            source_to_detector_mm = {COLUMNS}
            pixel_mm = 0.5
            angle_step_deg = {360 / VIEWS}

            [volume]
            size = [280, 280, 1]
            center_mm = [0, 0, 0]
            """
        )
        return scan

    def middle_slice(self, scan: Path, *settings: str) -> Array:
        """Reconstructs the scan with each of the settings given to `--set`."""
        folder = self.new_folder()
        self.run("--batch", scan, "-o", folder / "volume.nrrd", *(f"--set={setting}" for setting in settings))
        slices = read_slices(folder / "volume.nrrd")
        shutil.rmtree(folder)
        return np.asarray(slices[len(slices) // 2])


def read_slices(path: Path) -> Array:
    return np.asarray(nrrd.read(str(path), index_order="C")[0], dtype=np.float64)
