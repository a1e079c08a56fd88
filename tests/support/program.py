"""Runs the program that RECON_PROGRAM names, on the device that RECON_DEVICE does."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

PROGRAM = Path(os.environ["RECON_PROGRAM"])
DEVICE = os.environ.get("RECON_DEVICE", "cpu")
SANITIZED = b"__sanitizer_print_stack_trace" in PROGRAM.read_bytes()
PATIENCE_S = 120


def run(*words, errors="replace", **options):
    """A program that hangs fails the test."""
    return subprocess.run(list(map(str, words)), capture_output=True, errors=errors, timeout=PATIENCE_S, **options)


def recon(*arguments, status=0):
    done = run(PROGRAM, *arguments)
    assert done.returncode == status, done.stderr
    return done


@contextmanager
def running(*arguments, until):
    """Yields the program's process once its standard error has shown the text `until`, and kills it afterwards."""
    words = list(map(str, [PROGRAM, *arguments]))
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace") as process:
        watchdog = threading.Timer(PATIENCE_S, process.kill)
        watchdog.start()
        try:
            assert any(until in line for line in process.stderr), f"the program ended without printing {until}"
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def sets(*settings):
    """Puts --set before each setting."""
    return [word for setting in settings for word in ("--set", setting)]


def info(scan, *arguments):
    return json.loads(recon("info", scan, "--json", *arguments).stdout)


def refusal(scan, folder, *arguments):
    return recon("--batch", scan, "-o", folder / "out.nrrd", *arguments, status=2).stderr


def injecting(**settings):
    """Returns the words to put before a command. fault_injector.cpp explains the settings."""
    words = [f"{name}={value}" for name, value in settings.items()]
    return ["env", f"LD_PRELOAD={PROGRAM.parent / 'libfault_injector.so'}", *words]


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())
