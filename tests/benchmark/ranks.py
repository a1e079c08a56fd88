"""Times one job on more and more MPI ranks of this machine, and checks that all give one hash."""

import argparse
import json
from pathlib import Path

from measure import median_and_range, run, seconds_of, simulated_scan


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recon", help="the program")
    parser.add_argument("folder", type=Path, help="for the scan and the volume")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--size", type=int, default=512, help="views, pixels and voxels along each edge")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 4, 8, 16])
    parser.add_argument("--threads", type=int, help="of each rank; by default they divide the cores")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    scan = simulated_scan(options.recon, options.folder, options.size)
    output, report = options.folder / "ranks.nrrd", options.folder / "ranks.json"
    batch = [options.recon, "--batch", scan.folder, "-o", output, "--report", report, "--force", "--quiet"]
    batch += ["--device", options.device, *scan.volume_options()]
    seconds = []
    for _ in range(options.rounds):
        output.unlink(missing_ok=True)
        seconds.append(seconds_of(lambda: run(batch)))
    print(f"one process on all cores: {median_and_range(seconds)}", flush=True)
    scan.check("recon", scan.read_volume(output))
    alone = json.loads(report.read_text())["hash"]
    for ranks in options.ranks:
        command = ["mpirun", "--bind-to", "none", "--oversubscribe", "-n", ranks, *batch, "--mpi"]
        command += ["--threads", options.threads] if options.threads else []
        seconds = []
        for _ in range(options.rounds):
            output.unlink()
            seconds.append(seconds_of(lambda words=command: run(words)))
            result = json.loads(report.read_text())
            if result["hash"] != alone:
                raise SystemExit(f"{ranks} ranks give another volume than one process")
        stages = {stage: round(time, 2) for stage, time in result["seconds"].items() if time > 0.005}
        print(f"{ranks} ranks: {median_and_range(seconds)}, {result['slabs']} slabs, {stages}", flush=True)


if __name__ == "__main__":
    main()
