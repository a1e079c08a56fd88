"""Reads what the program has reconstructed."""

import json

import nrrd
import numpy as np
from phantom import Volume
from program import recon


def read_nrrd(path):
    values, header = nrrd.read(str(path), index_order="C")
    if "recon_window" in header:
        low, high = json.loads(header["recon_window"])
        values = low + values * ((high - low) / (256**values.itemsize - 1))
    return Volume(values, header["space origin"], header["space directions"])


def reconstruct(scan, folder, *arguments):
    """Returns the volume and the report."""
    recon("--batch", scan, "-o", folder / "out.nrrd", "--report", folder / "out.json", "--force", *arguments)
    return read_nrrd(folder / "out.nrrd"), json.loads((folder / "out.json").read_text())


def relative_l2(values, reference):
    return np.linalg.norm(values - reference) / np.linalg.norm(reference)
