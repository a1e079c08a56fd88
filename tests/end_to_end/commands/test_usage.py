"""These are the commands that a new user tries first."""

import re
from pathlib import Path

import pytest
from program import PROGRAM, info, recon, run, sets

DEMO = Path(__file__).parents[3] / "data/demo"


def test_it_explains_itself():
    usage = recon("--help").stdout
    assert "Examples" in usage and "--repeat" in usage and "simulate" in usage
    assert re.fullmatch(r"recon [0-9.]+\n", recon("--version").stdout)
    assert recon("devices").stdout.startswith("cpu ")
    assert "--batch" in recon("scan.toml", "-o", "out.nrrd", status=2).stderr
    recon("--batch", status=2)


def test_it_links_neither_qt_nor_vtk_nor_the_driver():
    libraries = run("ldd", PROGRAM).stdout
    assert "libtiff" in libraries
    assert not re.search(r"libQt|libvtk|libcuda\.|not found", libraries)


def test_info_shows_the_defaults_and_the_plan_or_why_there_is_none(small_scan):
    text = recon("info", small_scan).stdout
    assert "36 views of 40 x 32 pixels" in text and "Memory" in text
    found = info(small_scan, "--device", "cpu")
    assert found["volume"]["voxel_mm"][2] == pytest.approx(0.25, abs=1e-12)
    assert found["plan"]["host_bytes"] > 39 * 39 * 32 * 4
    assert "radians" in info(small_scan, *sets("geometry.angle_step_deg=0.17"))["warnings"][0]


def test_simulate_makes_the_demo(tmp_path):
    made = tmp_path / "demo"
    recon("simulate", "-o", made, "--compress")
    assert (made / "scan.toml").read_bytes() == (DEMO / "scan.toml").read_bytes()
    recon("diff", made / "view_0123.tif", DEMO / "view_0123.tif", "--tolerance", 1)
    assert "not an empty folder" in recon("simulate", "-o", made, status=2).stderr
    assert sum(file.stat().st_size for file in DEMO.iterdir()) <= 3_000_000
