"""Collects the licences of the conda packages whose code is in the wheel."""

import json
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

# These leave no library of their own.
COMPILED_IN = {
    "cli11",
    "cuda-cudart-static_linux-64",
    "dlpack",
    "eigen",
    "nanobind",
    "nlohmann_json",
    "tomlplusplus",
    "xxhash",
}
# These share a licence, which they put into the environment. All others leave theirs in conda's cache.
OF_GCC = {"libgcc", "libstdcxx"}


def collect_licences(prefix: Path, libraries: Iterable[Path], folder: Path) -> None:
    files = {str(library.relative_to(prefix)) for library in libraries if library.is_relative_to(prefix)}
    folder.mkdir()
    lines = ["This wheel holds code of these conda-forge packages. The folders beside this file hold their licences.\n"]
    for record in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(record.read_bytes())
        if package["name"] not in COMPILED_IN and files.isdisjoint(package["files"]):
            continue
        lines.append(f"{package['name']} {package['version']} ({package['build']}): {package['license']}")
        texts = Path(package["extracted_package_dir"], "info/licenses")
        if package["name"] in OF_GCC:
            texts = prefix / "share/licenses/libstdc++"
        if not texts.exists():
            sys.exit(f"The licence of {package['name']} is not in {texts}. Delete {prefix}, and try again.")
        shutil.copytree(texts, folder / package["name"])
    (folder / "THIRD-PARTY.txt").write_text("\n".join(lines) + "\n", "utf-8")
