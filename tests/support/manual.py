"""The manual's examples, and a folder in which they run as a reader would run them.

A block's first line may name a file, as in ```toml board.toml. A block of `text` is no example.
"""

import contextlib
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from support.benchtop import Cable, Firmware, Loopback
from support.cpus import ROOT
from support.waiting import until

PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"^```(\w*) ?(.*)\n((?s:.*?))^```$", re.M)

NOT_RUN = {
    "make ": "CI runs `install` and `test`, and `make test-install` the demo. MicroPython's ports need vendors' tools",
    "pip install ": "It needs a package index; `make test-install` does it",
    "git clone ": "It needs the network",
    "mpremote ": "It needs a real board's port; tests/micropython does it on an emulated one",
    "sudo ": "It needs root and systemd",
    "[Unit]": "It needs systemd",
}
"""By how they start."""

ADDED = {
    "flash": "--only write",  # the rest needs a vendor's tool
    "agent": "--listen 127.0.0.1:0",
    "tune": "--trials 2",  # these are only to save time
    "bench conditions": "--trials 1 --pairs 1",
    "bench alternatives": "--most 100",
    "bench uplink": "--repeats 1",
}
"""Options for the commands that start so."""

READY = {"agent": "Watching", "gateway": "Bridging", "monitor": '"connected": true'}
"""The commands that run until they are stopped, and what each says once it works."""


@dataclass(frozen=True)
class Example:
    language: str
    text: str
    file: str = ""
    output: str = ""
    """What a command must print: these lines in this order, with any others between them."""

    @property
    def is_firmware(self):
        return self.language in ("c", "cpp") or self.file.endswith(".py")


def examples(page):
    """Each command, and each other block, in the page's order."""
    found = []
    for language, file, text in BLOCK.findall(PAGES[page].read_text()):
        if language == "sh":
            found += [Example("sh", line) for line in text.splitlines()]
        elif language == "console":
            found += [Example("sh", line, output=rest) for line, rest in re.findall(r"\$ (.*)\n((?:[^$].*\n)*)", text)]
        elif language != "text":
            found.append(Example(language, text, file))
    return found


def runnable(page):
    return [example for example in examples(page) if not example.text.startswith(tuple(NOT_RUN))]


class Desk:
    """Runs examples in the current folder. Every port leads to `board`, whose sensor gives `readings`."""

    def __init__(self, cli, board, readings, rate_hz):
        self.cli, self.board, self.readings, self.rate_hz = cli, board, readings, rate_hz
        self.port = Loopback(Firmware(board, readings, 0))
        self.swaps = {"/dev/ttyACM0": self.port.url, "/dev/ttyUSB0": self.port.url, "--seconds 300": "--seconds 15"}
        self._names = {"input": print}

    def run(self, example):
        if example.file:
            Path(example.file).write_text(example.text)
            Path(example.file).chmod(0o755)
        elif example.language == "python":
            exec(self._swapped(example.text), self._names)
        elif example.language != "sh":
            raise NotImplementedError(f"Nothing runs a block of {example.language!r}; see NOT_RUN.")
        elif not example.text.startswith("driftlet "):
            path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
            subprocess.run(example.text, shell=True, check=True, env=os.environ | {"PATH": path})
        elif example.text.split()[1] in READY:
            with self.running(example):
                pass
        else:
            return self._command(example)
        return None

    def _command(self, example):
        """Its port is in simulated time, so what it records or measures is the same on any computer."""
        cable = Cable(Firmware(self.board, self.readings, self.rate_hz))
        with contextlib.ExitStack() as stack:
            stack.enter_context(self.port.lock)
            for module in ("live.probe", "device.client", "device.transport"):
                stack.enter_context(mock.patch(f"driftlet.{module}.SerialTransport", return_value=cable))
            result = self.cli(*self._words(example))
        assert result.exit_code == 0, f"{example.text}\n{result.output}"
        printed = iter(result.output.splitlines())
        for line in example.output.splitlines():
            assert line == "..." or line in printed, f"{example.text}\n{result.output}"
        return result.stdout

    @contextlib.contextmanager
    def running(self, example):
        """Yields a function that waits until the command has said something."""
        words = self._words(example)
        log = Path(f"{words[0]}.log")

        def await_saying(text):
            until(lambda: text in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()

        with log.open("w") as output:
            command = [sys.executable, "-m", "driftlet", *words]
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            await_saying(READY[words[0]])
            yield await_saying
            assert "Traceback" not in log.read_text()
        finally:
            process.terminate()
            process.wait()
            print(log.read_text())

    def sense(self, readings):
        with self.port.lock:
            self.board.sense(readings)

    def _words(self, example):
        line = self._swapped(example.text).removeprefix("driftlet ")
        added = [word for start, options in ADDED.items() if line.startswith(start) for word in options.split()]
        return shlex.split(line, comments=True) + added

    def _swapped(self, text):
        for theirs, ours in self.swaps.items():
            text = text.replace(theirs, ours)
        outside = re.findall(r"/dev/\w+|\bCOM\d|\w://(?!127\.0\.0\.1:|driftlet@/)\S+", text)
        assert not outside, "An example may reach only what the test has set up."
        return text
