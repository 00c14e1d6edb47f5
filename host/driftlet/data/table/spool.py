"""Parsed blocks wait in a temporary file, so that text is parsed once and never held whole."""

import os
import pickle
import tempfile
import threading
import weakref
from typing import Any

_IN_MEMORY = 1 << 22
_FULL = 1 << 26


class Spool:
    """An unnamed file that only this process writes and reads. It goes when the last user does."""

    _shared: weakref.ref[Spool] | None = None

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._lock, self._size = threading.Lock(), 0
        weakref.finalize(self, self._file.close)

    @classmethod
    def shared(cls) -> Spool:
        """Thousands of small tables share one file."""
        spool = cls._shared() if cls._shared else None
        if spool is None or spool._size > _FULL:
            spool = cls()
            cls._shared = weakref.ref(spool)
        return spool

    def put(self, item: object) -> int:
        with self._lock:
            place = self._file.seek(0, os.SEEK_END)
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
            self._size = self._file.tell()
            return place

    def get(self, place: int) -> Any:
        with self._lock:
            self._file.seek(place)
            return pickle.load(self._file)
