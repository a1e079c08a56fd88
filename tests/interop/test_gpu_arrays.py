"""Reconstructs and projects arrays that lie on a GPU, and watches the bus with PyTorch's profiler."""

import os
import warnings

import numpy as np
import pytest
import torch
from bus import with_bytes_to_host

import recon

pytestmark = pytest.mark.skipif(not os.environ.get("RECON_DEVICE", "").startswith("cuda"), reason="no GPU was named")
VIEWS, ROWS, COLUMNS = 720, 144, 192
GEOMETRY = {"source_to_axis_mm": 160, "source_to_detector_mm": 320, "pixel_mm": 0.5, "angle_step_deg": 360 / VIEWS}
GRID = recon.Grid(0.3, size=(130, 131, 99))
CGLS = {"reconstruction.method": "cgls", "reconstruction.iterations": 2}
AS_STATED = {"projections.inspect": False}
WHITE = 200


def scan_without_images(**geometry):
    projections = {"count": VIEWS, "image_size_px": [COLUMNS, ROWS]}
    return recon.Scan.from_geometry({"geometry": GEOMETRY | geometry, "projections": projections})


@pytest.fixture(scope="module")
def volume():
    z, y, x = np.ogrid[-1:1:99j, -1:1:131j, -1:1:130j]
    body = (x / 0.9) ** 2 + (y / 0.7) ** 2 + (z / 0.9) ** 2 < 1
    return (0.02 * body + 0.05 * ((x - 0.4) ** 2 + y**2 + (z - 0.1) ** 2 < 0.04)).astype(np.float32)


@pytest.fixture(scope="module")
def counts(volume):
    return WHITE * np.exp(-recon.project(recon.Volume(volume, GRID), scan_without_images()))


def with_defects(images):
    images = images.copy()
    images[:, 20, 30] = images[:, 70, 50:53] = images[:, :, 100] = images[:, 90:92] = 0
    return images


def as_type(name):
    return lambda images: (images / 2).astype(name)


def same(images):
    return images


CASES = {
    "fdk": (same, AS_STATED),
    **{name: (as_type(name), AS_STATED) for name in ["uint8", "int8", "uint16", "int16", "int32", "float64"]},
    "turned": (lambda images: np.rot90(images, -1, (1, 2)), AS_STATED | {"projections.rotate_deg": 90}),
    "cropped and binned": (same, AS_STATED | {"projections.crop_px": [3, 1, 2, 4], "projections.bin": 2}),
    "binned counts": (as_type("uint16"), AS_STATED | {"projections.bin": 3, "projections.flip_rows": True}),
    "frames": (as_type("uint16"), AS_STATED | {"projections.frames_per_view": 3, "geometry.angle_step_deg": 1.5}),
    "negatives": (
        lambda images: (65535 - images).astype("uint16"),
        AS_STATED | {"projections.min_is_white": "applied"},
    ),
    "hounsfield": (same, AS_STATED | CGLS | {"corrections.water_per_mm": 0.02}),
    "inspected": (same, {}),
    "mended": (with_defects, {}),
    "mended counts": (
        lambda images: with_defects(100 * images).astype("uint16"),
        CGLS | {"projections.white_level": 100 * WHITE},
    ),
    "paganin": (same, AS_STATED | {"corrections.paganin": 50}),
    "cgls": (same, AS_STATED | CGLS),
    "large voxels": (same, AS_STATED | CGLS | {"volume.voxel_mm": 0.6}),
    "small voxels": (same, AS_STATED | CGLS | {"volume.voxel_mm": 0.12, "volume.size": [60, 60, 9]}),
    "tilted": (same, AS_STATED | CGLS | {"geometry.axis_tilt_deg": 2}),
    "cut off": (same, AS_STATED | CGLS | {"projections.crop_px": [45, 0, 45, 0]}),
    "curved": (same, AS_STATED | CGLS | {"geometry.detector": "curved"}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_reconstruction_has_the_hosts_bits_and_sends_it_only_samples(case, counts):
    change, settings = CASES[case]
    images = np.ascontiguousarray(change(counts))
    settings = {"geometry": GEOMETRY, "projections.white_level": WHITE} | settings
    # The views are the fastest axis.
    strided = torch.tensor(images.transpose(1, 2, 0).copy(), device="cuda").permute(2, 0, 1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", recon.ReconWarning)
        wanted = recon.reconstruct(recon.Scan.from_arrays(images, settings))
        found, fetched = with_bytes_to_host(lambda: recon.reconstruct(recon.Scan.from_arrays(strided, settings)))
    assert found.voxels.is_cuda and np.array_equal(found.voxels.cpu(), wanted.voxels)
    for key in "hash", "statistics", "repaired_pixels", "inspection", "iterations":
        assert found.report.get(key) == wanted.report.get(key), key
    share = fetched / (4 * images.size)
    print(f"{case}: {share:.1%} of the images' floats")
    assert share < (0.1 if "projections.inspect" in settings else 0.9)


@pytest.mark.parametrize("geometry", [{}, {"detector": "curved"}])
@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_projections_have_the_hosts_bits(geometry, device, volume):
    scan = scan_without_images(**geometry)
    given = recon.Volume(torch.tensor(volume, device="cuda").double(), GRID)
    found, fetched = with_bytes_to_host(lambda: recon.project(given, scan, device=device))
    assert found.is_cuda and np.array_equal(found.cpu(), recon.project(recon.Volume(volume, GRID), scan))
    assert device == "cpu" or fetched < 0.2 * volume.nbytes


def test_a_volume_with_nan_is_refused(volume):
    given = torch.tensor(volume, device="cuda")
    given[40, 3, 5] = np.nan
    with pytest.raises(recon.InputError, match="slice 40 .* NaN"):
        recon.project(recon.Volume(given, GRID), scan_without_images())


@pytest.mark.parametrize("options", [{"device": "cpu"}, {"device": "cuda:0,cuda:0"}, {"device_memory_limit": 24 << 20}])
@pytest.mark.parametrize("method", [{}, CGLS])
def test_other_devices_and_little_memory_give_the_same(options, method, counts):
    settings = {"geometry": GEOMETRY, "projections.white_level": WHITE, "projections.flip_rows": True} | method
    found = recon.reconstruct(recon.Scan.from_arrays(torch.tensor(counts, device="cuda"), settings), **options)
    wanted = recon.reconstruct(recon.Scan.from_arrays(counts, settings))
    assert found.hash == wanted.hash and np.array_equal(found.voxels.cpu(), wanted.voxels)


def test_work_that_is_queued_on_the_callers_stream_comes_first(counts):
    settings = {"geometry": GEOMETRY, "projections.white_level": WHITE}
    given = torch.tensor(counts, device="cuda")
    late = torch.zeros_like(given)
    scan = recon.Scan.from_arrays(late, settings)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(500_000_000)
        late.copy_(given)
        assert recon.reconstruct(scan).hash == recon.reconstruct(recon.Scan.from_arrays(counts, settings)).hash
