"""Runs SIRT in memory, and again while other data leave less of the machine's memory than the volume takes."""

import argparse
import json
import re
import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from measure import run, seconds_of, simulated_scan

GIB = 1 << 30


def take_all_memory_but(free_bytes):
    """The machine must have no swap. The memory stays taken for as long as the result lasts."""
    available = 1024 * int(re.search(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())[1])
    with ThreadPoolExecutor() as pool:
        return list(pool.map(np.ones, [GIB // 64] * ((available - free_bytes) // (GIB // 8))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recon", help="the program")
    parser.add_argument("folder", type=Path, help="on a disk with room for five volumes")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--size", type=int, default=1000, help="voxels along each edge")
    parser.add_argument("--free-gib", type=float, default=3, help="what is left of the memory, and of the GPU's")
    parser.add_argument("--iterations", type=int, default=1)
    options = parser.parse_args()

    scan = simulated_scan(options.recon, options.folder, 128)
    output, report = options.folder / "beyond.nrrd", options.folder / "beyond.json"
    settings = [f"volume.size={[options.size] * 3}", f"volume.voxel_mm={scan.voxel * scan.columns / options.size}"]
    settings += [f"reconstruction.iterations={options.iterations}", "reconstruction.method=sirt"]
    command = [options.recon, "--batch", scan.folder, "-o", output, "--report", report, "--device", options.device]
    command += [word for setting in [*settings, "reconstruction.extend=false"] for word in ("--set", setting)]

    def hash_of(name, *limits):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = seconds_of(lambda: run([*command, "--force", "--quiet", *limits]))
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        read, written = (
            512 * (b - a) / GIB
            for a, b in [(before.ru_inblock, after.ru_inblock), (before.ru_oublock, after.ru_oublock)]
        )
        result = json.loads(report.read_text())
        print(
            f"{name}: {seconds:.1f} s, {read:.1f} GiB read and {written:.1f} GiB written", result["seconds"], flush=True
        )
        output.unlink()
        return result["hash"]

    print(f"The volume takes {4 * options.size**3 / GIB:.1f} GiB")
    roomy = hash_of("in memory")
    ballast = take_all_memory_but(int(options.free_gib * GIB))
    if (
        hash_of(f"beside {len(ballast) / 8:.0f} GiB of other data", "--device-memory-limit", f"{options.free_gib}GiB")
        != roomy
    ):
        raise SystemExit("the two volumes differ")
    print("The same hash")


if __name__ == "__main__":
    main()
