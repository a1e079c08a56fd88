"""Works the desktop app with the mouse on a virtual display, and takes pictures of its window."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageGrab
from scans import Scanner

WIDTH, HEIGHT = 1280, 800
# The status bar is cut off, because it names a temporary folder.
STATUS_BAR = 22

PROJECTIONS_TAB = "ctrl+1"
PREVIEW_TAB = "ctrl+2"
DIFFERENCE_TAB = "ctrl+5"
QUALITY_TAB = "ctrl+7"
RECONSTRUCT = "ctrl+r"
CHECK = "ctrl+k"

# These are the places of the controls in a window of that size.
SETTINGS_TAB = (38, 71)
AXIS_COLUMN_UP = (287, 324)
FIRST_FOUND_SWITCH = (133, 136)
NOWHERE = (700, 37)


def _xdotool(*arguments: object) -> str:
    return subprocess.run(["xdotool", *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def _wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain until {what}")
        time.sleep(0.2)


@dataclass
class App:
    process: subprocess.Popen[bytes]
    home: Path

    def click(self, place: tuple[int, int], times: int = 1) -> None:
        _xdotool("mousemove", *place, "click", "--repeat", times, 1, "mousemove", *NOWHERE)
        self.wait_until_idle()

    def press(self, *keys: str) -> None:
        _xdotool("key", *keys)
        self.wait_until_idle()

    def enter(self, text: str) -> None:
        """Replaces the text of the field that has the focus."""
        _xdotool("key", "ctrl+a", "type", text)
        self.press("Return")

    def answer(self, text: str) -> None:
        """Enters the text in a dialog. With no window manager, that must be under the pointer."""
        _xdotool("mousemove", WIDTH // 2, HEIGHT // 2)
        self.enter(text)

    def drag(self, start: tuple[int, int], end: tuple[int, int]) -> None:
        _xdotool("mousemove", *start, "mousedown", 1, "mousemove", *end, "mouseup", 1, "mousemove", *NOWHERE)
        self.wait_until_idle()

    def run(self, shortcut: str) -> None:
        """Presses a shortcut that starts a run, and waits for the run's report."""

        def reports() -> int:
            return len(list(self.home.glob("recon-work/*/run-*.json")))

        before = reports()
        self.press(shortcut)
        _wait_until(lambda: reports() > before, "the run ended")
        self.wait_until_idle()

    def wait_until_idle(self) -> None:
        pid = str(self.process.pid)

        def ticks() -> int:
            """Counts the app's processor time, with that of the worker that makes its previews."""
            listing = ["ps", "--no-headers", "-o", "pid", "--pid", pid, "--ppid", pid]
            pids = subprocess.run(listing, check=True, capture_output=True, text=True).stdout.split()
            stats = [Path(f"/proc/{each}/stat").read_text().split() for each in pids]
            return sum(int(fields[13]) + int(fields[14]) for fields in stats)

        def idle() -> bool:
            before = ticks()
            time.sleep(2)
            # The app keeps looking for new files, which takes up to a twentieth of its time.
            return ticks() - before < 10

        _wait_until(idle, "the app was idle")

    def picture(self) -> Image.Image:
        return ImageGrab.grab((0, 0, WIDTH, HEIGHT - STATUS_BAR))


@contextmanager
def app_with(scanner: Scanner, scan: Path) -> Iterator[App]:
    """Starts the app in an empty home folder, so that it neither reads nor changes the user's preferences."""
    home = scanner.new_folder()
    environment = os.environ | {"HOME": str(home), "XDG_CONFIG_HOME": str(home / ".config")}
    with subprocess.Popen([scanner.program.with_name("recon-app"), scan], env=environment) as process:
        try:
            app = App(process, home)
            app.wait_until_idle()
            window = _xdotool("search", "--onlyvisible", "--pid", process.pid).split()[-1]
            _xdotool("windowsize", window, WIDTH, HEIGHT, "windowmove", window, 0, 0, "windowfocus", window)
            app.wait_until_idle()
            yield app
        finally:
            process.terminate()


def projections(scanner: Scanner) -> Image.Image:
    with app_with(scanner, scanner.whole_gear) as app:
        app.press(PROJECTIONS_TAB)
        return app.picture()


def preview(scanner: Scanner) -> Image.Image:
    with app_with(scanner, scanner.whole_gear) as app:
        app.press(PREVIEW_TAB)
        app.click(AXIS_COLUMN_UP, times=25)
        return app.picture()


def quality(scanner: Scanner) -> Image.Image:
    with app_with(scanner, scanner.whole_gear) as app:
        app.press(QUALITY_TAB)
        return app.picture()


def volume(scanner: Scanner) -> Image.Image:
    with app_with(scanner, scanner.whole_gear) as app:
        app.run(RECONSTRUCT)
        app.run(CHECK)
        return app.picture()


def difference(scanner: Scanner) -> Image.Image:
    with app_with(scanner, scanner.whole_gear) as app:
        app.run(RECONSTRUCT)
        app.click(SETTINGS_TAB)
        app.press("ctrl+f", *"rings")
        app.click(FIRST_FOUND_SWITCH)
        app.run(RECONSTRUCT)
        app.press(DIFFERENCE_TAB)
        return app.picture()
