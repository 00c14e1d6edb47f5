"""Measures one command or call."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

# A child's peak memory starts at its parent's, so a small process in between starts the command.
_LAUNCH = """
import os, subprocess, sys
child = subprocess.Popen([sys.executable, "-m", "driftlet", *sys.argv[1:]], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Cost:
    size: str
    """Of the input, in words."""
    seconds: float
    """Of CPU."""
    megabytes: float | None = None
    """At the peak, for a whole process."""


@dataclass
class Bench:
    """Each part of the benchmark is given one for each scale, and makes its inputs `scale` times the usual size."""

    folder: Path
    scale: int
    costs: dict[str, Cost] = field(default_factory=dict)

    def command(self, title: str, size: str, *arguments: object) -> None:
        """Runs `driftlet` in a process of its own. The title starts with the command's name."""
        launch = [sys.executable, "-c", _LAUNCH, *map(str, arguments)]
        done = subprocess.run(launch, capture_output=True, text=True, stdin=subprocess.DEVNULL, cwd=self.folder)
        if done.returncode:
            sys.exit(f"{title}: {done.stderr}")
        seconds, peak = map(float, done.stdout.split())
        self.note(title, Cost(size, seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)))

    def call(self, title: str, size: str, function: Callable[[], object], repeats: int = 3) -> None:
        """Keeps the quickest of the repeats."""
        times = []
        for _ in range(repeats):
            start = time.process_time()
            function()
            times.append(time.process_time() - start)
        self.note(title, Cost(size, min(times)))

    def note(self, title: str, cost: Cost) -> None:
        self.costs[title] = cost
        print(f"{title}: {cost}", file=sys.stderr, flush=True)
