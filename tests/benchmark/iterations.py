"""RECON FOLDER: times forward projection, SIRT and CGLS beside ASTRA, on a GPU.

Both programs' residuals are measured by ASTRA's projector, against the same line integrals.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from measure import interleave, print_table, run, seconds_of, simulated_scan
from peers import float_views_options
from with_astra import Astra, OnDevice

ITERATIONS = 20


def projection_candidates(recon, folder, size):
    scan = simulated_scan(recon, folder, size)
    volume, views = folder / "volume.nrrd", folder / "views.nrrd"
    run([recon, "--batch", scan.folder, "-o", volume, *scan.volume_options(), "--quiet", "--force"])
    peer = Astra(scan)
    peer.volume[:] = scan.read_volume(volume)
    peer.views.fill(0)
    on_device = OnDevice(peer)
    on_device.project()
    theirs = on_device.middle_row()

    def ours():
        result = json.loads(run([recon, "project", volume, scan.folder, "-o", views, "--force", "--json", "--quiet"]))
        row = scan.read_volume(views)[:, scan.rows - 1 - scan.rows // 2]
        apart = np.linalg.norm(row - theirs) / np.linalg.norm(theirs)
        print(f"recon's projections are {apart:.1e} from ASTRA's")
        if not apart < 0.01:
            raise SystemExit("the projections differ")
        return {("projection", "recon"): result["seconds"]["project"]}

    return [ours, lambda: {("projection", "ASTRA"): seconds_of(on_device.project)}]


def solver_candidates(recon, folder, size):
    scan = simulated_scan(recon, folder, size)
    peer = Astra(scan)
    common = [scan.folder, *float_views_options(scan, folder), *scan.volume_options()]
    # Then both solve for the same voxels.
    common += ["--set", "reconstruction.extend=false", "--set", f"reconstruction.iterations={ITERATIONS}"]

    def ours(method):
        settings = [*common, "--set", f"reconstruction.method={method}"]
        output = folder / "solved.nrrd"
        summary = run([recon, "--batch", *settings, "-o", output, "--force"])
        print(f"{method}, recon: residual {peer.residual(scan.read_volume(output)):.5f}")

        def candidate():
            result = json.loads(run([recon, "bench", *settings, "--runs", 1, "--json", "--quiet"]))
            if result["hash"] not in summary:
                raise SystemExit("recon bench gave another volume than recon --batch")
            print({stage: time["median"] for stage, time in result["seconds"].items()})
            return {(method, "recon"): result["seconds"]["total"]["median"]}

        return candidate

    def theirs(method):
        def candidate():
            peer.volume.fill(0)
            seconds = seconds_of(lambda: peer.solve(f"{method.upper()}3D_CUDA", ITERATIONS))
            print(f"{method}, ASTRA: residual {peer.residual(peer.volume):.5f}")
            return {(method, "ASTRA"): seconds}

        return candidate

    return [program(method) for method in ("sirt", "cgls") for program in (ours, theirs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recon", help="the program")
    parser.add_argument("folder", type=Path, help="for the scans and the volumes")
    parser.add_argument("--only", choices=["projection", "solvers"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for name, candidates, size in (("solvers", solver_candidates, 512), ("projection", projection_candidates, 1024)):
        if options.only in (None, name):
            print_table(interleave(candidates(options.recon, options.folder, size), options.rounds, warm_up=False))


if __name__ == "__main__":
    main()
