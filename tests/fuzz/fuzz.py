"""Fuzzes each of the project's parsers in turn, from samples that it makes. Exits with 1 if one has failed."""

import argparse
import gzip
import json
import os
import re
import shutil
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import binary_scanners as binary
import tiff_scanners as tiff
from phantom import Scan
from program import PROGRAM, recon

# Small, so that few mutations fall on pixels.
binary.Scan = tiff.Scan = partial(Scan, columns=8, rows=6, views=4)

CIRCLE = "source_to_axis_mm = 100\nsource_to_detector_mm = 200\npixel_mm = 1\n"
MATRICES = """200 3.5 0 350  0 2.5 -200 250  0 1 0 100
-3.5 200 0 350  -2.5 0 -200 250  -1 0 0 100
-200 -3.5 0 350  0 -2.5 -200 250  0 -1 0 100
3.5 -200 0 350  2.5 0 -200 250  1 0 0 100
"""
TABLES = ["nr;angle\n1;0,5\n2;90\n3;180\n4;270\n", "0\t1.5\n1\t-2\n0.5\t1\n3\t2\n", "1, 1.1, 0.9, 1\n", MATRICES]


def simulated(folder):
    recon("simulate", "-o", folder, "--views", 4, "--columns", 8, "--rows", 6, "--phantom", "rod", "--compress")


def with_table(key, geometry):
    def save(folder):
        simulated(folder)
        section, name = key.split(".")
        parts = {"projections": 'files = "view_*.tif"\n', "geometry": geometry}
        parts[section] += f'{name} = "table.csv"\n'
        recon("info", folder, "-o", folder / "views.geom")
        (folder / "scan.toml").write_text("".join(f"[{section}]\n{keys}" for section, keys in parts.items()))
        (folder / "views.geom").rename(folder / "table.csv")

    return save


def volume(name, *options):
    def save(folder):
        simulated(folder)
        recon("--batch", folder, "-o", folder / name, "--set", "output.type=uint16", *options)

    return save


def sharded_zarr(folder):
    """The one shard has one chunk, and then its index."""
    codecs = [{"name": "transpose", "configuration": {"order": [2, 0, 1]}}, {"name": "bytes"}, {"name": "gzip"}]
    shards = {"chunk_shape": [2, 3, 4], "codecs": codecs, "index_codecs": [{"name": "bytes"}]}
    array = {"zarr_format": 3, "shape": [2, 3, 4], "data_type": "uint8", "fill_value": 0}
    array["chunk_grid"] = {"name": "regular", "configuration": {"chunk_shape": [2, 3, 4]}}
    array["chunk_key_encoding"] = {"name": "default", "configuration": {"separator": "."}}
    array["codecs"] = [{"name": "sharding_indexed", "configuration": shards}]
    chunk = gzip.compress(bytes(range(24)))
    (folder / "out.zarr").mkdir()
    (folder / "out.zarr/zarr.json").write_text(json.dumps(array))
    (folder / "out.zarr/c.0.0.0").write_bytes(chunk + struct.pack("<2Q", 0, len(chunk)))


def journal(folder):
    (folder / "out.journal").write_text('{"build":"1","settings":{"volume":{"size":[1,2,3]}}}\n0 ab\n1 cd\n')


def alone(save):
    """Without their images, whose listing would take most of the time."""

    def save_text(folder):
        save(folder)
        for image in folder.glob("*.tif"):
            image.unlink()

    return save_text


