"""Hands recon the arrays of other libraries. Those on a GPU need RECON_DEVICE=cuda."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.sparse.linalg import lsqr

import recon

ROOT = Path(__file__).parents[2]
on_a_gpu = pytest.mark.skipif(not os.environ.get("RECON_DEVICE", "").startswith("cuda"), reason="no GPU was named")
DEVICES = ["cpu", pytest.param("cuda", marks=on_a_gpu)]
GEOMETRY = {"source_to_axis_mm": 80, "source_to_detector_mm": 160, "pixel_mm": 1, "angle_step_deg": 6}
SCAN = recon.Scan.from_geometry({"geometry": GEOMETRY, "projections": {"count": 60, "image_size_px": [28, 20]}})
GRID = recon.Grid(0.5, size=(16, 18, 12))


@pytest.fixture(scope="module")
def projector():
    return recon.Projector(SCAN, GRID)


@pytest.fixture(scope="module")
def volume():
    z, y, x = np.ogrid[-1:1:12j, -1:1:18j, -1:1:16j]
    return (0.02 * np.exp(-6 * ((x - 0.2) ** 2 + y**2 + z**2))).astype(np.float32)


@pytest.fixture(scope="module")
def views(volume):
    return recon.Projector(SCAN, GRID, device="cpu").forward(volume)


def test_scipy_solves_with_it(projector, volume, views):
    solved = lsqr(projector.linear_operator(), views.ravel(), iter_lim=20)[0]
    assert np.linalg.norm(solved - volume.ravel()) < 0.02 * np.linalg.norm(volume)


def test_dask_sends_scans_to_other_processes():
    dask = pytest.importorskip("dask")
    scan = recon.Scan.load(ROOT / "data/demo", {"projections.bin": 4})
    (volume,) = dask.compute(dask.delayed(recon.reconstruct)(scan), scheduler="processes", num_workers=1)
    assert volume.hash == recon.reconstruct(scan).hash


@pytest.mark.parametrize("device", DEVICES)
def test_tensors_keep_their_device_and_get_gradients(projector, volume, views, device):
    batch = torch.tensor(np.stack([volume, 2 * volume])[:, np.newaxis], device=device, requires_grad=True)
    found = projector.forward(batch)
    assert (found.device, found.shape) == (batch.device, (2, 1, *views.shape))
    assert np.array_equal(found[0, 0].detach().cpu(), views)

    (gradient,) = torch.autograd.grad(found.square().sum() / 2, batch, create_graph=True)
    assert torch.equal(gradient, projector.adjoint(found))
    gradient.sum().backward()
    assert torch.equal(batch.grad, projector.adjoint(projector.forward(torch.ones_like(batch))))

    plain = batch.detach()
    assert torch.equal(torch.vmap(projector.forward, 1, 1)(plain), found)
    assert torch.equal(torch.func.jvp(projector.forward, (plain,), (2 * plain,))[1], 2 * found)
    assert torch.equal(torch.compile(lambda x: projector.forward(2 * x), backend="eager")(plain), 2 * found)
    weights, out = torch.ones_like(found, requires_grad=True), projector.forward(plain)
    loss = (weights * out).sum()
    projector.forward(2 * plain, out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    half = plain.bfloat16().requires_grad_()
    projector.forward(half).sum().backward()
    assert half.grad.dtype == torch.bfloat16 and half.grad.min() > 0
    with pytest.raises(recon.InputError, match="no gradient"):
        projector.forward(batch, out=torch.empty_like(found))


@on_a_gpu
def test_work_is_queued_on_the_current_stream(projector, volume, views):
    given = torch.tensor(volume, device="cuda")
    late = torch.zeros_like(given)
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        projector.forward(late)
        torch.cuda.synchronize()
        torch.cuda._sleep(500_000_000)
        late.copy_(given)
        found = projector.forward(late)
        assert not side.query()
    # This call shares the working arrays with that one.
    other = projector.forward(2 * given)
    torch.cuda.synchronize()
    assert np.array_equal(found.cpu(), views) and np.array_equal(other.cpu(), 2 * views)


@on_a_gpu
def test_the_projector_copies_nothing_to_or_from_the_host(projector, volume):
    given = torch.tensor(volume, device="cuda")
    projector.forward(given)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        projector.adjoint(projector.forward(given))
        torch.cuda.synchronize()
    names = " ".join(event.name for event in profile.events())
    assert "gather_fans" in names and "Memcpy" not in names


@on_a_gpu
@pytest.mark.parametrize("library", ["torch", "cupy", "jax.numpy"])
def test_arrays_on_a_gpu_come_back_there_with_the_same_bits(library, projector, volume, views):
    arrays = pytest.importorskip(library)

    def moved(array):
        return arrays.from_dlpack(torch.tensor(array, device="cuda"))

    def assert_same(found, wanted):
        assert type(found) is type(moved(volume)) and found.__dlpack_device__()[0] == 2
        assert np.array_equal(torch.from_dlpack(found).cpu(), wanted)

    assert_same(projector.forward(moved(volume)), views)
    assert_same(projector.forward(moved(volume.transpose(1, 0, 2).copy()).swapaxes(0, 1)), views)
    assert_same(projector.adjoint(moved(views)), projector.adjoint(views))
    on_gpu = recon.Volume(moved(volume), GRID)
    assert_same(recon.project(on_gpu, SCAN), recon.project(recon.Volume(volume, GRID), SCAN))
    assert recon.diff(on_gpu, recon.Volume(volume, GRID))["identical"]
    for settings in [{}, {"corrections.denoise": 1}]:
        settings = {
            "geometry": GEOMETRY,
            "projections.values": "line_integral",
            "projections.inspect": False,
        } | settings
        wanted = recon.reconstruct(recon.Scan.from_arrays(views, settings), device="cpu")
        found = recon.reconstruct(recon.Scan.from_arrays(moved(views), settings))
        assert found.hash == wanted.hash
        assert_same(found.voxels, wanted.voxels)


@on_a_gpu
def test_a_wrong_type_or_device_is_named(projector, volume, views):
    given = torch.tensor(volume, device="cuda")
    with pytest.raises(recon.InputError, match="must hold float32"):
        projector.forward(given.double())
    with pytest.raises(recon.InputError, match="lies on cuda:0, but the result on the host"):
        projector.forward(given, out=views.copy())
    with pytest.raises(recon.InputError, match="lies on cuda:0, but the projector was made for cpu"):
        recon.Projector(SCAN, GRID, device="cpu").forward(given)


def test_the_tutorial_ends_in_a_network_that_beats_least_squares(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", Path("docs/python-tutorial.md").read_text(), re.DOTALL):
        exec(block, names)
    assert names["learned_error"] < 0.7 * names["plain_error"]
