"""The wheel's name and metadata, from pyproject.toml and the version in CMakeLists.txt."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
[VERSION] = re.findall(r"project\(recon VERSION ([0-9.]+)", (ROOT / "CMakeLists.txt").read_text("utf-8"))
STEM = f"{PROJECT['name']}-{VERSION}"
# The versions of Python and of the sysroot in environment.yml.
TAG = "cp312-abi3-manylinux_2_28_x86_64"
WHEEL_NAME = f"{STEM}-{TAG}.whl"


def metadata() -> str:
    fields = [
        "Metadata-Version: 2.1",
        f"Name: {PROJECT['name']}",
        f"Version: {VERSION}",
        f"Summary: {PROJECT['description']}",
        f"Requires-Python: {PROJECT['requires-python']}",
        *(f"Requires-Dist: {need}" for need in PROJECT["dependencies"]),
    ]
    return "\n".join(fields) + "\n"


def write_dist_info(parent: Path) -> Path:
    folder = parent / f"{STEM}.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(metadata(), "utf-8")
    (folder / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: recon\nRoot-Is-Purelib: false\nTag: {TAG}\n")
    scripts = "".join(f"{name} = {function}\n" for name, function in PROJECT["scripts"].items())
    (folder / "entry_points.txt").write_text(f"[console_scripts]\n{scripts}")
    return folder
