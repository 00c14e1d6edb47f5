"""A reader for each kind of file. Each is imported when needed, because pandas and scipy are slow to start."""

from pathlib import Path

from driftlet.data.options import Options
from driftlet.data.source import Source
from driftlet.errors import DriftletError

SOUND = (".wav", ".wave", ".flac", ".w64", ".rf64", ".aif", ".aiff")
ARRAYS = (".npy", ".npz")
PARQUET = (".parquet", ".pq")
SPREADSHEETS = (".xlsx", ".xls", ".ods")
TABLES = (".csv", ".tsv", ".txt", ".log", ".dat", ".json", ".jsonl", ".ndjson", ".zip", *PARQUET, *SPREADSHEETS)


def suffix_of(path: Path) -> str:
    """The extension in lower case, under any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_readable(path: Path) -> bool:
    return suffix_of(path) in (*SOUND, *ARRAYS, *TABLES, ".mat")


def open_source(path: Path, options: Options) -> Source:
    """Understand one file. Anything with an unknown extension is tried as text."""
    if not path.exists():
        raise DriftletError(f"{path}: no such file or folder")
    suffix = suffix_of(path)
    if suffix in SOUND:
        from driftlet.data.formats.sound import open_sound

        return open_sound(path)
    if suffix in ARRAYS:
        from driftlet.data.formats.arrays import open_numpy

        return open_numpy(path)
    if suffix == ".mat":
        from driftlet.data.formats.matlab import open_matlab

        return open_matlab(path, options)
    from driftlet.data.formats.tabular import open_tabular

    return open_tabular(path, options)
