"""Every caller takes the same road from scan to volume, so each gives the same voxels and the same warnings."""

import json
import os
import re
import shutil
from typing import NamedTuple

import numpy as np
import pytest
import tifffile
from program import DEVICE, PROGRAM, recon, run, sets
from volumes import read_nrrd, relative_l2

AXIS_COLUMN = 24.3
# There are enough slices for every worker to get some. The middle one lies at the volume's centre.
SIZE = [30, 28, 701]
CORRECTIONS = ["rings=true", "drift=true", "outliers=true", "scatter=0.01", "paganin=3e4", "beam_hardening=[0,1,0.05]"]

CMAKE_CACHE = PROGRAM.parents[1] / "CMakeCache.txt"
WITHOUT_MPI = CMAKE_CACHE.exists() and "RECON_MPI:BOOL=OFF" in CMAKE_CACHE.read_text()
# Open MPI takes its options from these variables, and any other launcher ignores them.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}


class Result(NamedTuple):
    voxels: np.ndarray
    report: dict
    shown: list[str]
    """These are the warnings that reached the user while the work ran."""


def simulate(folder, *options):
    recon("simulate", "-o", folder, "--phantom", "balls", "--columns", 48, "--photons", 40000, *options)
    return folder


@pytest.fixture(scope="module")
def flawed(tmp_path_factory):
    """This short scan has blank frames and failing pixels. Its file asks for the axis and for corrections."""
    folder = tmp_path_factory.mktemp("flawed") / "scan"
    axis = f"geometry.axis_column_px={AXIS_COLUMN}"
    simulate(folder, "--rows", 32, "--views", 80, "--arc", 240, *sets(axis))
    for view in 40, 41:
        shutil.copy(folder / "dark.tif", folder / f"view_00{view}.tif")
    for path in [folder / "flat.tif", *folder.glob("view_*.tif")]:
        image = tifffile.imread(path)
        image[15, 20] = 0
        image[12, 9] *= path.name != "view_0011.tif"
        tifffile.imwrite(path, image)
    settings = ["geometry.axis_column_px=auto", *(f"corrections.{each}" for each in CORRECTIONS)]
    settings += [f"volume.size={SIZE}", "volume.voxel_mm=[0.35,0.35,0.01]", "volume.center_mm=[0,0,0]"]
    recon("info", folder, *sets(*settings), "-o", folder / "scan.toml", "--force")
    return folder


def warnings_in(stderr):
    return re.findall(r"^warning: (.*)", stderr, re.MULTILINE)


def batch(scan, folder, *options, device=DEVICE, launcher=()):
    volume, report = folder / "out.nrrd", folder / "out.json"
    outputs = ["-o", volume, "--report", report, "--force"]
    done = run(*launcher, PROGRAM, "--batch", scan, *outputs, "--device", device, *options)
    assert done.returncode == 0, done.stderr
    return Result(read_nrrd(volume).values, json.loads(report.read_text()), warnings_in(done.stderr))


@pytest.fixture(scope="module")
def wanted(flawed, tmp_path_factory):
    return batch(flawed, tmp_path_factory.mktemp("batch"))


def assert_same(found, wanted):
    assert found.voxels.shape == wanted.voxels.shape
    assert np.array_equal(found.voxels.view("u4"), wanted.voxels.view("u4"))
    assert found.report["hash"] == wanted.report["hash"]
    assert found.report["warnings"] == wanted.report["warnings"]
    assert found.report["inspection"] == wanted.report["inspection"]
    assert found.shown == wanted.shown


def test_batch_measures_the_axis_and_mends_or_warns_of_each_flaw(wanted):
    assert list(wanted.voxels.shape) == SIZE[::-1]
    assert wanted.report["calibration"]["axis_column_px"]["value"] == pytest.approx(AXIS_COLUMN, abs=0.2)
    assert wanted.report["corrections"].keys() == {each.partition("=")[0] for each in CORRECTIONS}
    assert wanted.shown == wanted.report["warnings"]
    mended = {finding["mended"]: finding["before"] for finding in wanted.report["inspection"]}
    assert mended == {"views without beam": "view_0040.tif, view_0041.tif", "stuck or dead pixels": "1"}
    for flaw in "had no signal", "the angles have a gap", "paganin":
        assert any(flaw in warning for warning in wanted.shown), flaw


def by_repeat(scan, folder):
    found = batch(scan, folder, "--repeat", 2)
    assert found.report["repeat"] == {"runs": 2, "identical": True}
    return found


def by_two_workers(scan, folder):
    found = batch(scan, folder, device=f"{DEVICE},{DEVICE}")
    assert [worker["slices"] > 0 for worker in found.report["workers"]] == [True, True]
    return found


def by_two_ranks(scan, folder):
    if WITHOUT_MPI:
        pytest.skip("the program was built without MPI")
    variables = [f"{name}={value}" for name, value in OPEN_MPI.items()]
    # Open MPI's plug-ins leak and are unloaded. LeakSanitizer needs their callers to tell whose leaks they are.
    variables.append("ASAN_OPTIONS=fast_unwind_on_malloc=0 " + os.environ.get("ASAN_OPTIONS", ""))
    found = batch(
        scan, folder, "--mpi", launcher=["env", *variables, os.environ.get("RECON_MPIRUN", "mpirun"), "-n", 2]
    )
    assert [worker["rank"] for worker in found.report["workers"] if worker["slices"] > 0] == [0, 1]
    return found


