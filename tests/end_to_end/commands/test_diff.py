import json

import numpy as np
import pytest
from program import recon
from volumes import read_nrrd

LPS = "space: LPS\nspace origin: (1,2,3)\nspace directions: (1,0,0) (0,1,0) (0,0,1)"


def ones(kind="<f4"):
    return np.ones(12, kind)


def save(path, voxels, sizes="2 2 3", space=LPS):
    kind = "float" if voxels.itemsize == 4 else "double"
    header = f"NRRD0004\ntype: {kind}\ndimension: 3\nsizes: {sizes}\nendian: little\nencoding: raw\n{space}\n\n"
    path.write_bytes(header.encode() + voxels.tobytes())
    return path


@pytest.fixture
def a(tmp_path):
    return save(tmp_path / "a.nrrd", ones())


@pytest.fixture
def b(tmp_path):
    return tmp_path / "b.nrrd"


def test_it_shows_the_figures_the_profile_and_the_difference(a, b, tmp_path):
    recon("diff", a, a)
    voxels = ones()
    voxels[9] = 1.5
    text = recon("diff", a, save(b, voxels), "-o", tmp_path / "d.nrrd", status=1).stdout
    assert "1 of 12 differ" in text and "0.5 at [1, 0, 2]" in text and "###" in text
    assert read_nrrd(tmp_path / "d.nrrd").values.ravel().tolist() == [0, 0, 0, 0, 0, 0, 0, 0, 0, -0.5, 0, 0]

    within = json.loads(recon("diff", a, b, "--tolerance", 0.5, "--json").stdout)
    assert within["identical"] is False
    assert within["slices"]["max_abs"] == [0, 0, 0.5]
    recon("diff", a, b, "--tolerance", 0.4, status=1)


def test_it_sees_what_a_float_could_not_hold(a, b):
    precise = ones("<f8")
    recon("diff", a, save(b, precise))
    precise[0] += 1e-12
    recon("diff", a, save(b, precise), status=1)


def test_another_grid_always_differs(a, b):
    reshaped = recon("diff", a, save(b, ones(), "2 3 2"), "--tolerance", 9, "--json", status=1)
    assert json.loads(reshaped.stdout)["max_abs"] is None

    ras = "space: RAS\nspace origin: {}\nspace directions: (-1,0,0) (0,-1,0) (0,0,1)"
    recon("diff", a, save(b, ones(), space=ras.format("(-1,-2,3)")))
    moved = recon("diff", a, save(b, ones(), space=ras.format("(-1,-2,4)")), status=1)
    assert "origins are 1 mm apart" in moved.stdout


def test_it_refuses_bad_files(a, tmp_path):
    recon("diff", a, tmp_path / "absent.nrrd", status=2)
    assert "short.nrrd is cut off" in recon("diff", a, save(tmp_path / "short.nrrd", ones(), "2 2 4"), status=2).stderr
    assert "one of the inputs" in recon("diff", a, a, "-o", a, "--force", status=2).stderr


@pytest.mark.parametrize("name", ["views.nrrd", "views.tif", "views.zarr"])
def test_projections_and_differences_say_what_they_were_made_from(name, small_scan, tmp_path):
    a, b = save(tmp_path / "a.nrrd", ones()), save(tmp_path / "b.nrrd", ones())
    recon("diff", a, b, "-o", tmp_path / "difference.nrrd")
    assert "a.nrrd minus b.nrrd" in recon("info", tmp_path / "difference.nrrd").stdout
    recon("project", a, small_scan, "-o", tmp_path / name, "--set", "geometry.first_angle_deg=7")
    shown = json.loads(recon("info", tmp_path / name, "--json").stdout)
    assert (shown["made_from"], shown["source"]) == (["a.nrrd"], str(small_scan / "scan.toml"))
    assert shown["scan"]["geometry"]["first_angle_deg"] == 7
    recon("--batch", tmp_path / name, "-o", tmp_path / "out.nrrd", status=2)
