"""Reconstructs a large scan from files to a file, with all of a GPU's memory and with a desktop card's."""

import argparse
import json
import os
import time
from pathlib import Path

import numpy as np
from measure import simulated_scan

# Of the mean attenuation. Noise averages out of it; a slice that is stale, misplaced or empty does not.
MOST_BIAS = 0.02
LEAST_CORRELATION = 0.7


def reconstruct(options, scan, limits):
    output, report = options.folder / "large.nrrd", options.folder / "large.json"
    output.unlink(missing_ok=True)
    command = [options.recon, "--batch", scan.folder, "-o", output, "--report", report, "--force", "--quiet"]
    command += ["--device", options.device, *scan.volume_options(), *limits]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(options.recon, [str(word) for word in command], os.environ), 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise SystemExit("recon failed")
    result = json.loads(report.read_text())
    print(
        f"{limits}: {seconds:.2f} s, {result['backproject_gups']:.0f} GUPS, {usage.ru_maxrss / 1024:.0f} MiB resident"
    )
    print(result["plan"], result["seconds"], flush=True)
    return result["hash"], seconds, output


def check_slabs(scan, volume):
    """Every eighth of the volume by itself, since an index that overflows harms only the later ones."""
    for slices in np.array_split(np.arange(scan.rows), 8):
        found, truth = scan.sample(volume, slices)
        bias, correlation = found.mean() / truth.mean() - 1, np.corrcoef(found, truth)[0, 1]
        print(f"slices {slices[0]} to {slices[-1]}: bias {bias:+.2%}, correlation {correlation:.3f}")
        if not (abs(bias) <= MOST_BIAS and correlation >= LEAST_CORRELATION):
            raise SystemExit("these slices are not the phantom")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recon", help="the program")
    parser.add_argument("folder", type=Path, help="for the scan and the volume: 48 GiB at the default size")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--size", type=int, default=2048, help="views, pixels and voxels along each edge")
    parser.add_argument("--parallel", action="store_true", help="a parallel beam over half a turn, in place of a cone")
    options = parser.parse_args()

    scan = simulated_scan(options.recon, options.folder, options.size, parallel=options.parallel)
    roomy_hash, roomy_seconds, _ = reconstruct(options, scan, [])
    tight_hash, tight_seconds, output = reconstruct(options, scan, ["--device-memory-limit", "8GiB"])
    if tight_hash != roomy_hash:
        raise SystemExit("the two volumes differ")
    print(f"The same hash, in {tight_seconds / roomy_seconds:.2f} times the time")
    check_slabs(scan, scan.read_volume(output))
    output.unlink()


if __name__ == "__main__":
    main()
