"""The hooks that pip calls (PEP 517). They take the same road as resources/scripts/build-wheel."""

import os
import platform
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

# pip would refuse the wheel too, but only after the whole build.
if sys.version_info < (3, 12) or (platform.system(), platform.machine()) != ("Linux", "x86_64"):  # noqa: UP036
    sys.exit("recon needs Python 3.12 or later, on Linux for x86-64")

from description import ROOT, STEM, WHEEL_NAME, metadata, write_dist_info


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    return write_dist_info(Path(metadata_directory)).name


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    command = ["bash", str(ROOT / "resources/scripts/build-wheel"), wheel_directory]
    subprocess.run(command, env=os.environ | {"RECON_RATTLER_PYTHON": sys.executable}, check=True)
    return WHEEL_NAME


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")[:-1]
    path = Path(sdist_directory, f"{STEM}.tar.gz")
    with tarfile.open(path, "w:gz") as archive, tempfile.NamedTemporaryFile("w", encoding="utf-8") as info:
        for name in tracked:
            archive.add(ROOT / name, f"{STEM}/{name}")
        print(metadata(), end="", file=info, flush=True)
        archive.add(info.name, f"{STEM}/PKG-INFO")
    return path.name
