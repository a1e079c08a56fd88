"""Corrections are asked for by name, and reported. tests/recon shows that each removes its flaw."""

import json

import nrrd
import numpy as np
import pytest
import tifffile
from off_centre import SCAN, save
from program import DEVICE, recon, refusal, sets
from volumes import reconstruct, relative_l2

ON = ["--device", DEVICE]


def test_later_flats_and_bad_pixels_are_found_among_the_projections(tmp_path):
    levels = np.arange(1000, 1000 - SCAN.views, -1, dtype="f4")
    scan = save(tmp_path, images=np.exp(-SCAN.line_integrals()) * levels[:, None, None])
    bad = np.zeros((SCAN.rows, SCAN.columns), "f4")
    bad.flat[100] = 1
    for name, image in {"vflat0": 0 * bad + levels[0], "vflat1": 0 * bad + levels[-1], "vbad": bad}.items():
        tifffile.imwrite(scan / f"{name}.tif", image)
    keys = ["values=intensity", "flat=vflat*", "flat_after=vflat1.tif", "bad_pixels=vbad.tif", "view_stride=2"]
    settings = sets(*(f"projections.{key}" for key in keys), "corrections.drift=true")
    found = reconstruct(scan, tmp_path, *settings, *ON)[1]["corrections"]
    assert found["bad_pixels"]["with_dead_pixels"] == 1
    assert found["drift"]["least_air_level"] == found["drift"]["most_air_level"] == 1


def test_all_that_is_measured_is_reported_and_gives_the_same_bits_as_numbers(tmp_path):
    scan = save(tmp_path)
    given = [
        f"corrections.{key}" for key in ("rings=true", "drift=true", "outliers=true", "scatter=true", "paganin=3e5")
    ]
    measured = ["geometry.axis_column_px=auto", "geometry.axis_tilt_deg=auto", "corrections.beam_hardening=auto"]
    measured += ["corrections.water_region_mm=[-6,0,-3,1.5]", "corrections.air_region_mm=[0,12.5,0,1]"]
    report = reconstruct(scan, tmp_path, *sets(*given, *measured), "--repeat", 2, *ON)[1]
    geometry, corrections = report["scan"]["geometry"], report["scan"]["corrections"]
    assert report["repeat"]["identical"] is True
    assert geometry["axis_column_px"] == pytest.approx(34.3, abs=0.05)
    assert report["calibration"]["axis_tilt_deg"]["value"] == geometry["axis_tilt_deg"]
    names = {"rings", "drift", "outliers", "scatter", "paganin", "beam_hardening", "hounsfield"}
    assert names <= report["corrections"].keys()
    assert nrrd.read_header(str(tmp_path / "out.nrrd"))["sample units"] == "HU"
    # The program's own reader knows the unit too, so it will not take the volume for attenuation.
    assert "Hounsfield" in recon("project", tmp_path / "out.nrrd", scan, "-o", tmp_path / "p.nrrd", status=2).stderr

    numbers = [f"geometry.{key}={geometry[key]}" for key in ("axis_column_px", "axis_tilt_deg")]
    numbers += [
        f"corrections.{key}={json.dumps(corrections[key])}" for key in ("beam_hardening", "water_per_mm", "air_per_mm")
    ]
    assert reconstruct(scan, tmp_path, *sets(*given, *numbers), "--threads", 1, *ON)[1]["hash"] == report["hash"]


def test_shifts_of_single_views_are_undone(tmp_path):
    scan = save(tmp_path)
    plain = sets("geometry.axis_column_px=34.3", "geometry.axis_tilt_deg=1.5")
    plain += [*sets("volume.size=[44,44,24]", "volume.center_mm=[0,0,0]"), *ON]
    with_file = [*plain, *sets("geometry.shifts_file=../shifts.csv")]
    truth, steady = reconstruct(scan, tmp_path, *plain)
    (tmp_path / "shifts.csv").write_text("0 0\n" * SCAN.views)
    assert reconstruct(scan, tmp_path, *with_file)[1]["hash"] == steady["hash"]

    shifts = [(view * 7 % 5 - 2, view * 5 % 3 - 1) for view in range(SCAN.views)]
    save(tmp_path, images=SCAN.line_integrals(SCAN.vectors(shifts)))
    table = "".join(f"{view};{rows};{columns}\n" for view, (columns, rows) in enumerate(shifts))
    (tmp_path / "shifts.csv").write_text("view;dy;dx\n" + table)
    volume, report = reconstruct(scan, tmp_path, *with_file)
    assert "shifts" in report["corrections"] and relative_l2(volume.values, truth.values) < 0.02
    volume, report = reconstruct(scan, tmp_path, *plain)
    assert report["corrections"] == {} and relative_l2(volume.values, truth.values) > 0.1


def test_corrections_that_make_no_sense_are_refused_by_name(tmp_path):
    scan = save(tmp_path)
    for setting, cause in [
        ("corrections.rings=yes", "true, false or a number"),
        ("corrections.scatter=2", "below 1"),
        ("corrections.beam_hardening=[0.2]", "constant term"),
        ("corrections.beam_hardening=[0,true]", "a number"),
        ("corrections.dense_hardening=[1,2]", "7 numbers"),
        ("corrections.scatter_halo=[2,10,0]", "share from 0 to 1"),
        ("corrections.denoise=11", "at most 10"),
        ("corrections.air_per_mm=0", "also need water"),
        ("corrections.water_region_mm=[0,0,0,0]", "radius"),
        ("corrections.water_region_mm=[50,0,0,1]", "outside the field of view"),
        ("corrections.water_region_mm=[0,13,0,0.5]", "cannot be"),
        ("projections.flat_after=v1.tif", "projections.flat"),
    ]:
        assert cause in refusal(scan, tmp_path, *sets("geometry.axis_column_px=34.3", setting), *ON)
