import copy
import multiprocessing
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import program
import pytest
import tifffile

import recon

ON = {"device": program.DEVICE}
CIRCLE = {
    "geometry": {"source_to_axis_mm": 80, "source_to_detector_mm": 160, "pixel_mm": 1, "angle_step_deg": 12},
    "projections": {"count": 30, "image_size_px": [28, 20]},
}
PATHS = {
    "circle": {},
    "short arc": {"geometry.angle_step_deg": 2},
    "arc alone": {"geometry.angle_step_deg": None, "geometry.arc_deg": 360},
    "one tilted row": {"projections.image_size_px": [28, 1], "geometry.axis_tilt_deg": 0.3},
    "tilted": {"geometry.axis_tilt_deg": 2, "geometry.axis_column_px": 15.2},
    "turned images": {"projections.rotate_deg": 90, "projections.flip_rows": True},
    "helix": {"geometry.feed_per_turn_mm": 5, "geometry.angle_step_deg": 30},
    "laminography": {"geometry.axis_lean_deg": 35},
    "curved": {"geometry.detector": "curved"},
    "parallel": {"geometry": {"beam": "parallel", "source_to_axis_mm": None, "source_to_detector_mm": None}},
}


def noise(shape):
    return np.random.default_rng(len(shape)).standard_normal(shape, np.float32)


class OnlyDlpack:
    def __init__(self, array, device=None):
        self.array, self.device = array, device

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device or self.array.__dlpack_device__()


@pytest.fixture(scope="module")
def projector():
    return recon.Projector(recon.Scan.from_geometry(CIRCLE), recon.Grid(0.5, size=(20, 22, 16)), **ON)


@pytest.mark.parametrize("path", PATHS)
def test_each_path_has_a_grid_line_integrals_and_their_transpose(path):
    scan = recon.Scan.from_geometry(CIRCLE).with_settings(PATHS[path])
    projector = recon.Projector(scan, **ON)
    x, y = noise(projector.volume_shape), noise((1, *projector.projections_shape))[0]
    there, back = projector.forward(x).astype(float), projector.adjoint(y).astype(float)
    assert np.vdot(there, y) == pytest.approx(np.vdot(x, back), rel=1e-5)

    z, y, x = np.meshgrid(*(np.linspace(-1, 1, count) for count in projector.volume_shape), indexing="ij")
    blob = np.exp(-6 * ((x - 0.2) ** 2 + (y + 0.1) ** 2 + (z - 0.15) ** 2))
    wanted = recon.project(recon.Volume(blob, projector.grid), scan, **ON)
    assert np.linalg.norm(projector.forward(blob) - wanted) < 0.01 * np.linalg.norm(wanted)


@pytest.mark.parametrize("count", [1, 2, 7])
def test_a_source_on_a_line_needs_only_a_grid(count):
    sources = np.linspace(-30, 20, count)
    vectors = [[x, -80, 0, 0, 80, 0, 1, 0, 0, 0, 0, -1] for x in sources]
    scan = recon.Scan.from_geometry({"geometry.vectors": vectors, "projections.image_size_px": [91, 31]})
    with pytest.raises(recon.InputError, match="give one that has a size"):
        recon.Projector(scan, **ON)
    projector = recon.Projector(scan, recon.Grid(0.5, size=(9, 9, 9)), **ON)
    cube = np.ones(projector.volume_shape)
    views = projector.forward(cube)
    assert views[:, 15].sum(1) == pytest.approx(2 * 4.5**2 * np.hypot(1, sources / 80), rel=0.05)
    assert views[:, 15] @ np.arange(-45, 46) / views[:, 15].sum(1) == pytest.approx(-sources, abs=0.2)
    assert np.allclose(recon.project(recon.Volume(cube, projector.grid), scan, **ON), views, atol=1e-3)


def test_the_grid_is_the_scans_own_unless_one_is_given(scan):
    volume = recon.reconstruct(scan, **ON)
    for grid in [None, volume.grid, recon.Grid(volume.grid.voxel_mm, volume.grid.center_mm)]:
        projector = recon.Projector(scan, grid, **ON)
        assert (projector.volume_shape, projector.grid) == (volume.voxels.shape, volume.grid)
    assert projector.projections_shape == (60, 40, 48)


def test_a_stack_has_the_views_of_all_its_scans(small_scan, tmp_path):
    upper = shutil.copytree(small_scan, tmp_path / "upper")
    keys = {"stack.scans": [upper], "stack.heights_mm": [0, 5], "stack.refinement": "ignored"}
    stack = recon.Scan.load(small_scan, keys)
    projector = recon.Projector(stack, **ON)
    volume = recon.reconstruct(stack, **ON)
    assert (projector.volume_shape, projector.grid) == (volume.voxels.shape, volume.grid)
    voxels = noise(projector.volume_shape)
    lower, higher = np.split(projector.forward(voxels), 2)
    for views, height in [(lower, 0), (higher, 5)]:
        moved = recon.Grid(volume.grid.voxel_mm, np.subtract(volume.grid.center_mm, (0, 0, height)))
        assert np.allclose(views, recon.project(recon.Volume(voxels, moved), small_scan, **ON), atol=1e-3)


