"""RECON FOLDER: times whole processes with the corrections and the formats that labs use, beside a plain one."""

import json
import shutil
from collections import defaultdict

from measure import lab_job_parser, median_and_range, run, seconds_of, simulated_scan

WHOLE_NUMBERS = "output.type=uint16"
CORRECTED = (
    "geometry.axis_column_px=auto",
    "corrections.rings=true",
    "corrections.drift=true",
    "corrections.outliers=true",
    "corrections.beam_hardening=[0,1,0.05]",
)
JOBS = {
    "float NRRD": ("v.nrrd",),
    "corrected, 16-bit TIFF slices": ("v_%04d.tif", WHOLE_NUMBERS, *CORRECTED),
    "16-bit TIFF slices": ("v_%04d.tif", WHOLE_NUMBERS),
    "16-bit NRRD": ("v.nrrd", WHOLE_NUMBERS),
    "DICOM": ("v.dcm",),
    "compressed TIFF": ("v.tif", "output.compress=true"),
    ".nii.gz": ("v.nii.gz",),
    "OME-Zarr": ("v.zarr",),
    "compressed OME-Zarr": ("v.zarr", "output.compress=true"),
    "16-bit OME-Zarr": ("v.zarr", WHOLE_NUMBERS),
    "Paganin": ("v.nrrd", "corrections.paganin=1e5"),
}


def run_job(options, scan, name):
    """Returns the seconds and the report. The plain job's volume is held against the phantom."""
    file, *settings = JOBS[name]
    folder = options.folder / "out"
    folder.mkdir()
    command = [options.recon, "--batch", scan.folder, "-o", folder / file, "--report", folder / "report.json"]
    command += ["--device", options.device, "--quiet", *scan.volume_options()]
    seconds = seconds_of(lambda: run(command + [word for setting in settings for word in ("--set", setting)]))
    report = json.loads((folder / "report.json").read_text())
    if file == "v.nrrd" and not settings:
        scan.check(name, scan.read_volume(folder / file))
    shutil.rmtree(folder)
    return seconds, report


def main():
    parser = lab_job_parser(__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    options = parser.parse_args()

    scan = simulated_scan(options.recon, options.folder, options.size, tilt_deg=0.5)
    _, plain = run_job(options, scan, "float NRRD")
    times = defaultdict(list)
    for number in range(options.rounds):
        for name in options.jobs:
            seconds, report = run_job(options, scan, name)
            if not any("corrections" in word for word in JOBS[name]) and report["hash"] != plain["hash"]:
                raise SystemExit(f"{name}: the voxels are not those of the plain job")
            times[name].append(seconds)
            if number == options.rounds - 1:
                stages = {stage: round(time, 2) for stage, time in report["seconds"].items() if time > 0.005}
                spread = median_and_range(times[name])
                print(f"{name}: {spread}, {stages}", flush=True)


if __name__ == "__main__":
    main()
