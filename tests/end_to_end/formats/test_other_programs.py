"""The programs that users have must read the exports. Debian's packages are imagej and dicom3tools."""

import itertools
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from program import recon, run, sets
from volumes import read_nrrd

GRID = ["--set", "volume.size=[20,16,5]", "--set", "volume.voxel_mm=[0.3,0.25,0.2]"]
IMAGEJ = Path("/usr/share/java/ij.jar")


def needs(present, what):
    return pytest.mark.skipif(not present and "CI" not in os.environ, reason=f"{what} is not installed")


@needs(IMAGEJ.exists() and shutil.which("javac"), "ImageJ, or Java's compiler,")
def test_imagej_reads_the_values_and_the_voxel_of_every_tiff(scan, tmp_path):
    recon("--batch", scan, "-o", tmp_path / "plain.nrrd", *GRID)
    plain = read_nrrd(tmp_path / "plain.nrrd").values
    wanted = {}
    for kind, compress in itertools.product(["float32", "uint16", "uint8"], ["false", "true"]):
        output = ["--set", f"output.type={kind}", "--set", f"output.compress={compress}"]
        stem = tmp_path / f"{kind}-{compress}"
        step = {"float32": 0, "uint16": 1 / 65535, "uint8": 1 / 255}[kind] * np.ptp(plain)
        for name in f"{stem}.tif", f"{stem}_%d.tif":
            recon("--batch", scan, "-o", name, *GRID, *output)
        wanted |= {f"{stem}.tif": (plain, step), f"{stem}_2.tif": (plain[2], step)}
    # The run is too short for Java's optimising compiler to pay.
    java = ["java", "-XX:TieredStopAtLevel=1", "-Djava.awt.headless=true", "-cp", IMAGEJ]
    done = run(*java, Path(__file__).with_name("ImageJReader.java"), *wanted)
    assert done.returncode == 0, done.stderr
    for line, (name, (values, step)) in zip(done.stdout.splitlines(), wanted.items(), strict=True):
        unit, *numbers = line.split()
        voxel, found = np.split(np.array(numbers, float), [3])
        assert unit in ("um", "micron") and voxel[: values.ndim] == pytest.approx([300, 250, 200][: values.ndim]), name
        assert np.abs(found - values.ravel()).max() <= 0.51 * step + 1e-7, name


@needs(shutil.which("dciodvfy"), "dciodvfy")
@pytest.mark.parametrize("settings", [[], ["corrections.water_per_mm=0.02"], ["output.window=[0, 0.1]"]], ids=str)
def test_a_dicom_series_is_valid(scan, tmp_path, settings):
    recon("--batch", scan, "-o", tmp_path / "v.dcm", *GRID, *sets(*settings))
    slices = sorted(tmp_path.iterdir())
    for command in ["dciodvfy", slices[0]], ["dcentvfy", *slices]:
        done = run(*command)
        assert done.returncode == 0 and "Error" not in done.stderr and "Study Date" not in done.stderr, done.stderr
