import codecs
import csv
import json
import os

import nrrd
import pytest
import tiff_scanners
from phantom import Scan, assert_holds_phantom
from program import recon, sets
from volumes import read_nrrd

QUICK = sets("projections.bin=2", "volume.size=[30,2,4]", "geometry.axis_column_px=37.75", "geometry.direction=given")


@pytest.fixture
def day(tmp_path, monkeypatch):
    """The folder holds two good scans, and a bad one between them."""
    monkeypatch.chdir(tmp_path)
    for name, save in {"a": tiff_scanners.nikon, "b": tiff_scanners.nikon, "c": tiff_scanners.waygate}.items():
        (tmp_path / name).mkdir()
        save(tmp_path / name)
    (tmp_path / "b/part_0007.tif").write_bytes(b"II*\0")
    return tmp_path


def study(day, *arguments, quick=True, status=0):
    """A quick study has few pixels and voxels, and takes the axis as given."""
    recon("--batch", *(QUICK if quick else []), *arguments, "-o", "out", status=status)
    with open(day / "out/summary.csv", newline="", encoding="utf-8-sig") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def states(rows):
    return [row["status"] for row in rows.values()]


def test_it_carries_on_past_a_bad_scan(day):
    rows = study(day, "a", "b", "absent", "c", quick=False, status=2)
    assert states(rows) == ["done", "failed", "failed", "done"]
    assert "part_0007.tif" in rows["b"]["message"]
    assert not list(day.glob("out/b.*"))
    for name in "ac":
        assert_holds_phantom(read_nrrd(day / f"out/{name}.nrrd"), Scan())
        assert json.loads((day / f"out/{name}.json").read_text())["hash"] == rows[name]["hash"]
        assert (day / f"out/{name}.png").read_bytes().startswith(b"\x89PNG")


def test_a_clash_of_names_is_refused_before_any_work(day):
    (day / "other").mkdir()
    (day / "c").rename(day / "other/A")
    assert "both be written" in recon("--batch", "a", "other/A", "-o", "out", status=2).stderr
    assert not (day / "out").exists()


def test_skip_done_makes_only_what_is_lacking(day):
    study(day, "a", "c")
    assert "--skip-done" in recon("--batch", "a", "c", "-o", "out", status=2).stderr
    again = ("a", "c", "--skip-done")
    assert states(study(day, *again)) == ["skipped", "skipped"]
    (day / "out/c.nrrd").unlink()
    assert states(study(day, *again)) == ["skipped", "done"]
    (day / "out/a.png").unlink()
    assert states(study(day, *again)) == ["done", "skipped"]


@pytest.mark.parametrize("cause", ["other images", "other settings"])
def test_skip_done_replaces_a_volume_only_with_force(day, cause):
    first = study(day, "a", "c")["a"]["hash"]
    before = {path: path.read_bytes() for path in day.glob("out/a.*")}
    again = ["a", "--skip-done"]
    if cause == "other images":
        (day / "a/part_0003.tif").write_bytes((day / "a/part_0009.tif").read_bytes())
    else:
        again += ["--set", "reconstruction.filter=hann"]
    assert cause in study(day, *again, status=2)["a"]["message"]
    assert {path: path.read_bytes() for path in before} == before
    assert first in (day / "out/summary.csv").read_text()
    assert study(day, *again, "--force")["a"]["hash"] != first
    assert first not in (day / "out/summary.csv").read_text()


def test_excel_shows_each_name_as_it_is(day):
    changed = ["=1+1", "-3", "@home", "007", "2024-03-01", "1e5", "12.50", "3-4", "MAR1", "TRUE", "123456789012345"]
    plain = ["17", "marble", "Zähne 牙", 'a,b;"c"']
    latin = os.fsdecode("Stück".encode("latin-1"))
    for name in [*changed, *plain, latin]:
        (day / name).symlink_to("a")
    scans = [f"./{name}" for name in [*changed, *plain, latin]]
    rows = study(day, *scans, "--quiet")
    assert list(rows) == [*(f"'{name}" for name in changed), *plain, "Stück"]
    assert (day / "out/summary.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert list(study(day, scans[3], "c", "--skip-done"))[-2:] == ["'007", "c"]
    assert (day / "out/summary.csv").read_text().count("'007") == 1


def test_skip_done_spares_the_volume_of_another_scan_of_that_name(day):
    before = study(day, "a", "c")["a"]["hash"]
    (day / "later").mkdir()
    (day / "c").rename(day / "later/a")
    for name in ("nrrd", "tif"):
        rows = study(day, "later/a", "--skip-done", "--set", f"output.format={name}", status=2)
        assert "from another scan" in rows["a"]["message"]
    assert json.loads((day / "out/a.json").read_text())["hash"] == before
    assert nrrd.read_header(str(day / "out/a.nrrd"))["recon_hash"] == before


def test_the_summary_keeps_the_volumes_of_earlier_studies(day):
    study(day, "a", "b", status=2)
    assert list(study(day, "c")) == ["a", "c"]
    assert states(study(day, "a", "--skip-done")) == ["done", "skipped"]


def test_settings_give_one_grey_scale_and_yield_to_set(day):
    (day / "study.toml").write_text(
        '[reconstruction]\nfilter = "hann"\n[output]\ntype = "uint16"\nwindow = [-0.05, 0.3]\nformat = "nhdr"\n'
    )
    study(day, "a", "c", "--set", "reconstruction.filter=cosine", "--settings", "study.toml")
    for name in "ac":
        header = nrrd.read_header(str(day / f"out/{name}.nhdr"))
        assert json.loads(header["recon_window"]) == [-0.05, 0.3]
        assert json.loads(header["recon_settings"])["reconstruction"]["filter"] == "cosine"


def test_a_mistake_in_the_settings_is_refused_before_any_work(day):
    (day / "study.toml").write_text("[output]\ntipe = 1\n")
    assert "tipe" in recon("--batch", "a", "c", "-o", "out", "--settings", "study.toml", status=2).stderr
    assert not (day / "out").exists()


def test_a_series_gets_a_folder(day):
    study(day, "a", "c", "--set", "output.format=tif-series")
    slices = json.loads((day / "out/a.json").read_text())["scan"]["volume"]["size"][2]
    assert len(list(day.glob("out/a/a_????.tif"))) == slices
