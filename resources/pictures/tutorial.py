"""Follows docs/tutorial.md, with the commands that stand on that page, and keeps what it sees."""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import screenshots
from PIL import Image
from scans import Scanner

PAGE = Path(__file__).parents[2] / "docs/tutorial.md"

# These are the places of the controls, and of the bore's edges, in the window that screenshots.py opens.
LOG_BOOK = {(200, 155): "80", (200, 182): "160", (160, 209): "0.5", (200, 236): "360"}
STRAIGHTEN = (673, 103)
IMPROVE = (760, 103)
RULER = (675, 103)
BORE = (551, 595), (622, 595)
FIGURE = (201, 38)

Pictures = dict[str, Image.Image]


def _blocks(language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", PAGE.read_text(), re.DOTALL)


def _follow(scanner: Scanner, commands: list[str]) -> Path:
    folder = scanner.new_folder()
    environment = os.environ | {"PATH": f"{scanner.program.parent}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-e", "-c", "".join(commands)], check=True, cwd=folder, env=environment)
    return folder


@cache
def _in_the_app(scanner: Scanner) -> Pictures:
    folder = _follow(scanner, _blocks("sh")[:1])
    with screenshots.app_with(scanner, folder / "gear") as app:
        pictures = {"open": app.picture()}
        for field, number in LOG_BOOK.items():
            app.click(field)
            app.enter(number)
        app.press(screenshots.PREVIEW_TAB)
        app.click(STRAIGHTEN)
        app.click(IMPROVE)
        pictures["improve"] = app.picture()
        app.run(screenshots.RECONSTRUCT)
        app.click(RULER)
        app.drag(*BORE)
        pictures["measure"] = app.picture()
        app.click(FIGURE)
        app.answer("1000")
        app.answer(str(folder / "figure.png"))
    return pictures | {"app-figure": Image.open(folder / "figure.png")}


@cache
def _on_the_command_line(scanner: Scanner) -> Pictures:
    folder = _follow(scanner, _blocks("sh"))
    environment = os.environ | {"PYTHONPATH": str(scanner.program.parents[1] / "python"), "MPLBACKEND": "agg"}
    subprocess.run([sys.executable, "-c", *_blocks("python")], check=True, cwd=folder, env=environment)
    files = {"first": "first.png", "second": "gear.png", "figure": "figure.png"}
    pictures: Pictures = {name: Image.open(folder / file) for name, file in files.items()}
    for picture in pictures.values():
        picture.thumbnail((1000, 1000))
    return pictures


def _pick(walk: Callable[[Scanner], Pictures], name: str, scanner: Scanner) -> Image.Image:
    return walk(scanner)[name]


PICTURES = {
    f"tutorial-{name}": partial(_pick, walk, name)
    for walk, names in [
        (_in_the_app, ["open", "improve", "measure", "app-figure"]),
        (_on_the_command_line, ["first", "second", "figure"]),
    ]
    for name in names
}
