"""Keeps threads out of the engine while the interpreter ends.

Python stops a daemon thread by unwinding it when it next takes the GIL, which aborts the process under C++ frames.
"""

import atexit
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from . import _core

# There is no lock, because a fork could inherit it while it is held. Instead, a thread enters and then reads the
# flag, and the exit does the reverse.
_inside: dict[threading.Thread, _core.Call | None] = {}
_ending = False


@contextmanager
def in_engine(call: _core.Call | None = None) -> Iterator[None]:
    """Wrap all that releases the GIL in this. The exit cancels `call`, and waits for the block to end."""
    thread = threading.current_thread()
    if thread is threading.main_thread() or thread in _inside:
        yield
        return
    _inside[thread] = call
    if _ending and thread.daemon:
        del _inside[thread]
        threading.Event().wait()
    try:
        yield
    finally:
        del _inside[thread]


@atexit.register
def _empty_the_engine() -> None:
    global _ending
    _ending = True
    inside = _inside.copy()
    for call in filter(None, inside.values()):
        call.cancel()
    while any(thread in _inside and thread.is_alive() for thread in inside):
        time.sleep(0.005)
