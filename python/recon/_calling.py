"""Runs the engine beside the interpreter."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypedDict

from . import _core
from ._errors import ReconWarning

_SECONDS_BETWEEN_LOOKS = 0.05


class Options(TypedDict, total=False):
    """The command line's options of the same names. Limits are in bytes, besides the result itself."""

    device: str
    threads: int
    memory_limit: int | None
    device_memory_limit: int | None
    progress: Callable[[float], object] | None
    """Told the share that is done, in the calling thread. If it raises, the work stops."""


def call_engine[Result](work: Callable[[_core.Call], Result], options: Options) -> Result:
    """The work gets a thread of its own, so that this one stays free for Ctrl-C, progress and warnings."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option {min(unknown)!r}; there are {', '.join(Options.__annotations__)}")
    limits = options.get("memory_limit"), options.get("device_memory_limit")
    call = _core.Call(options.get("device", "auto"), options.get("threads", 0), *limits)
    progress = options.get("progress")
    shown = 0.0
    with ThreadPoolExecutor(1) as pool:
        try:
            future = pool.submit(work, call)
            while True:
                done, _ = wait([future], _SECONDS_BETWEEN_LOOKS)
                for message in call.take_warnings():
                    warnings.warn(message, ReconWarning, stacklevel=3)
                share = 1.0 if done and not future.exception() else call.share()
                if progress and share > shown:
                    progress(shown := share)
                if done:
                    return future.result()
        finally:
            call.cancel()
