"""Which files a folder holds, and the class of each."""

import re
from pathlib import Path

from driftlet.data.formats import is_readable, suffix_of
from driftlet.data.plurals import listing
from driftlet.errors import DriftletError

_PAPERWORK = re.compile(r"(readme|licen[cs]e|notes?|metadata|info|requirements)(\..*)?", re.IGNORECASE)


def _natural(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def _entries(folder: Path) -> list[Path]:
    return sorted((path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__"))), key=_natural)


def _is_data(path: Path) -> bool:
    return not path.is_dir() and is_readable(path) and not _PAPERWORK.fullmatch(path.name)


def is_export(folder: Path) -> bool:
    """Whether this is one recording from Sensor Logger or phyphox, unzipped."""
    names = ("Accelerometer", "Gyroscope", "Gravity", "Annotation", "Metadata")
    return sum((folder / f"{name}.csv").is_file() for name in names) > 1 or (folder / "meta" / "device.csv").is_file()


def _class_of(path: Path) -> str:
    """`idle.csv` is idle, and so is Edge Impulse's `idle.3k2j1.json`; `load_0.5.wav` is load_0.5."""
    name = path.name[:-3] if path.name.lower().endswith(".gz") else path.name
    stem = name[: -len(suffix_of(path))]
    first = stem.partition(".")[0]
    return stem if first[-1].isdigit() else first


def labelled_files(folder: Path) -> tuple[list[tuple[Path, str]], list[str]]:
    """The files of CLASS.ext or CLASS/*.ext in natural order, each with its class, and notes for the user."""
    loose, nested, skipped = [], [], []
    for entry in _entries(folder):
        if entry.is_dir() and is_export(entry):
            nested.append((entry, entry.name))
        elif entry.is_dir():
            for path in _entries(entry):
                if _is_data(path) or (path.is_dir() and is_export(path)):
                    nested.append((path, entry.name))
                else:
                    skipped.append(f"{entry.name}/{path.name}")
        elif _is_data(entry):
            loose.append((entry, _class_of(entry)))
        else:
            skipped.append(entry.name)
    if not loose and not nested:
        raise DriftletError(f"{folder} holds no recordings: expected CLASS.wav, CLASS.csv or CLASS/*.csv inside it")
    notes = [f"{folder}: left out {listing(skipped)}, as not recordings"] if skipped else []
    classes = list(dict.fromkeys(label for _, label in nested))
    names = {path.stem for path, _ in nested}
    if len(classes) > 1 and "healthy" in names:
        notes.append(
            f"{folder}: the classes are its folders ({listing(classes)}); for one condition, give one of those"
        )
    return sorted(loose + nested, key=lambda file: _natural(folder / file[0].relative_to(folder).parts[0])), notes
