"""Times whole calls on PyTorch's tensors on a GPU, beside the same calls on NumPy's arrays. It imports recon."""

import argparse
import statistics
import sys
from pathlib import Path

import torch
from measure import seconds_of

import recon

sys.path.append(str(Path(__file__).parents[1] / "support"))
from bus import with_bytes_to_host


def calls_for(size, place):
    """`place` takes a tensor on the GPU to where the calls find it. The geometry is the lab workload's."""
    geometry = {"source_to_axis_mm": 2 * size, "source_to_detector_mm": 4 * size, "pixel_mm": 2}
    geometry["angle_step_deg"] = 360 / size
    plan = recon.Scan.from_geometry({"geometry": geometry, "projections": {"count": size, "image_size_px": [size] * 2}})
    z, y, x = torch.meshgrid(*[torch.linspace(-1, 1, size, device="cuda")] * 3, indexing="ij")
    voxels = (((x - 0.1) ** 2 + y**2 + z**2 < 0.5).float() + (x**2 + (y - 0.3) ** 2 + z**2 < 0.02)) / size
    images = place(torch.exp(-recon.project(recon.Volume(voxels, recon.Grid(1)), plan)))
    volume = recon.Volume(place(voxels), recon.Grid(1))

    def reconstruct(settings):
        settings = {"geometry": geometry, "projections.white_level": 1} | settings
        return lambda: recon.reconstruct(recon.Scan.from_arrays(images, settings))

    as_stated = {"projections.inspect": False}
    return {
        "FDK": reconstruct({}),
        "FDK, not inspected": reconstruct(as_stated),
        "CGLS, not inspected": reconstruct(
            as_stated | {"reconstruction.method": "cgls", "reconstruction.iterations": 2}
        ),
        "project": lambda: recon.project(volume, plan),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1024, help="views, pixels and voxels along each edge")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    places = {"GPU": lambda tensor: tensor, "host": lambda tensor: tensor.cpu().numpy()}
    for where, place in places.items():
        for name, call in calls_for(options.size, place).items():
            _, fetched = with_bytes_to_host(call)
            seconds = statistics.median(seconds_of(call) for _ in range(options.rounds))
            share = fetched / (4 * options.size**3)
            print(f"{name}, arrays on the {where}: {seconds:.2f} s; {share:.2%} of an array goes to the host")


if __name__ == "__main__":
    main()
