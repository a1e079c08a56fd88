"""Times programs, and reports medians with their spread."""

import argparse
import os
import statistics
import subprocess
import time
from collections import defaultdict
from pathlib import Path

from scans import Scan


def lab_job_parser(description):
    """The command line of a benchmark that times whole jobs of a lab's size."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("recon", help="the program")
    parser.add_argument("folder", type=Path, help="for the scans and the volumes")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--size", type=int, default=1024, help="views, pixels and voxels along each edge")
    parser.add_argument("--rounds", type=int, default=3)
    return parser


def median_and_range(seconds):
    return f"{statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def seconds_of(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def run(command, **environment):
    words = [str(word) for word in command]
    return subprocess.run(words, env=os.environ | environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def simulated_scan(recon, folder, size, tilt_deg=0, parallel=False):
    """A noisy scan of `size` views of `size` x `size` pixels. One that is there already is used again."""
    scan = folder / f"{'parallel' if parallel else 'scan'}-{size}-{tilt_deg}"
    if not scan.exists():
        shape = ["--views", size, "--columns", size, "--rows", size, "--set", f"geometry.axis_tilt_deg={tilt_deg}"]
        shape += ["--arc", 180, "--set", "geometry.beam=parallel"] if parallel else []
        run([recon, "simulate", "-o", scan, *shape, "--phantom", "rod", "--rays", 1, "--photons", 55000, "--quiet"])
    return Scan(scan)


def interleave(candidates, rounds, warm_up):
    """Each candidate returns its times by (task, program). All take turns, and round 0 only warms up."""
    times = defaultdict(list)
    for number in range(0 if warm_up else 1, rounds + 1):
        for candidate in candidates:
            for key, seconds in candidate().items():
                print(f"round {number}: {key[0]}, {key[1]}: {seconds:.3f} s", flush=True)
                if number > 0:
                    times[key].append(seconds)
    return times


def print_table(times):
    print(f"\n{'':<18}{'':<14}{'median':>9}{'least':>9}{'most':>9}{'/ recon':>9}")
    for (task, program), seconds in sorted(times.items()):
        median = statistics.median(seconds)
        ratio = median / statistics.median(times[task, "recon"])
        print(f"{task:<18}{program:<14}{median:>9.3f}{min(seconds):>9.3f}{max(seconds):>9.3f}{ratio:>9.2f}")
