"""Makes the wheel from a finished build. The arguments are the build's folder and the wheel's."""

import shutil
import sys
import tempfile
from pathlib import Path

from description import ROOT, STEM, WHEEL_NAME, write_dist_info
from libraries import bundle, needed_by
from licences import collect_licences
from wheel.wheelfile import WheelFile


def lay_out(build: Path, tree: Path) -> None:
    shutil.copytree(ROOT / "app/python/recon", tree / "recon", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(Path(__file__).with_name("_recon_command.py"), tree)
    shutil.copytree(ROOT / "data/demo", tree / f"{STEM}.data/data/share/recon/demo")
    # The program takes this for the prefix of an installed tree.
    native = tree / "recon.libs"
    shutil.copytree(ROOT / "io/mpi/plugin", native / "share/recon/mpi")

    module = "recon/_core.abi3.so"
    programs = {build / "bin/recon": native / "bin/recon", build / "python" / module: tree / module}
    libraries = needed_by(programs)
    bundle(programs, libraries, native / "lib")
    collect_licences(Path(sys.prefix).resolve(), libraries.values(), write_dist_info(tree) / "licenses")


def main(build: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=build) as scratch:
        tree, packed = Path(scratch, "tree"), Path(scratch, WHEEL_NAME)
        lay_out(build, tree)
        with WheelFile(packed, "w") as wheel:
            wheel.write_files(str(tree))
        print(shutil.move(packed, folder / WHEEL_NAME))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
