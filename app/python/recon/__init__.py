"""Reconstructs cone-beam CT scans on the GPU or the CPU, with the same bits as the command line."""

from . import _core
from ._calling import Options
from ._errors import DeviceError, Error, InputError, ReconWarning, ResourceError, ResultError
from ._operations import Calibration, calibrate, diff, project, read_volume, reconstruct, reconstruct_to_file
from ._projector import Projector
from ._values import Grid, Scan, Settings, Volume

__version__ = _core.version()

__all__ = [
    "Calibration",
    "DeviceError",
    "Error",
    "Grid",
    "InputError",
    "Options",
    "Projector",
    "ReconWarning",
    "ResourceError",
    "ResultError",
    "Scan",
    "Settings",
    "Volume",
    "calibrate",
    "diff",
    "project",
    "read_volume",
    "reconstruct",
    "reconstruct_to_file",
]
