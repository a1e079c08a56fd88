"""Times each scan path beside the circle, and a parallel beam beside ASTRA's if that is installed."""

import argparse
import importlib.util
import json
import sys
from pathlib import Path

from measure import interleave, print_table, run, simulated_scan
from peers import astra_in_memory, installed, recon_in_memory, whole_process

HERE = Path(__file__).parent


def paths(size):
    """Gives each path's options, and the least share of the circle's rate that it must reach."""
    feed_mm = 0.25 * size / 4
    helix = ["--views", 4 * size, "--rows", size // 4, "--arc", 4 * 360, "--set", f"volume.size={[size] * 3}"]
    return {
        "circle": ([], 1),
        "parallel beam": (["--arc", 180, "--set", "geometry.beam=parallel"], 0.7),
        "curved detector": (["--set", "geometry.detector=curved"], 0.7),
        "laminography": (
            ["--set", "geometry.axis_lean_deg=30", "--set", f"volume.size={[size, size, size // 4]}"],
            0.7,
        ),
        "turned grid": (["--set", "volume.turn_deg=[10,-15,20]"], 0.7),
        "helix": ([*helix, "--set", f"geometry.feed_per_turn_mm={feed_mm}"], 0.4),
    }


def compare_rates(options):
    """`recon bench` holds each volume against its phantom, and each run against the last."""
    circle = None
    print(f"{'':<18}{'GUPS':>8}{'of circle':>11}{'wanted':>8}{'filter, s':>11}{'back, s':>9}{'total, s':>10}")
    for name, (words, wanted) in paths(options.size).items():
        shape = [] if "--rows" in words else ["--views", options.size, "--rows", options.size]
        command = [options.recon, "bench", "--device", options.device, "--columns", options.size, *shape, *words]
        result = json.loads(run([*command, "--runs", options.rounds, "--json", "--quiet"]))
        rate = result["backproject_gups"]["median"]
        circle = circle or rate
        seconds = "".join(
            f"{result['seconds'][stage]['median']:>10.3f}" for stage in ("filter", "backproject", "total")
        )
        print(f"{name:<18}{rate:>8.1f}{rate / circle:>11.0%}{wanted:>8.0%}{seconds}", flush=True)


def compare_with_astra(options):
    scan = simulated_scan(options.recon, options.folder, options.size, parallel=True)
    ours, theirs = options.folder / "recon.nrrd", options.folder / "astra.raw"
    batch = [options.recon, "--batch", scan.folder, "-o", ours, *scan.volume_options(), "--quiet", "--device", "cuda"]
    candidates = [
        whole_process("recon", scan, batch, ours),
        recon_in_memory(options, scan),
        astra_in_memory(scan),
        whole_process("ASTRA", scan, [sys.executable, HERE / "with_astra.py", scan.folder, theirs], theirs),
    ]
    print_table(interleave(candidates, options.rounds, warm_up=False))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recon", help="the program")
    parser.add_argument("folder", type=Path, help="for the scan and the volumes")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--size", type=int, default=1024, help="views a turn, pixels and voxels along each edge")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    compare_rates(options)
    if options.device == "cuda" and installed("ASTRA", importlib.util.find_spec("astra")):
        compare_with_astra(options)


if __name__ == "__main__":
    main()
