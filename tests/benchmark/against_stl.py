"""RECON SCENARIO.json: how well the volume of a CTSimU scan overlaps its sample's STL, and the STL's mirror images.

The sample must be unscaled and unturned on the stage, as in CTSimU's examples. It needs pynrrd.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import nrrd
import numpy as np


def placed_triangles(scenario: Path) -> np.ndarray:
    """CTSimU puts the middle of the bounding box at the sample's centre."""
    sample = json.loads(scenario.read_text())["samples"][0]
    record = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    corners = np.fromfile(scenario.with_name(sample["file"]["value"]), record, offset=84)["corners"].astype(float)
    center = [sample["position"]["center"][axis]["value"] for axis in "uvw"]
    return corners - (corners.min((0, 1)) + corners.max((0, 1))) / 2 + center


def encloses(triangles: np.ndarray, points: np.ndarray) -> np.ndarray:
    """By the solid angle that the surface subtends."""
    angle = np.zeros(len(points))
    for corners in triangles:
        a, b, c = (rays / np.linalg.norm(rays, axis=1, keepdims=True) for rays in corners[:, None] - points)
        angle += 2 * np.arctan2((a * np.cross(b, c)).sum(1), 1 + (a * b + b * c + c * a).sum(1))
    return np.abs(angle) > 2 * np.pi


def main(recon: str, scenario: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([recon, "--batch", scenario, "-o", f"{folder}/v.nrrd", "--quiet"], check=True)
        values, header = nrrd.read(f"{folder}/v.nrrd")
    points = header["space origin"] + np.indices(values.shape).reshape(3, -1).T @ header["space directions"]
    triangles = placed_triangles(Path(scenario))
    # The hair's breadth keeps voxels off the planes of the faces.
    near = (np.abs(points) < np.abs(triangles).max() + 10).all(1)
    points, values = points[near] + 1e-3, values.ravel()[near]
    solid = values > np.median(values[encloses(triangles, points)]) / 2
    for name, signs in {"as placed": (1, 1, 1), "-x": (-1, 1, 1), "-y": (1, -1, 1), "-z": (1, 1, -1)}.items():
        inside = encloses(triangles * signs, points)
        print(f"{name:10} Dice {2 * (inside & solid).sum() / (inside.sum() + solid.sum()):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
