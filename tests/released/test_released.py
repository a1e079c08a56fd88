"""Each folder holds what a release wrote in that format version. Never change one: add the next."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from program import info, recon

pytestmark = pytest.mark.parametrize("saved", sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda path: path.name)


def leaves(value, path=""):
    if not isinstance(value, dict):
        return {path: value}
    return {name: leaf for key, item in value.items() for name, leaf in leaves(item, f"{path}/{key}").items()}


def test_the_scan_file_opens_whole(saved):
    written = leaves(tomllib.loads((saved / "scan.toml").read_text()))
    assert written.pop("/format_version") == int(saved.name)
    assert written.items() <= leaves(info(saved)).items()


def test_it_gives_the_same_volume_and_a_report_with_every_key(saved, tmp_path):
    recon("--batch", saved, "-o", tmp_path / "volume.nrrd", "--report", tmp_path / "report.json", "--repeat", 2)
    old, new = (leaves(json.loads((folder / "report.json").read_text())) for folder in (saved, tmp_path))
    assert {(key, type(value)) for key, value in old.items()} <= {(key, type(value)) for key, value in new.items()}
    recon("diff", saved / "volume.nrrd", tmp_path / "volume.nrrd", "--tolerance", 1e-4 * old["/statistics/max"])


def test_the_report_is_still_read(saved, tmp_path):
    own = shutil.copytree(saved, tmp_path / "own")
    options = ["-o", own / "volume.nrrd", "--report", own / "report.json", "--skip-done"]
    folder = json.loads((saved / "report.json").read_text())["record"]["folder"]
    assert f'is from another scan, in "{folder}"' in recon("--batch", saved, *options, status=2).stderr