def test_vectors_that_fdk_refuses_have_a_grid_too():
    sides = [(np.sin(angle), np.cos(angle)) for angle in np.radians(range(0, 80, 10))]
    vectors = [[80 * s, -80 * c, 0, -80 * s, 80 * c, 0, c, s, 0, 0, 0, -1] for s, c in sides]
    scan = recon.Scan.from_geometry({"geometry.vectors": vectors, "projections.image_size_px": [28, 20]})
    projector = recon.Projector(scan, **ON)
    assert projector.forward(np.ones(projector.volume_shape)).max() > 10


def test_batches_strides_types_and_out_change_no_bit(projector):
    batch = noise((2, 3, *projector.volume_shape))
    wanted = np.array([[projector.forward(volume) for volume in row] for row in batch])
    assert wanted.dtype == np.float32 and wanted.any()
    for given in [batch, np.asfortranarray(batch), batch.astype(">f8"), OnlyDlpack(batch), batch.tolist()]:
        assert np.array_equal(projector.forward(given), wanted)
    out = np.full_like(wanted, np.nan)
    assert projector.forward(batch[::-1], out=out) is out
    assert np.array_equal(out, wanted[::-1])
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(list(pool.map(projector.forward, batch[0])), wanted[0])


def test_what_is_wrong_is_named(projector):
    volume, views = noise(projector.volume_shape), noise(projector.projections_shape)
    frozen = np.broadcast_to(views, views.shape)
    for cause, given, options in [
        (r"\(z, y, x\), must have the shape \(16, 22, 20\).* not \(20, 22, 16\)", volume.T, {}),
        (r"not \(0, 16, 22, 20\)", volume[np.newaxis][:0], {}),
        ("real numbers, not complex64", volume * 1j, {}),
        ("device type 10", OnlyDlpack(volume, (10, 0)), {}),
        ("only for arrays on a GPU", volume, {"stream": 1}),
        ("out must have the shape", volume, {"out": views[1:]}),
        ("float32", volume, {"out": views.astype(float)}),
        ("writable", volume, {"out": frozen}),
        ("without gaps", volume, {"out": np.asfortranarray(views)}),
        (
            "overlap",
            [volume, volume],
            {"out": np.lib.stride_tricks.as_strided(views, (2, *views.shape), (0, *views.strides))},
        ),
        ("overlap", views.ravel()[: volume.size].reshape(volume.shape), {"out": views}),
    ]:
        with pytest.raises(recon.InputError, match=cause):
            projector.forward(given, **options)
    scan = recon.Scan.from_geometry(CIRCLE)
    for cause, grid in [
        ("0 voxels along y", recon.Grid(1, size=(4, 0, 4))),
        ("from 1 to 65536", recon.Grid(1e-9)),
        ("no ray", recon.Grid(1, (0, 0, 900), size=4)),
        ("right angles", recon.Grid(1, axes=[(1, 0, 0), (0.6, 0.8, 0), (0, 0, 1)], size=4)),
    ]:
        with pytest.raises(recon.InputError, match=cause):
            recon.Projector(scan, grid)
    with pytest.raises(recon.Error, match="memory"):
        recon.Projector(scan, projector.grid, memory_limit=1000, **ON).forward(volume)


def hash_of(scan):
    return recon.reconstruct(scan, device="cpu").hash


def test_a_pickled_scan_is_the_same_scan(small_scan, tmp_path, monkeypatch):
    references = {name: tifffile.imread(small_scan / f"{name}.tif") for name in ["flat", "dark"]}
    views = tifffile.imread(sorted(small_scan.glob("view_*.tif")))
    loaded = recon.Scan.load(shutil.move(small_scan, tmp_path / "caf\udce9"), {"reconstruction.filter": "hann"})
    given = recon.Scan.from_arrays(views, {"geometry": loaded.info()["geometry"]}, **references)
    scans = [loaded, given.with_settings({"volume.voxel_mm": 0.9}), recon.calibrate(given).scan]
    pickled = pickle.dumps(scans)
    (tmp_path / "caf\udce9" / "scan.toml").write_text("changed since")
    monkeypatch.chdir("/")
    wanted = list(map(hash_of, scans))
    assert len(set(wanted)) == 3
    assert list(map(hash_of, pickle.loads(pickled))) == wanted
    assert hash_of(copy.deepcopy(loaded)) == wanted[0]
    for method in ["spawn", "fork"]:
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.map_async(hash_of, scans).get(program.PATIENCE_S) == wanted


def test_a_pickled_projector_is_the_same_projector(projector):
    views = noise(projector.projections_shape)
    assert np.array_equal(pickle.loads(pickle.dumps(projector)).adjoint(views), projector.adjoint(views))
    assert len(pickle.dumps(projector)) < 4000
