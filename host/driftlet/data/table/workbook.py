"""The size of a spreadsheet, before it is read. The reader makes room for every cell up to the farthest one."""

import re
import zipfile
from pathlib import Path

from driftlet.data.limits import MOST_CELLS, check_table, check_unpacked
from driftlet.errors import DriftletError

LARGEST_WORKBOOK = 1 << 29
"""Bytes, once unpacked."""
_CORNER = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')
_FILLED = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*><[vif]')


def _extent(cells: re.Pattern[bytes], text: bytes) -> tuple[int, int]:
    """Columns and rows."""
    columns = rows = 0
    for cell in cells.finditer(text):
        column = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(cell[1])))
        columns, rows = max(columns, column), max(rows, int(cell[2]))
    return columns, rows


def check_workbook(path: Path) -> None:
    if not zipfile.is_zipfile(path):  # an .xls, which cannot be large
        return
    with zipfile.ZipFile(path) as archive:
        check_unpacked(path, size := sum(member.file_size for member in archive.infolist()))
        if size > LARGEST_WORKBOOK:
            raise DriftletError(f"{path} is over {LARGEST_WORKBOOK >> 20} MB when unpacked: save it as CSV")
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as sheet:
                    columns, rows = _extent(_CORNER, head := sheet.read(4096))
                    if columns * rows > MOST_CELLS:  # perhaps by empty cells with a format, which cost nothing
                        check_table(path, *_extent(_FILLED, head + sheet.read()))
