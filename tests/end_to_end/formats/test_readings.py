"""Some files can be read in more than one way. Each way is simulated, and the projections must show which it is."""

import json

import binary_scanners as binary
import numpy as np
import pytest
import tiff_scanners as tiff
import tifffile
from phantom import WHITE, Scan, assert_holds_phantom
from program import info, recon, refusal
from volumes import reconstruct

SCAN = Scan(views=60, step=6)
FALLING = np.tile(np.arange(65535, -1, -257, dtype="u2"), (3, 1))


def save_bare(folder, images, flat=None, dark=None, **tags):
    """Saves a scan file with a stack of each kind."""
    folder.mkdir()
    stacks = {"files": images, "flat": flat, "dark": dark}
    keys = ""
    for key, stack in stacks.items():
        if stack is not None:
            tifffile.imwrite(folder / f"{key}.tif", stack, **({"photometric": "minisblack"} | tags))
            keys += f'{key} = "{key}.tif"\n'
    geometry = {"source_to_axis_mm": SCAN.sod, "source_to_detector_mm": SCAN.sdd, "pixel_mm": SCAN.pitch}
    geometry |= {"angle_step_deg": SCAN.step, "axis_column_px": SCAN.axis_column}
    tiff.save_ini(folder / "scan.toml", {"geometry": geometry})
    with open(folder / "scan.toml", "a") as file:
        file.write("[projections]\n" + keys)
    return folder


def reading_of(key, report):
    return next(finding["after"] for finding in report["inspection"] if finding.get("measured") == key)


def noisy(counts):
    return np.random.default_rng(1).poisson(counts / 10).astype("u2") * 10


def plain_scan():
    return [SCAN.counts()]


def with_flat_and_dark():
    flat = SCAN.uneven_flat()
    return [SCAN.counts(white=flat, dark=500), (flat + 500).astype("u2"), np.full(flat.shape, 500, "u2")]


def with_flat():
    return [noisy(SCAN.counts(white=SCAN.uneven_flat() / 2)), (SCAN.uneven_flat() / 2).astype("u2")]


def with_dark_border():
    counts = SCAN.counts()
    counts[:, :, :8] = counts[:, :, -8:] = counts[:, :3] = 400
    return [noisy(counts)]


def without_air():
    return [noisy(SCAN.counts() * np.exp(-np.hypot(1, np.linspace(-0.3, 0.3, SCAN.columns))))]


def pores_in_a_rod():
    rod = 2 * np.sqrt(np.maximum(1 - np.linspace(-1.2, 1.2, SCAN.columns) ** 2, 0))
    return [noisy(WHITE * np.exp(np.minimum(SCAN.line_integrals() - rod, 0)))]


@pytest.mark.parametrize(
    "make", [plain_scan, with_flat_and_dark, with_flat, with_dark_border, without_air, pores_in_a_rod]
)
def test_min_is_white_on_negatives_and_on_raw_counts(tmp_path, make):
    stacks = make()
    clean = reconstruct(save_bare(tmp_path / "plain", *stacks), tmp_path)[1]
    assert "min_is_white" not in clean["scan"]["projections"]
    for use, stored in (("applied", [~stack for stack in stacks]), ("ignored", stacks)):
        report = reconstruct(save_bare(tmp_path / use, *stored, photometric="miniswhite"), tmp_path)[1]
        assert report["scan"]["projections"]["min_is_white"] == use
        assert reading_of("projections.min_is_white", report).startswith(use)
        assert report["hash"] == clean["hash"]


def test_palettes(tmp_path):
    counts = SCAN.counts(white=250).astype("u1")
    clean = reconstruct(save_bare(tmp_path / "plain", counts), tmp_path)[1]["hash"]
    order = np.random.default_rng(1).permutation(256)
    palettes = {
        "negative": (~counts, FALLING),
        "only shown as one": (counts, FALLING),
        "shuffled": (np.argsort(order).astype("u1")[counts], FALLING[:, ::-1][:, order]),
        "false colours": (counts, np.array([FALLING[0], FALLING[0, ::-1], FALLING[0, order]])),
    }
    for name, (images, palette) in palettes.items():
        folder = save_bare(tmp_path / name, images, photometric="palette", colormap=palette)
        assert reconstruct(folder, tmp_path)[1]["hash"] == clean, name


