"""Runs recon beside the peers that are installed: ASTRA on a GPU, RTK and Plastimatch on the CPU."""

import argparse
import importlib.util
import json
import os
import shutil
import sys
from pathlib import Path

from measure import interleave, print_table, run, seconds_of, simulated_scan
from peer_inputs import write_for_plastimatch, write_for_rtk

HERE = Path(__file__).parent


def whole_process(name, scan, command, output, arrange=lambda volume: volume, least=0.9, **environment):
    def candidate():
        output.unlink(missing_ok=True)
        seconds = seconds_of(lambda: run(command, **environment))
        print(f"{name}: correlation {scan.check(name, arrange(scan.read_volume(output)), least):.4f} with the phantom")
        output.unlink()
        return {("whole process", name): seconds}

    return candidate


def float_views_options(scan, folder):
    scan.line_integrals().tofile(folder / "views.raw")
    raw = {
        "files": json.dumps(str(folder.resolve() / "views.raw")),
        "values": "line_integral",
        "raw_type": "float32",
        "image_size_px": [scan.columns, scan.rows],
        "flat": "",
        "dark": "",
    }
    return [word for key, value in raw.items() for word in ("--set", f"projections.{key}={value}")]


def recon_in_memory(options, scan):
    """From the same float32 line integrals that ASTRA gets. The hash ties each run to a volume that was checked."""
    common = [scan.folder, *float_views_options(scan, options.folder), *scan.volume_options(), "--device", "cuda"]
    output = options.folder / "floats.nrrd"
    summary = run([options.recon, "--batch", *common, "-o", output, "--force"])
    scan.check("recon", scan.read_volume(output))
    output.unlink()

    def candidate():
        result = json.loads(run([options.recon, "bench", *common, "--runs", 1, "--json", "--quiet"]))
        if result["hash"] not in summary:
            raise SystemExit("recon bench gave another volume than recon --batch")
        seconds = {stage: time["median"] for stage, time in result["seconds"].items()}
        print(f"recon: {result['backproject_gups']['median']:.0f} GUPS, {seconds}")
        return {("back-projection", "recon"): seconds["backproject"], ("memory to memory", "recon"): seconds["total"]}

    return candidate


def coarse_voxels(options, scan, name, *settings):
    """Back-projects into voxels of two pixels."""
    half = options.size // 2
    settings = (f"volume.size=[{half},{half},{half}]", f"volume.voxel_mm={2 * scan.voxel}", *settings)
    command = [options.recon, "bench", scan.folder, *scan.volume_options(), "--device", "cuda", "--runs", 1]
    command += [word for setting in settings for word in ("--set", setting)]

    def candidate():
        result = json.loads(run([*command, "--json", "--quiet"]))
        print(f"coarse voxels, {name}: {result['backproject_gups']['median']:.0f} GUPS")
        seconds = {stage: time["median"] for stage, time in result["seconds"].items()}
        return {("coarse voxels", name): seconds["backproject"], ("coarse, in all", name): seconds["total"]}

    return candidate


def astra_in_memory(scan):
    from with_astra import Astra, OnDevice

    peer = Astra(scan)
    on_device = OnDevice(peer)

    def candidate():
        backprojection = seconds_of(on_device.backproject)
        on_device.check()
        peer.volume.fill(0)
        fdk = seconds_of(peer.fdk)
        scan.check("ASTRA", peer.volume)
        return {("back-projection", "ASTRA"): backprojection, ("memory to memory", "ASTRA"): fdk}

    return candidate


def gpu_candidates(options, scan):
    yield recon_in_memory(options, scan)
    yield coarse_voxels(options, scan, "recon")
    yield coarse_voxels(options, scan, "recon, binned", "projections.bin=2")
    if installed("ASTRA", importlib.util.find_spec("astra")):
        yield astra_in_memory(scan)
        output = options.folder / "astra.raw"
        yield whole_process("ASTRA", scan, [sys.executable, HERE / "with_astra.py", scan.folder, output], output)


def cpu_candidates(options, scan):
    folder, size, threads = options.folder / f"inputs-{options.size}", options.size, str(options.threads)
    folder.mkdir(exist_ok=True)
    output = options.folder / "peer.mha"
    if installed("RTK", importlib.util.find_spec("itk")):
        write_for_rtk(scan, folder)
        files = [folder / "views.mha", folder / "geometry.xml", output]
        yield whole_process(
            "RTK",
            scan,
            [sys.executable, HERE / "with_rtk.py", *files, size, scan.voxel],
            output,
            arrange=lambda volume: volume.transpose(1, 0, 2)[:, ::-1],
            ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS=threads,
        )
    if installed("Plastimatch", shutil.which("plastimatch")):
        write_for_plastimatch(scan, folder)
        grid = ["-r", f"{size} " * 3, "-z", f"{size * scan.voxel} " * 3]
        command = ["plastimatch", "fdk", "-I", folder, "-O", output, *grid, "-f", "ramp", "-A", "cpu", "-X", "c"]
        # It takes the nearest pixel, and filters without padding.
        yield whole_process("Plastimatch", scan, command, output, least=0.7, OMP_NUM_THREADS=threads)


def installed(name, found):
    if not found:
        print(f"{name} is not installed, and is left out")
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recon", help="the program")
    parser.add_argument("folder", type=Path, help="for the scan and the volumes")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--size", type=int, default=1024, help="views, pixels and voxels along each edge")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--warm-up", action=argparse.BooleanOptionalAction, default=True, help="one more round first")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()

    scan = simulated_scan(options.recon, options.folder, options.size)
    output = options.folder / "recon.nrrd"
    batch = [options.recon, "--batch", scan.folder, "-o", output, *scan.volume_options(), "--quiet"]
    batch += ["--device", options.device, "--threads", options.threads]
    peers = (gpu_candidates if options.device == "cuda" else cpu_candidates)(options, scan)
    print_table(interleave([whole_process("recon", scan, batch, output), *peers], options.rounds, options.warm_up))


if __name__ == "__main__":
    main()
