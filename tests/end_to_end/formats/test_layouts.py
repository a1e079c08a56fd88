"""A scan gives the same volume whether it is saved as views, as several frames of each, or as sinograms."""

import json

import numpy as np
import pytest
import tifffile
from phantom import Scan
from program import recon, refusal, sets

SCAN = Scan(views=60, step=6)
GEOMETRY = sets(
    f"geometry.source_to_axis_mm={SCAN.sod}",
    f"geometry.source_to_detector_mm={SCAN.sdd}",
    f"geometry.axis_column_px={SCAN.axis_column}",
    f"geometry.pixel_at_axis_mm={SCAN.voxel}",
    "geometry.arc_deg=360",
    "volume.size=[24,24,40]",
)
COUNTS = SCAN.counts(SCAN.vectors(), SCAN.uneven_flat())
SINOGRAMS = COUNTS.transpose(1, 0, 2)


def save(folder, images):
    folder.mkdir()
    for name, image in (images | {"flat": SCAN.uneven_flat().astype("u2")}).items():
        tifffile.imwrite(folder / f"{name}.tif", image)
    return folder


def hash_of(folder, *arguments):
    report = folder.parent / "report.json"
    recon("--batch", folder, "-o", folder.parent / "out.nrrd", "--report", report, "--force", *GEOMETRY, *arguments)
    return json.loads(report.read_text())["hash"]


@pytest.fixture(scope="module")
def plain_hash(tmp_path_factory):
    return hash_of(save(tmp_path_factory.mktemp("plain") / "scan", {"views": COUNTS}))


def test_frames_are_averaged(plain_hash, tmp_path):
    frames = {f"view_{n}_{k}": image - 100 + 100 * k for n, image in enumerate(COUNTS) for k in range(3)}
    assert hash_of(save(tmp_path / "scan", frames)) == plain_hash


@pytest.mark.parametrize(
    "images", [{f"sino_{n}": rows for n, rows in enumerate(SINOGRAMS)}, {"sino": SINOGRAMS}], ids=["files", "pages"]
)
def test_sinograms(images, plain_hash, tmp_path):
    folder = save(tmp_path / "scan", images)
    assert "projections.layout" in refusal(folder, tmp_path, *GEOMETRY)
    listed = sets(f"geometry.angles_deg={np.arange(0, 360, 6).tolist()}")
    assert "projections.layout" in refusal(folder, tmp_path, *GEOMETRY, *listed)
    assert hash_of(folder, *sets("projections.layout=sinograms"), "--memory-limit", "8MiB") == plain_hash
