"""How one user's commands find the agent that has been given a port."""

import contextlib
import hashlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import filelock
import platformdirs

_PATIENCE = 1.0
"""Seconds to wait for a command that is only looking."""


def _note(port: str) -> Path:
    return platformdirs.user_cache_path("driftlet") / "agents" / hashlib.sha256(os.fsencode(port)).hexdigest()[:24]


def _spellings(port: str) -> list[str]:
    """/dev/serial/by-id/... is a link to /dev/ttyACM0, for as long as the board is plugged in."""
    if sys.platform == "win32":  # where com3 is COM3, and to look at it as a file opens it, which may reset the board
        return [port.upper()]
    return list(dict.fromkeys([port, os.path.realpath(port) if Path(port).exists() else port]))


@contextlib.contextmanager
def announced(port: str, store: str | os.PathLike[str]) -> Iterator[None]:
    """Says, for as long as this process is inside the block, that an agent with this store looks after `port`.

    An agent that cannot say so, for want of a home folder or because another has the port, goes on unannounced.
    """
    place = str(store) if "://" in str(store) else os.path.realpath(store)
    with contextlib.ExitStack() as held:
        for note in map(_note, _spellings(port)):
            with contextlib.suppress(OSError):
                note.parent.mkdir(0o700, parents=True, exist_ok=True)  # a database URL may hold a password
                held.enter_context(filelock.FileLock(note.with_suffix(".lock"), _PATIENCE, thread_local=False))
                held.callback(note.unlink, missing_ok=True)
                note.write_bytes(os.fsencode(port) + b"\0" + os.fsencode(place))
        yield


def find_agent(port: str) -> tuple[str, str] | None:
    """The port as a running agent names it, and that agent's store."""
    for note in map(_note, _spellings(port)):
        with contextlib.suppress(OSError):
            name, _, place = os.fsdecode(note.read_bytes()).partition("\0")
            try:
                with filelock.FileLock(note.with_suffix(".lock"), 0):
                    continue  # its agent was killed
            except filelock.Timeout:
                if place:
                    return name, place
    return None
