"""Runs the engine beside the interpreter."""

import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import SupportsInt, TypedDict

from . import _core
from ._errors import ReconWarning
from ._exit import in_engine

_SECONDS_BETWEEN_POLLS = 0.05


class Options(TypedDict, total=False):
    """These are the command line's options of the same names. Limits are in bytes, and exclude the result itself."""

    device: str
    threads: int
    memory_limit: int | None
    device_memory_limit: int | None
    quality: bool
    progress: Callable[[float], object] | None
    """This is called in the calling thread with the share that is done. If it raises, the work stops."""


def _call_with(options: Options) -> _core.Call:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option {min(unknown)!r}; there are {', '.join(Options.__annotations__)}")

    def whole(name: str) -> int | None:
        value = options.get(name)
        if value is not None and not isinstance(value, SupportsInt):
            raise TypeError(f"{name} must be a number, not {value!r}")
        return None if value is None else int(value)

    limits = whole("memory_limit"), whole("device_memory_limit")
    return _core.Call(options.get("device", "auto"), whole("threads") or 0, *limits, bool(options.get("quality")))


def call_engine[Result](work: Callable[[_core.Call], Result], options: Options) -> Result:
    """The work gets a thread of its own, so that this one stays free for Ctrl-C, progress and warnings."""
    call = _call_with(options)
    future: Future[Result] = Future()

    def run() -> None:
        try:
            with in_engine(call):
                future.set_result(work(call))
        except BaseException as error:
            future.set_exception(error)

    # An executor would refuse work once the main thread has ended.
    worker = threading.Thread(target=run)
    progress = options.get("progress")
    shown = 0.0
    try:
        worker.start()
        while True:
            done, _ = wait([future], _SECONDS_BETWEEN_POLLS)
            for message in call.take_warnings():
                warnings.warn(message, ReconWarning, stacklevel=3)
            share = 1.0 if done and not future.exception() else call.share()
            if progress and share > shown:
                progress(shown := share)
            if done:
                return future.result()
    finally:
        with in_engine():
            call.cancel()
        if worker.is_alive():
            worker.join()
