"""Opening each kind of file that holds a table."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO, cast

import pandas as pd

from driftlet.data.formats import PARQUET, SPREADSHEETS, suffix_of
from driftlet.data.limits import check_table, check_unpacked
from driftlet.data.options import Options
from driftlet.data.plurals import listing
from driftlet.data.source import CHUNK_VALUES
from driftlet.data.table.raw import Raw
from driftlet.data.table.text import open_text
from driftlet.data.table.workbook import check_workbook
from driftlet.errors import DriftletError
from driftlet.shell import install_line

_ABOUT_THE_EXPORT = re.compile(r"(^|/)(meta/|__MACOSX/|\.|metadata|annotation)", re.IGNORECASE)


def _main_table(path: Path, names: Sequence[str]) -> str:
    """The one table of an export, or else its accelerometer's."""
    tables = [
        name for name in names if name.lower().endswith((".csv", ".tsv", ".txt")) and not _ABOUT_THE_EXPORT.search(name)
    ]
    main = (
        tables
        if len(tables) == 1
        else [name for name in tables if PurePosixPath(name).stem in ("Accelerometer", "Raw Data")]
    )
    if len(main) != 1:
        raise DriftletError(
            f"{path} holds {listing(tables) or 'no table'}: unpack it, and name the file or folder to read"
        )
    return main[0]


def _missing_extra(path: Path, extra: str) -> DriftletError:
    return DriftletError(f"{path} needs one more package: {install_line(extra)}, or save it as CSV")


def _parquet_frames(path: Path) -> Iterator[pd.DataFrame]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise _missing_extra(path, "parquet") from error
    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
            check_table(path, len(file.schema))
            start = 1
            for batch in file.iter_batches(max(1, CHUNK_VALUES // 4 // max(1, len(file.schema))), use_threads=False):
                frame = batch.to_pandas(ignore_metadata=True).rename(columns={"__index_level_0__": "Unnamed: 0"})
                yield frame.set_axis(range(start, start + len(frame)))
                start += len(frame)
    except pyarrow.ArrowException as error:
        raise DriftletError(f"{path} is cut short, damaged or not Parquet: save it again") from error


def _spreadsheet(path: Path, options: Options) -> Raw:
    """The longest sheet goes through the text reader, which knows about titles and rows of units."""
    try:
        from python_calamine import CalamineError
    except ImportError as error:
        raise _missing_extra(path, "excel") from error
    try:
        check_workbook(path)
        sheets = pd.read_excel(path, sheet_name=None, header=None, engine="calamine", dtype=object, na_filter=False)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise DriftletError(f"{path} is not a readable spreadsheet: save it again, or as CSV") from error
    name = max(sheets, key=lambda sheet: -1 if sheet.startswith("Metadata") else len(sheets[sheet]))
    text = io.StringIO(sheets[name].to_csv(sep="\t", header=False, index=False, lineterminator="\n"))
    return replace(open_text(str(path), text, options), format=f"spreadsheet, sheet {name}")


def _gunzipped(path: Path) -> IO[bytes]:
    """It does not state its size, but unpacking is far quicker than parsing."""
    with path.open("rb") as packed, gzip.GzipFile(fileobj=packed) as file:
        while file.read(1 << 20):
            check_unpacked(path, file.tell(), packed.tell())
    return cast(IO[bytes], gzip.GzipFile(path))


@contextmanager
def open_raw(path: Path, options: Options) -> Iterator[Raw]:
    """The file's cells, which must be read before it is closed. Anything with an unknown extension is tried as text."""
    suffix, encoding, member = suffix_of(path), options.get("encoding") or "utf-8", None
    if not path.exists():
        raise DriftletError(f"{path}: no such file or folder")
    if suffix in PARQUET:
        yield Raw("Parquet", _parquet_frames(path))
        return
    if suffix in SPREADSHEETS:
        yield _spreadsheet(path, options)
        return
    try:
        encoding = codecs.lookup(encoding).name.replace("utf-8", "utf-8-sig").replace("sig-sig", "sig")
    except LookupError as error:
        raise DriftletError(f"{encoding} is no known encoding: try utf-8, cp1252 or utf-16") from error
    try:
        with ExitStack() as stack:
            file: IO[bytes]
            if path.is_dir():
                member = _main_table(path, sorted(entry.name for entry in path.iterdir()))
                file = (path / member).open("rb")
            elif suffix == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(path))
                file = archive.open(member := _main_table(path, archive.namelist()))
                check_unpacked(path, archive.getinfo(member).file_size)
            else:
                file = _gunzipped(path) if path.suffix.lower() == ".gz" else path.open("rb")
            # Boot noise in a serial capture is in no encoding, and must cost only its own line.
            text = stack.enter_context(io.TextIOWrapper(stack.enter_context(file), encoding, "backslashreplace"))
            raw = open_text(str(path), text, options)
            yield replace(raw, format=f"{member} of an export: {raw.format}") if member else raw
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise DriftletError(
            f"{path} is cut short, damaged or not compressed as its name says: copy it again"
        ) from error
    except UnicodeError as error:
        raise DriftletError(f"{path} is not {encoding} text: give another --encoding") from error
