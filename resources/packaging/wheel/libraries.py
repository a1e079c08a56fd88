"""Gives programs private copies of the libraries that they need.

A library of the same name may be in the process already, such as PyTorch's libstdc++ or h5py's HDF5. A new file name
alone would not keep the two apart: the loader prefers any symbol that was loaded globally, and it merges the unique
symbols of C++ across the whole process. So every symbol of the copies gets a new name too.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

C_LIBRARY = re.compile(r"(ld-linux.*|lib(c|dl|m|pthread|resolv|rt|util))\.so")
# A process must have only one unwinder, the system's. So the programs load that first, and its copy keeps the names
# of its symbols. The copy only adds the arithmetic that an old system lacks.
UNWINDER = "libgcc_s.so.1"
# The environment's binutils have only these names.
NM, STRIP = "x86_64-conda-linux-gnu-nm", "x86_64-conda-linux-gnu-strip"


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def needed_by(programs: Iterable[Path]) -> dict[str, Path]:
    """Returns each library's file under the name by which it is loaded."""
    listing = output_of("env", "-u", "LD_LIBRARY_PATH", "-u", "LD_PRELOAD", "ldd", *programs)
    found = re.findall(r"^\t(\S+) => (.+?)(?: \(0x\w+\))?$", listing, re.MULTILINE)
    return {name: Path(place).resolve(strict=True) for name, place in found if not C_LIBRARY.match(name)}


def private_name(name: str) -> str:
    return name.replace(".so", "-recon.so", 1)


def rename_versions(file: Path) -> None:
    """Tools such as auditwheel take these versions for demands on the system, even where a copy provides them."""
    data = file.read_bytes()
    for start in (b"\0GLIBCXX_3.", b"\0CXXABI_1.", b"\0ZLIB_1.", b"\0GCC_1"):
        data = data.replace(start, start.lower())
    file.write_bytes(data)


def bundle(programs: dict[Path, Path], libraries: dict[str, Path], folder: Path) -> None:
    """Copies each program to its place, and the libraries into the folder."""
    copies = programs | {file: folder / private_name(name) for name, file in libraries.items()}
    renamed = [file for name, file in libraries.items() if name != UNWINDER]
    symbols = output_of(NM, "--dynamic", "--defined-only", "--without-symbol-versions", "-j", *renamed)
    with tempfile.NamedTemporaryFile("w") as new_symbols:
        new_symbols.writelines(f"{symbol} {symbol}.recon\n" for symbol in set(symbols.split()))
        new_symbols.flush()
        for original, copy in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            output_of(STRIP, "--strip-unneeded", "-o", copy, original)
            copy.chmod(0o755)
            output_of("patchelf", "--rename-dynamic-symbols", new_symbols.name, copy)
            # An RPATH, unlike a RUNPATH, comes before LD_LIBRARY_PATH.
            changes = ["--force-rpath", "--set-rpath", f"$ORIGIN/{os.path.relpath(folder, copy.parent)}"]
            for name in libraries:
                changes += ["--replace-needed", name, private_name(name)]
            changes += ["--add-needed", UNWINDER] if original in programs else ["--set-soname", copy.name]
            output_of("patchelf", *changes, copy)
            rename_versions(copy)
