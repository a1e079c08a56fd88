"""Creates a conda environment where there is no conda. The arguments are its environment.yml and its folder."""

import asyncio
import sys
from pathlib import Path

import yaml
from rattler import VirtualPackage, install, solve


async def create(description: Path, prefix: Path) -> None:
    wanted = yaml.safe_load(description.read_text("utf-8"))
    channels = [channel for channel in wanted["channels"] if channel != "nodefaults"]
    records = await solve(channels, wanted["dependencies"], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2])))