def by_a_study(scan, folder):
    """The second scan of a study inherits no warning from the first, and loses none to it."""
    scans = [shutil.copytree(scan, folder / name) for name in ("first", "second")]
    out = folder / "out"
    shown = warnings_in(recon("--batch", *scans, "-o", out, "--device", DEVICE).stderr)
    halves = {"first": shown[: len(shown) // 2], "second": shown[len(shown) // 2 :]}
    first, second = (
        Result(read_nrrd(out / f"{name}.nrrd").values, json.loads((out / f"{name}.json").read_text()), half)
        for name, half in halves.items()
    )
    assert_same(first, second)
    return second


def in_python(function, *arguments):
    """Returns what the package's function of that name gives, and the warnings that it raises."""
    pytest.importorskip("recon._core", reason="the Python package is not built")
    import recon as package

    with pytest.warns(package.ReconWarning) as caught:
        result = getattr(package, function)(*arguments, device=DEVICE)
    return result, [str(each.message) for each in caught if each.category is package.ReconWarning]


def by_python_in_memory(scan, folder):
    volume, shown = in_python("reconstruct", scan)
    return Result(volume.voxels, volume.report, shown)


def by_python_to_a_file(scan, folder):
    report, shown = in_python("reconstruct_to_file", scan, folder / "out.nrrd")
    return Result(read_nrrd(folder / "out.nrrd").values, report, shown)


@pytest.mark.parametrize(
    "caller", [by_repeat, by_two_workers, by_two_ranks, by_a_study, by_python_in_memory, by_python_to_a_file]
)
def test_every_caller_gives_the_voxels_and_the_warnings_of_batch(caller, flawed, wanted, tmp_path):
    assert_same(caller(flawed, tmp_path), wanted)


def test_ranks_share_the_models_and_filter_across_their_portions(tmp_path):
    scan = tmp_path / "scan"
    flaws = ["--spectrum", "--motion", 2, "--photons", 2000, "--rays", 1]
    recon("simulate", "-o", scan, "--phantom", "pins", "--columns", 56, "--rows", 40, "--views", 72, *flaws)
    settings = [f"corrections.{each}" for each in ("motion=true", "metal=0.3", "cone=true", "denoise=true")]
    recon("info", scan, *sets(*settings, "volume.voxel_mm=[0.3,0.3,0.015]"), "-o", scan / "scan.toml", "--force")
    alone = batch(scan, tmp_path)
    assert all(alone.report["corrections"][name]["applied"] for name in ("motion", "metal", "denoise"))
    assert_same(by_two_ranks(scan, tmp_path), alone)


def sweep_round(column, scan, folder, *options):
    """The second of the three slices is the one at `column`."""
    found = batch(scan, folder, *options, "--sweep", f"geometry.axis_column_px={column - 2:.3f}:{column + 2:.3f}:2")
    assert found.report["sweep"]["values"][1] == column
    return found


@pytest.fixture(scope="module")
def swept(flawed, wanted, tmp_path_factory):
    return sweep_round(wanted.report["scan"]["geometry"]["axis_column_px"], flawed, tmp_path_factory.mktemp("sweep"))


def test_a_sweep_gives_the_middle_slice_of_batch(swept, wanted, flawed, tmp_path):
    """A grid of one slice rounds otherwise than a tall one, so only a run of that slice alone gives the same bits."""
    assert np.abs(swept.voxels[1] - wanted.voxels[SIZE[2] // 2]).max() < 2e-6 * wanted.voxels.max()
    assert np.array_equal(swept.voxels[1:2], batch(flawed, tmp_path, *sets(f"volume.size={[*SIZE[:2], 1]}")).voxels)


def test_a_sweep_gives_the_warnings_of_batch(swept, wanted):
    """Paganin's filter reads whole views, so one slice counts as many flawed pixels as the volume does."""
    assert swept.report["warnings"] == wanted.report["warnings"]
    assert [each for each in swept.shown if "sharpest slice" not in each] == wanted.shown


def test_a_sweep_of_a_limited_arc_reconstructs_by_tv(tmp_path):
    scan = simulate(tmp_path / "scan", "--rows", 12, "--views", 24, "--arc", 120)
    tv = sets("reconstruction.method=tv", "reconstruction.iterations=8", "volume.size=[47,47,5]")
    volume = batch(scan, tmp_path, *tv)
    stack = sweep_round(23.5, scan, tmp_path, *tv)
    assert stack.report["scan"]["reconstruction"]["method"] == "tv"
    assert stack.report["warnings"] == volume.report["warnings"]
    # A sweep iterates on five slices, and so on all of this volume. A slice by FDK would be 0.3 away.
    # Its trials share one mask, the circle that every view sees, which leaves out the volume's corners.
    seen = stack.voxels.any(axis=0)
    assert seen.mean() > 0.7
    distances = [relative_l2(image[seen], volume.voxels[2][seen]) for image in stack.voxels]
    assert distances[1] == 0 and min(distances[0], distances[2]) > 0.2


def test_a_water_region_on_a_helix_is_measured_by_cgls(tmp_path):
    scan = simulate(tmp_path / "scan", "--rows", 20, "--views", 90, "--arc", 1080, *sets("geometry.feed_per_turn_mm=4"))
    body = json.loads((scan / "phantom.json").read_text())["solids"][0]["attenuation_per_mm"]
    # This ball lies within the phantom's body, and clear of every insert.
    center, radius = [-2, -1, -1], 0.8
    settings = sets("reconstruction.method=cgls", "reconstruction.iterations=8")
    found = batch(scan, tmp_path, *settings, *sets(f"corrections.water_region_mm={[*center, radius]}"))
    assert found.report["scan"]["reconstruction"]["method"] == "cgls"
    assert found.report["corrections"]["hounsfield"]["water_per_mm"] == pytest.approx(body, rel=0.03)
    inside = np.linalg.norm(read_nrrd(tmp_path / "out.nrrd").positions() - center, axis=-1) < radius
    assert found.voxels[inside].mean() == pytest.approx(0, abs=30)
