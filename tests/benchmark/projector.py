"""Times a forward and adjoint pair beside ASTRA's, on PyTorch's tensors on a GPU. It imports recon."""

import argparse
import statistics
import time

import astra
import astra.experimental
import numpy as np
import torch
from measure import interleave, print_table, seconds_of

import recon


def projector_for(size, **geometry):
    """The source is twice the volume's width from the axis, as in the lab workload."""
    circle = {"source_to_axis_mm": 2 * size, "source_to_detector_mm": 4 * size, "pixel_mm": 2}
    settings = {
        "geometry": circle | {"angle_step_deg": 360 / size} | geometry,
        "projections": {"count": size, "image_size_px": [size, size]},
    }
    return recon.Projector(recon.Scan.from_geometry(settings), recon.Grid(1, size=size), device="cuda")


class AstraProjector:
    """Its order is row, view, column, with the rows counted upwards."""

    def __init__(self, size):
        angles = np.linspace(0, 2 * np.pi, size, endpoint=False)
        geometry = astra.create_proj_geom("cone", 2, 2, size, size, angles, 2 * size, 2 * size)
        self.id = astra.create_projector("cuda3d", geometry, astra.create_vol_geom(size, size, size))

    def forward(self, volume, out):
        astra.experimental.direct_FP3D(self.id, volume, out)

    def adjoint(self, views, out):
        astra.experimental.direct_BP3D(self.id, out, views)


def finished_seconds(action):
    torch.cuda.synchronize()
    return seconds_of(lambda: (action(), torch.cuda.synchronize()))


def pair_of(name, projector, volume):
    views, back = torch.zeros_like(volume), torch.zeros_like(volume)

    def candidate():
        forward = finished_seconds(lambda: projector.forward(volume, out=views))
        adjoint = finished_seconds(lambda: projector.adjoint(views, out=back))
        return {("forward", name): forward, ("adjoint", name): adjoint, ("pair", name): forward + adjoint}

    return candidate, views


def mismatch_of(projector):
    x, y = (torch.randn(shape, device="cuda") for shape in (projector.volume_shape, projector.projections_shape))
    there, back = (projector.forward(x).double() * y).sum(), (x.double() * projector.adjoint(y)).sum()
    return abs(there / back - 1).item()


def time_a_small_call():
    """The time includes the kernels, and the wait for them."""
    projector = projector_for(16)
    volume = torch.rand(projector.volume_shape, device="cuda", requires_grad=True)
    for name, call in {"forward": projector.forward, "adjoint": projector.adjoint}.items():
        times = []
        for _ in range(300):
            start = time.perf_counter()
            call(volume)
            torch.cuda.synchronize()
            times.append(time.perf_counter() - start)
        print(f"a whole {name} call at 16^3: {1000 * statistics.median(times):.3f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=512, help="views, pixels and voxels along each edge")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    size = options.size
    z, y, x = torch.meshgrid(*[torch.linspace(-1, 1, size, device="cuda")] * 3, indexing="ij")
    volume = (((x - 0.2) ** 2 + (y + 0.1) ** 2 + (z - 0.1) ** 2 < 0.4) * (1 + torch.rand_like(x) / 10)).contiguous()
    ours = {"recon": projector_for(size), "recon, tilted": projector_for(size, axis_tilt_deg=1)}
    pairs = {name: pair_of(name, each, volume) for name, each in (ours | {"ASTRA": AstraProjector(size)}).items()}
    times = interleave([candidate for candidate, _ in pairs.values()], options.rounds, warm_up=True)

    theirs = pairs["ASTRA"][1].flip(0).transpose(0, 1)
    apart = (pairs["recon"][1] - theirs).norm() / theirs.norm()
    print(f"recon's projections are {apart:.1e} from ASTRA's")
    if not apart < 0.01:
        raise SystemExit("the projections differ")
    for name, projector in ours.items():
        print(f"{name}: the two dot products of Gaussian noise differ by {mismatch_of(projector):.1e}")
    time_a_small_call()
    print_table(times)


if __name__ == "__main__":
    main()
