"""The scan paths, as the commands take them. tests/app/paths_test.cpp holds each against its phantom."""

import json

import numpy as np
import pytest
import tifffile
from program import DEVICE, info, names_in, recon, refusal, sets
from volumes import read_nrrd, reconstruct, relative_l2

HELIX = {"arc": 1080, "views": 450, "rows": 32}


def simulated(folder, *geometry, phantom="rod", views=150, arc=360, rows=48, seed=1):
    shape = ["--views", views, "--arc", arc, "--columns", 80, "--rows", rows, "--photons", 50000, "--seed", seed]
    recon("simulate", "-o", folder, "--phantom", phantom, *shape, *sets(*(f"geometry.{key}" for key in geometry)))
    return folder


def measured(scan, *settings):
    return json.loads(recon("calibrate", scan, "--json", *sets(*settings)).stdout)["calibration"]


@pytest.fixture(scope="module")
def helix(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("helix") / "scan", "feed_per_turn_mm=9", "axis_column_px=41.3", **HELIX)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    return [simulated(folder / f"part{n}", f"source_height_mm={z}", seed=n) for n, z in enumerate((-7.4, 0, 6.7))]


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("series") / "scan", phantom="balls", views=240, arc=720, rows=16)


def test_a_helix_has_its_axis_and_feed_measured(helix):
    found = measured(helix, "geometry.axis_column_px=", "geometry.feed_per_turn_mm=auto")
    assert found["axis_column_px"]["value"] == pytest.approx(41.3, abs=0.1)
    assert found["feed_per_turn_mm"]["value"] == pytest.approx(9, abs=0.05)


def test_a_feed_with_the_wrong_sign_is_refused_with_the_right_one(helix, tmp_path):
    message = refusal(helix, tmp_path, *sets("geometry.feed_per_turn_mm=-9"))
    assert float(message.split("--set geometry.feed_per_turn_mm=")[1].split()[0].rstrip(".")) == pytest.approx(9, 0.01)


def test_a_forgotten_feed_is_refused_with_the_right_one(helix, tmp_path):
    assert "--set geometry.feed_per_turn_mm=" in refusal(helix, tmp_path, *sets("geometry.feed_per_turn_mm="))


def test_a_helix_has_a_preview_and_a_sweep(helix, tmp_path):
    _, report = reconstruct(helix, tmp_path, "--sweep", "axis_column_px=39.3:43.3:2")
    assert report["sweep"]["sharpest"] == pytest.approx(41.3)
    reconstruct(helix, tmp_path, "--preview", tmp_path / "slices.png")
    assert "slices.png" in names_in(tmp_path)


@pytest.mark.parametrize("phantom", ["bearing", "balls"])
def test_laminography_has_its_axis_measured(phantom, tmp_path):
    scan = simulated(tmp_path / "scan", "axis_lean_deg=-50", "axis_column_px=37.2", phantom=phantom, rows=80)
    geometry = reconstruct(scan, tmp_path, *sets("geometry.axis_column_px="))[1]["scan"]["geometry"]
    assert geometry["axis_column_px"] == pytest.approx(37.2, abs=0.15)


def test_laminography_has_its_lean_measured_and_a_flat_grid(tmp_path):
    scan = simulated(tmp_path / "scan", "axis_lean_deg=50", phantom="bearing", rows=80)
    volume, report = reconstruct(scan, tmp_path, *sets("geometry.axis_lean_deg=auto"))
    assert abs(report["scan"]["geometry"]["axis_lean_deg"]) == pytest.approx(50, abs=2)
    assert len(volume.values) < volume.values.shape[1] / 2


def test_a_crooked_sample_is_stood_up(tmp_path):
    scan = simulated(tmp_path / "scan", phantom="bearing")
    steps = reconstruct(scan, tmp_path, *sets("volume.turn_deg=auto"))[0].steps
    own_axis = [0, -np.sin(np.radians(6)), np.cos(np.radians(6))]
    assert np.degrees(np.arccos(steps[2] @ own_axis / np.linalg.norm(steps[2]))) < 0.7


def test_one_row_is_a_scan(tmp_path):
    scan = simulated(tmp_path / "scan", "beam=parallel", "axis_column_px=41.2", phantom="balls", arc=180, rows=1)
    volume, report = reconstruct(scan, tmp_path, *sets("geometry.axis_column_px="))
    assert len(volume.values) == 1
    assert report["scan"]["geometry"]["axis_column_px"] == pytest.approx(41.2, abs=0.2)


@pytest.mark.parametrize(("phantom", "views", "arc"), [("rod", 150, 180), ("balls", 121, -181.5)])
def test_half_a_turn_of_a_parallel_beam_has_its_axis_measured(phantom, views, arc, tmp_path):
    truth = ("beam=parallel", "axis_column_px=35.7", "axis_tilt_deg=2")
    scan = simulated(tmp_path / "scan", *truth, phantom=phantom, views=views, arc=arc, rows=80)
    _, report = reconstruct(scan, tmp_path, *sets("geometry.axis_column_px=", "geometry.axis_tilt_deg="))
    assert report["scan"]["geometry"]["axis_column_px"] == pytest.approx(35.7, abs=0.15)
    assert report["scan"]["geometry"]["axis_tilt_deg"] == pytest.approx(2, abs=0.3)


