"""The README's install line, and rehearsals with the command that it gives."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from world import Figure, timed


def installed() -> Iterator[Figure]:
    timed("cargo", "fetch", "--locked")
    with tempfile.TemporaryDirectory() as root:
        took = timed("cargo", "install", "--locked", "--path", ".", "--root", root, "--target-dir", f"{root}/target")
        yield Figure("`cargo install`, with nothing built", f"{took:.0f} s", "≤ 230 s", took <= 230)

        command = f"{root}/bin/switchyard"
        took = median(timed(command, "rehearse", "recovery") for _ in range(3))
        yield Figure("`rehearse recovery` off a terminal, median of 3", f"{took:.1f} s", "< 5 s", took < 5)

        took = timed(command, "rehearse", str(Path(__file__).with_name("day.yaml")))
        yield Figure("A day of both Regions' schedules, 10 services", f"{took:.0f} s", "< 60 s", took < 60)
