"""Reads the scans that `recon simulate` writes, and judges volumes against their phantom."""

import json
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import tifffile


class Scan:
    """A centred, untilted scan with a cone or a parallel beam, and the volume that has one voxel for each pixel."""

    def __init__(self, folder):
        self.folder = Path(folder)
        geometry = tomllib.loads((self.folder / "scan.toml").read_text())["geometry"]
        self.files = sorted(self.folder.glob("view_*.tif"))
        self.flat, self.dark = (tifffile.imread(self.folder / n).astype(np.float32) for n in ("flat.tif", "dark.tif"))
        self.rows, self.columns = self.flat.shape
        self.parallel = geometry.get("beam") == "parallel"
        far_away = 1e9
        self.to_axis = far_away if self.parallel else geometry["source_to_axis_mm"]
        self.to_detector = far_away if self.parallel else geometry["source_to_detector_mm"]
        self.pixel = geometry["pixel_mm"][0]
        self.voxel = self.pixel * self.to_axis / self.to_detector
        self.degrees = geometry["angle_step_deg"] * np.arange(len(self.files))
        self.shape = (self.rows, self.columns, self.columns)

    def volume_options(self):
        size = list(self.shape[::-1])
        return ["--set", f"volume.size={size}", "--set", "volume.center_mm=[0,0,0]", "--set", "volume.mask=false"]

    def line_integrals(self, out=None):
        """Fills `out`, which is indexed by view, row and column, on all cores."""
        if out is None:
            out = np.empty((len(self.files), self.rows, self.columns), np.float32)
        gain = self.flat - self.dark

        def load(view):
            signal = np.maximum(tifffile.imread(self.files[view]) - self.dark, np.float32(0.5))
            np.log(np.divide(gain, signal, out=signal), out=out[view])

        with ThreadPoolExecutor() as pool:
            list(pool.map(load, range(len(self.files))))
        return out

    def read_volume(self, path):
        """The voxels of any raw format whose header comes first, as [z][y][x]."""
        offset = Path(path).stat().st_size - 4 * int(np.prod(self.shape))
        return np.memmap(path, "<f4", "r", offset, self.shape)

    def truth(self, z, y, x):
        solids = json.loads((self.folder / "phantom.json").read_text())["solids"]
        values = np.zeros(len(z))
        for solid in solids:
            axes = np.array(solid["half_axes_mm"])
            local = (np.stack([x, y, z], 1) - solid["center_mm"]) @ (axes.T / (axes**2).sum(1))
            round_axes = {"ellipsoid": 3, "cylinder": 2, "box": 1}[solid["shape"]]
            inside = (np.linalg.norm(local[:, :round_axes], axis=1) <= 1) & (abs(local).max(1) <= 1)
            values[inside] = solid["attenuation_per_mm"]
        return values

    def sample(self, volume, slices, count=100_000):
        """Voxels drawn from the field of view in these slices, and the truth there."""
        random = np.random.default_rng(1)
        k = random.choice(slices, count)
        z = (k - (self.rows - 1) / 2) * self.voxel
        seen = np.minimum(self.to_axis * (1 - abs(z) / (self.rows * self.voxel / 2)), 0.47 * self.columns * self.voxel)
        radius, angle = seen * np.sqrt(random.random(count)), 2 * np.pi * random.random(count)
        middle = (self.columns - 1) / 2
        j, i = (np.rint(middle + radius * part(angle) / self.voxel).astype(int) for part in (np.sin, np.cos))
        return volume[k, j, i].astype(float), self.truth(z, (j - middle) * self.voxel, (i - middle) * self.voxel)

    def check(self, name, volume, least=0.9):
        """Stops the benchmark unless the volume shows the phantom. Peers have scales of their own."""
        correlation = np.corrcoef(*self.sample(volume, np.arange(self.rows)))[0, 1]
        if not correlation >= least:
            raise SystemExit(f"{name}: the volume is not the phantom; the correlation is {correlation:.3f}")
        return correlation
