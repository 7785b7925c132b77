"""What every stage does around its own work."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from declv.errors import exit_on_error
from declv.project import Project


def run(main: Callable[[Project], None]) -> None:
    started = time.perf_counter()
    with exit_on_error():
        main(Project.open())
    print(f"{Path(sys.argv[0]).stem} took {time.perf_counter() - started:.0f} s", file=sys.stderr)
