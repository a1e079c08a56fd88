"""Folders and outputs work under the names that people give them."""

import json
import os
import shutil
import string

import pytest
from program import recon, sets

SMALL = sets("projections.view_stride=12", "volume.size=[40,2,3]")
BARE = ["source_to_axis_mm=100", "source_to_detector_mm=300", "pixel_mm=0.5", "angle_step_deg=6"]
GEOMETRY = sets(*(f"geometry.{key}" for key in BARE))
LATIN = os.fsdecode("Stück é".encode("latin-1"))
NAMES = {"backslash": "a\\b", "240": "x" * 240, "255": "ü" * 127 + "x", "latin": LATIN, "signs": "=1+1 [a]*?%d"}


def hash_of(scan, folder, *arguments):
    report = folder / "check.json"
    recon("--batch", scan, "-o", folder / "check.nrrd", "--report", report, "--force", *SMALL, *arguments)
    return json.loads(report.read_text())["hash"]


@pytest.mark.parametrize("extension", [".mhd", ".nhdr"])
def test_a_header_finds_its_voxels_whatever_it_is_called(scan, tmp_path, extension):
    recon("--batch", scan, "-o", tmp_path / "plain.nrrd", *SMALL)
    # An earlier release named the voxels' file just like the header.
    recon("--batch", scan, "-o", tmp_path / f"old{extension}", *SMALL)
    header = (tmp_path / f"old{extension}").read_text().replace("old.raw", "=old.raw")
    (tmp_path / f"old{extension}").write_text(header)
    (tmp_path / "old.raw").rename(tmp_path / "=old.raw")
    recon("diff", tmp_path / "plain.nrrd", tmp_path / f"old{extension}")
    signs = string.punctuation.replace("/", "")
    for stem in [*(f"{sign}1+1" for sign in "=:~-#\"'\\% "), "a:b", f"a{signs}b", "LIST", "LOCAL", LATIN, "x" * 245]:
        recon("--batch", scan, "-o", tmp_path / (stem + extension), *SMALL, "--force")
        recon("diff", tmp_path / "plain.nrrd", tmp_path / (stem + extension))


@pytest.mark.parametrize("kind", ["nrrd", "mhd", "tif-series", "dcm"])
@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
def test_a_study_of_a_folder(scan, tmp_path, name, kind):
    shutil.copytree(scan, tmp_path / name)
    out = tmp_path / "out" / name
    out.mkdir(parents=True)
    study = ["--batch", tmp_path / name, "-o", out, *SMALL, "--set", f"output.format={kind}", "--skip-done"]
    recon(*study)
    assert "up to date" in recon(*study).stdout


@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
def test_a_saved_scan_file_finds_its_images_again(scan, tmp_path, name):
    folder = tmp_path / name
    folder.mkdir()
    for image in scan.glob("view_*"):
        shutil.copy(image, folder / (name[:100] + image.name))
    wanted = hash_of(folder, tmp_path, *GEOMETRY)
    for saved in tmp_path / "outside.toml", folder / "inside.toml":
        recon("info", folder, *GEOMETRY, "-o", saved)
        assert hash_of(saved, tmp_path) == wanted


@pytest.mark.parametrize("name", ["x" * 260 + ".nrrd", "x" * 250 + ".dcm", "x" * 260 + "/v_%d.tif"], ids=range(3))
def test_a_name_too_long_for_the_disk(scan, tmp_path, name):
    assert "too long" in recon("--batch", scan, "-o", tmp_path / name, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_scan_file_in_the_working_folder_whose_images_are_absent(scan, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(scan / "scan.toml", "s.toml")
    assert "no file matches" in recon("--batch", "s.toml", "-o", "v.nrrd", status=2).stderr


@pytest.fixture
def bare(scan, tmp_path):
    return shutil.copytree(scan, tmp_path / "bare", ignore=shutil.ignore_patterns("*.toml", "*.json"))


@pytest.mark.parametrize("name", ["out/tooth_%04d.tif", "view_%05d.tif", "flat_%d.tif", "v.tif", "v.dcm", "v.nii"])
def test_its_own_slices_are_no_projections(bare, tmp_path, name):
    before = hash_of(bare, tmp_path, *GEOMETRY)
    recon("--batch", bare, *GEOMETRY, "--set", "volume.size=[48,40,130]", "-o", bare / name)
    assert hash_of(bare, tmp_path, *GEOMETRY) == before
    assert hash_of(bare, tmp_path, *GEOMETRY, "--set", "projections.files=*.tif") == before


@pytest.mark.parametrize("kind", ["nrrd", "nhdr", "mha", "nii"])
def test_its_own_volumes_and_previews_escape_a_wide_pattern(bare, tmp_path, kind):
    wide = [*GEOMETRY, "--set", "projections.files=[bv]*[!nw]"]
    before = hash_of(bare, tmp_path, *wide)
    recon("--batch", bare, *wide, "--set", f"output.format={kind}", "-o", bare)
    assert (bare / "bare.png").exists() and hash_of(bare, tmp_path, *wide) == before


def test_computed_projections_give_way_to_measured_ones(bare, scan, tmp_path):
    before = hash_of(bare, tmp_path, *GEOMETRY)
    recon("project", tmp_path / "check.nrrd", scan, "-o", bare / "again/p_%04d.tif")
    assert hash_of(bare, tmp_path, *GEOMETRY) == before
    assert hash_of(bare / "again", tmp_path, *GEOMETRY, "--set", "projections.values=line_integral") != before


def test_slices_alone_are_refused(bare, tmp_path):
    recon("--batch", bare, *GEOMETRY, "-o", bare / "out/s_%04d.tif")
    for arguments in [bare / "out"], [bare, "--set", "projections.files=out/s_*.tif"]:
        assert "volume that recon wrote" in recon("calibrate", *arguments, *GEOMETRY, status=2).stderr