# What makes the samples, the file that is fuzzed, and what is opened: a pattern, or a word of target.cpp's.
TARGETS = {
    "scan-file": (simulated, "scan.toml", "scan.toml"),
    "angles": (with_table("geometry.angles_file", CIRCLE), "table.csv", "scan.toml"),
    "shifts": (with_table("geometry.shifts_file", CIRCLE + "angle_step_deg = 90\n"), "table.csv", "scan.toml"),
    "vectors": (with_table("geometry.vectors_file", ""), "table.csv", "scan.toml"),
    "matrices": (with_table("geometry.matrices_file", ""), "table.csv", "scan.toml"),
    "nikon": (alone(tiff.nikon_with_ctdata), "*.xtekct", "*.xtekct"),
    "bruker": (alone(tiff.bruker), "*.log", "*.log"),
    "bruker-shifts": (alone(tiff.bruker_with_transform), "*.csv", "*.log"),
    "waygate": (alone(tiff.waygate), "*.pca", "*.pca"),
    "flexray": (alone(tiff.flexray), "*settings*.txt", "*settings*.txt"),
    "rx": (alone(tiff.rx_solutions), "*.xml", "*.xml"),
    "ctsimu": (tiff.ctsimu, "*.json", "*.json"),
    "rtk": (tiff.rtk, "*.xml", "*.xml"),
    "varian": (binary.varian, "Scan.xml", "Scan.xml"),
    "elekta": (binary.elekta, "_Frames.xml", "_Frames.xml"),
    "xim": (binary.varian, "*.xim", "images"),
    "his": (binary.elekta, "*.his", "images"),
    "zeiss": (binary.zeiss, "*.txrm", "*.txrm"),
    "dicom": (binary.dicom_frames, "*.dcm", "*.dcm"),
    **{f"dicom-{c}": (partial(binary.dicom_packed, codec=c), "*.dcm", "images") for c in binary.DICOM_CODECS},
    "nxtomo": (binary.nxtomo, "*.nx", "*.nx"),
    "tiff": (volume("out.tif", "--set", "output.compress=true"), "out.tif", "images"),
    "nrrd": (volume("out.nrrd", "--set", "output.compress=true"), "out.nrrd", "images"),
    "mha": (volume("out.mha"), "out.mha", "images"),
    "zarr-ome": (volume("out.zarr"), ".zattrs", "out.zarr"),
    "zarr-2": (volume("out.zarr"), ".zarray", "out.zarr"),
    "zarr-blosc": (volume("out.zarr"), "0/0/0/0", "out.zarr"),
    "zarr-3": (sharded_zarr, "zarr.json", "out.zarr"),
    "zarr-shard": (sharded_zarr, "c.0.0.0", "out.zarr"),
    "journal": (journal, "out.journal", "journal"),
}
# HDF5, Teem and MetaIO leak when they refuse a file.
LEAKING = {"nxtomo", "nrrd", "mha"}


def prepare(name, folder):
    """Returns the environment of target.cpp."""
    save, pattern, subject = TARGETS[name]
    scan = folder / "scan"
    shutil.rmtree(scan, ignore_errors=True)
    scan.mkdir(parents=True)
    save(scan)
    file = min(scan.rglob(pattern))
    opened = subject if subject in ("images", "journal") else min(scan.rglob(subject))
    return {"FUZZ_FILE": str(file), "FUZZ_SUBJECT": str(opened)}


def fuzz(name, folder, seconds):
    settings = prepare(name, folder)
    corpus = folder / "corpus"
    corpus.mkdir(exist_ok=True)
    shutil.copy(settings["FUZZ_FILE"], corpus / "sample")
    for number, table in enumerate(TABLES if TARGETS[name][1] == "table.csv" else []):
        (corpus / f"table{number}").write_text(table)
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=2048", "-close_fd_mask=3"]
    settings["ASAN_OPTIONS"] = f"detect_leaks={int(name not in LEAKING)}"
    if name == "nxtomo":
        # HDF5 asks for what a block claims, and gives up before it touches that. So only resident memory counts.
        settings["ASAN_OPTIONS"] += ":allocator_may_return_null=1:max_allocation_size_mb=4096"
    limits.append(f"-malloc_limit_mb={4097 if name == 'nxtomo' else 400}")
    with open(folder / "log", "w") as log:
        command = [PROGRAM.with_name("recon_fuzz"), *limits, f"-artifact_prefix={folder}/", corpus]
        status = subprocess.run(command, env=os.environ | settings, stderr=log).returncode
    lines = (folder / "log").read_text(errors="replace")
    last = re.findall(r"ERROR: .*|SUMMARY: .*|Done \d+ runs.*|#\d+: cov.*", lines) or ["see its log"]
    print(f"{name}: {last[-1]}", flush=True)
    return status == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for each target's corpus, log and findings")
    parser.add_argument("targets", nargs="*", default=list(TARGETS), help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=180, help="for each target")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = list(
            pool.map(lambda name: fuzz(name, options.folder.resolve() / name, options.seconds), options.targets)
        )
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