def test_half_a_turn_that_is_stated_as_a_whole_one_is_refused(tmp_path):
    scan = simulated(tmp_path / "scan", "beam=parallel", phantom="bearing", arc=180)
    assert "angle_step_deg=1.2" in refusal(scan, tmp_path, *sets("geometry.angle_step_deg=2.4"))


@pytest.mark.parametrize("path", ["beam=parallel", "detector=curved"])
def test_projecting_a_volume_gives_the_images_of_its_path(path, tmp_path):
    scan = simulated(tmp_path / "scan", path, phantom="balls", rows=88)
    reconstruct(scan, tmp_path)
    recon("project", tmp_path / "out.nrrd", scan, "-o", tmp_path / "views.tif", "--device", DEVICE)
    flat, dark, view = (tifffile.imread(scan / f"{name}.tif").astype(float) for name in ("flat", "dark", "view_0001"))
    assert relative_l2(tifffile.imread(tmp_path / "views.tif")[1], np.log((flat - dark) / (view - dark))) < 0.04


def test_a_stack_has_its_heights_refined_in_any_order(stack, tmp_path):
    exact, _ = reconstruct(stack[0], tmp_path, *stack[1:], "--join", *sets("stack.refinement=ignored"))
    grid = [
        f"volume.size={list(exact.values.shape[::-1])}",
        f"volume.center_mm={exact.positions().mean((0, 1, 2)).tolist()}",
    ]

    def distance(*settings):
        rough = sets("stack.heights_mm=[7,-7,0]", *grid, *settings)
        return relative_l2(reconstruct(stack[2], tmp_path, *stack[:2], "--join", *rough)[0].values, exact.values)

    assert distance() < 0.25 * distance("stack.refinement=ignored")


def test_a_height_that_is_far_off_is_found_and_another_sample_is_noticed(stack, tmp_path):
    _, report = reconstruct(stack[1], tmp_path, stack[2], "--join", *sets("stack.heights_mm=[0,3.7]"))
    assert float(report["inspection"][-1]["after"].split()[0]) == pytest.approx(6.7, abs=0.05)
    other = simulated(tmp_path / "other", "source_height_mm=4", phantom="bearing")
    assert "disagree" in " ".join(reconstruct(stack[1], tmp_path, other, "--join")[1]["warnings"])


def test_a_stack_that_is_upside_down_or_has_no_heights_is_refused(stack, tmp_path):
    for heights, words in (("[7,0,-7]", "opposite order"), ("[0,0,0]", "same height"), ("[0,1]", "3 scans")):
        assert words in refusal(stack[0], tmp_path, *stack[1:], "--join", *sets(f"stack.heights_mm={heights}"))


def test_each_frame_of_a_series_is_what_it_is_alone(series, tmp_path):
    frames = sets("frames.views=120", "frames.step=60", "corrections.rings=true")
    assert info(series, *frames)["frame_count"] == 3
    recon("--batch", series, "-o", tmp_path / "t_%02d.nrrd", "--report", tmp_path / "all.json", *frames)
    assert names_in(tmp_path) == ["all.json", "t_00.nrrd", "t_01.nrrd", "t_02.nrrd"]
    hashes = [frame["hash"] for frame in json.loads((tmp_path / "all.json").read_text())["frames"]]
    assert len(set(hashes)) == 3
    assert reconstruct(series, tmp_path, *frames, *sets("frames.index=1"))[1]["hash"] == hashes[1]


def test_a_series_has_one_grey_scale_and_needs_a_numbered_name(series, tmp_path):
    frames = sets("frames.views=120", "output.type=uint16")
    assert "%" in refusal(series, tmp_path, *frames)
    recon("--batch", series, "-o", tmp_path / "t%d.nrrd", *frames)
    windows = [(tmp_path / f"t{n}.nrrd").read_bytes().split(b"recon_window")[1].splitlines()[0] for n in (0, 1)]
    assert windows[0] == windows[1]


@pytest.mark.parametrize("name", ["t_%03d.tif", "t_%03d.nrrd", "t%d/s_%03d.tif"])
def test_a_chosen_frame_takes_its_place_in_the_series(name, series, tmp_path):
    def voxels():
        files = sorted(path for path in tmp_path.rglob("*") if path.is_file())
        return {path: (tifffile.imread(path) if ".tif" in name else read_nrrd(path).values).tobytes() for path in files}

    command = ["--batch", series, "-o", tmp_path / name, *sets("frames.views=120", "output.type=uint16")]
    recon(*command)
    whole = voxels()
    max(whole).unlink()
    recon(*command, *sets("frames.index=1"), "--force")
    assert voxels() == whole