def test_the_choice_may_be_given_is_repeated_and_serves_calibration(tmp_path):
    folder = save_bare(tmp_path / "scan", ~SCAN.counts(), photometric="miniswhite")
    assert info(folder)["projections"]["min_is_white"] == "auto"
    chosen = reconstruct(folder, tmp_path, "--repeat", 2)[1]["hash"]
    assert reconstruct(folder, tmp_path, "--set", "projections.min_is_white=applied")[1]["hash"] == chosen
    assert "inverted" in refusal(folder, tmp_path, "--force", "--set", "projections.min_is_white=ignored")
    calibration = json.loads(recon("calibrate", folder, "--json").stdout)
    assert reading_of("projections.min_is_white", calibration).startswith("applied")


STEADY = np.full(120, 2.0)
VARYING = 2.5 + 1.5 * np.sin(np.radians(Scan().angles)) ** 2


@pytest.mark.parametrize("use", ["applied", "ignored"])
@pytest.mark.parametrize(
    ("times", "stream"), [(STEADY, "ReferenceData/ExpTime"), (VARYING, "ReferenceData/ImageInfo/ExpTimes")]
)
def test_zeiss_counts_may_be_scaled_to_one_exposure_or_not(tmp_path, times, stream, use):
    streams = {"ImageInfo/ExpTimes": times.astype("<f4"), stream: np.array(4, "<f4")}
    factors = times[:, None, None] / 4 if use == "applied" else 1
    scan = binary.zeiss(tmp_path, lambda images: images * factors, streams)
    volume, report = reconstruct(tmp_path, tmp_path)
    assert_holds_phantom(volume, scan)
    assert reading_of("projections.exposure_use", report).startswith(use)


def test_a_sample_that_fills_the_detector_is_not_taken_for_a_short_exposure(tmp_path):
    streams = {"ImageInfo/ExpTimes": STEADY.astype("<f4"), "ReferenceData/ExpTime": np.array(4, "<f4")}
    binary.zeiss(tmp_path, lambda images: images * 0.3, streams)
    assert reconstruct(tmp_path, tmp_path)[1]["scan"]["projections"]["exposure_use"] == "ignored"


def slow_drift(scan):
    """The picture drifts as it does while a tube warms up."""
    return np.exp(-np.linspace(0, 3, scan.views))[:, None] * (-2, 5)


@pytest.mark.parametrize("table_scale", [(-1, 1), (-1, -1), (-2, 2), (-2, -2)])
@pytest.mark.parametrize(("scan", "path"), [(Scan(views=121), Scan.wobble), (Scan(views=110, step=-2), slow_drift)])
def test_bruker_shifts_may_count_rows_either_way_and_unbinned(tmp_path, scan, path, table_scale):
    """The log's steps are positive, so the short scan also turns otherwise than it says."""
    step = {"Rotation Step (deg)": abs(scan.step)}
    tiff.bruker(tmp_path, scan=scan, shifts=path(scan), table_scale=table_scale, **step)
    volume, report = reconstruct(tmp_path, tmp_path)
    assert_holds_phantom(volume, scan)
    assert report["scan"]["geometry"]["shift_scale"] == [-1 / table_scale[0], 1 / table_scale[1]]
    assert "fits clearly better" in reading_of("geometry.shift_scale", report)


def test_shifts_too_small_to_tell_stay_as_listed(tmp_path):
    scan = Scan(views=121)
    tiff.bruker(tmp_path, shifts=scan.wobble() / 500, table_scale=(-2, -2))
    assert reconstruct(tmp_path, tmp_path)[1]["scan"]["geometry"]["shift_scale"] == [1, 1]
