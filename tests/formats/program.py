"""Runs the program that RECON_PROGRAM names."""

import json
import os
import subprocess

import nrrd
from phantom import Volume


def recon(*arguments, status=0):
    done = subprocess.run([os.environ["RECON_PROGRAM"], *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def info(scan, *arguments):
    return json.loads(recon("info", scan, "--json", *arguments).stdout)


def read_nrrd(path):
    values, header = nrrd.read(str(path), index_order="C")
    if "recon_window" in header:
        low, high = json.loads(header["recon_window"])
        values = low + values * ((high - low) / (256**values.itemsize - 1))
    return Volume(values, header["space origin"], header["space directions"])


def reconstruct(scan, folder, *arguments):
    """The volume and the report."""
    recon("--batch", scan, "-o", folder / "out.nrrd", "--report", folder / "out.json", "--force", *arguments)
    return read_nrrd(folder / "out.nrrd"), json.loads((folder / "out.json").read_text())


def refusal(scan, folder, *arguments):
    return recon("--batch", scan, "-o", folder / "out.nrrd", *arguments, status=2).stderr
