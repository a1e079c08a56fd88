"""Each folder holds what a release wrote in that format version. Never change one: add the next."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from program import info, recon, sets
from volumes import read_nrrd, reconstruct

pytestmark = pytest.mark.parametrize("saved", sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda path: path.name)


def leaves(value, path=""):
    if not isinstance(value, dict):
        return {path: value}
    return {name: leaf for key, item in value.items() for name, leaf in leaves(item, f"{path}/{key}").items()}


def test_the_scan_file_opens_whole(saved):
    written = leaves(tomllib.loads((saved / "scan.toml").read_text()))
    assert written.pop("/format_version") == int(saved.name)
    assert written.items() <= leaves(info(saved)).items()


def test_it_gives_the_same_grid_and_a_report_with_every_key(saved, tmp_path):
    recon("--batch", saved, "-o", tmp_path / "volume.nrrd", "--report", tmp_path / "report.json", "--repeat", 2)
    old, new = (leaves(json.loads((folder / "report.json").read_text())) for folder in (saved, tmp_path))
    assert {(key, type(value)) for key, value in old.items()} <= {(key, type(value)) for key, value in new.items()}
    recon("diff", saved / "volume.nrrd", tmp_path / "volume.nrrd", "--tolerance", old["/statistics/max"])


def test_it_gives_the_same_values(saved, tmp_path):
    """Version 1 sampled voxels of four pixels at their centres, where every fourth of the pixels' size lies."""
    old = read_nrrd(saved / "volume.nrrd")
    step = 4 if saved.name == "1" else 1
    size = [step * (count - 1) + 1 for count in old.values.shape[::-1]]
    grid = sets(f"volume.size={size}", f"volume.voxel_mm={(old.steps.diagonal() / step).tolist()}")
    new, _ = reconstruct(saved, tmp_path, *grid, *sets("output.type=float32"))
    assert new.values[::step, ::step, ::step] == pytest.approx(old.values, abs=1e-4 * old.values.max())


def test_the_report_is_still_read(saved, tmp_path):
    own = shutil.copytree(saved, tmp_path / "own")
    options = ["-o", own / "volume.nrrd", "--report", own / "report.json", "--skip-done"]
    folder = json.loads((saved / "report.json").read_text())["record"]["folder"]
    assert f'is from another scan, in "{folder}"' in recon("--batch", saved, *options, status=2).stderr
