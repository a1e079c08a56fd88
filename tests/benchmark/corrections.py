"""RECON FOLDER: times each correction on a scan that has its flaw, beside the plain job on the same scan."""

import json

from measure import lab_job_parser, median_and_range, run, seconds_of, simulated_scan
from scans import Scan

FLAWS = ["--spectrum", "--scatter", 0.1, "--motion", 6, "--photons", 10000]
JOBS = {
    "inserts": ["motion=true", "scatter=auto", "beam_hardening=auto", "cone=true", "denoise=true", "auto=true"],
    "pins": ["metal=true", "auto=true"],
}


def flawed_scan(options, phantom):
    folder = options.folder / f"{phantom}-{options.size}"
    if not folder.exists():
        shape = ["--views", options.size, "--columns", options.size, "--rows", options.size]
        run([options.recon, "simulate", "-o", folder, *shape, "--phantom", phantom, *FLAWS, "--rays", 1, "--quiet"])
    return Scan(folder)


def time_job(options, scan, name, *more):
    """Prints the time, and the corrections that were applied."""
    volume, report = options.folder / "volume.nrrd", options.folder / "report.json"
    command = [options.recon, "--batch", scan.folder, "-o", volume, "--report", report, "--device", options.device]
    times = []
    for _ in range(options.rounds):
        times.append(seconds_of(lambda: run([*command, "--quiet", *scan.volume_options(), *more])))
        scan.check(name, scan.read_volume(volume), least=0.7)
        found = json.loads(report.read_text())
        volume.unlink()
        report.unlink()
    applied = [each for each, figures in found["corrections"].items() if figures.get("applied")]
    stages = {stage: round(time, 2) for stage, time in found["seconds"].items() if time > 0.1}
    spread = median_and_range(times)
    print(f"{scan.folder.name}, {name}: {spread}, applied {applied}, {stages}", flush=True)


def main():
    parser = lab_job_parser(__doc__)
    options = parser.parse_args()

    scan = simulated_scan(options.recon, options.folder, options.size)
    time_job(options, scan, "plain")
    time_job(options, scan, "--quality", "--quality")
    time_job(options, scan, "auto=true", "--set", "corrections.auto=true")
    for phantom, settings in JOBS.items():
        scan = flawed_scan(options, phantom)
        time_job(options, scan, "plain")
        for setting in settings:
            time_job(options, scan, setting, "--set", f"corrections.{setting}")


if __name__ == "__main__":
    main()
