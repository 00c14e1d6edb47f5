"""Tables in JSON: Edge Impulse's format, lists of records or rows, and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

import pandas as pd

from driftlet.data.left_out import LeftOut
from driftlet.data.limits import check_table
from driftlet.data.lines import clean
from driftlet.data.table.raw import PREFIX_TIME, Raw, distinct
from driftlet.errors import DriftletError

LARGEST_JSON = 1 << 26
"""Characters. One JSON document must be parsed whole; JSON Lines has no limit."""
_TIME_KEY = re.compile(r"\d{10}|\d{4}-\d\d-\d\d")


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"acc": {"x": 1}, "v": [2]}` has the columns `acc.x` and `v.1`."""
    flat = {}
    for key, value in record.items():
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value, 1)}
        if isinstance(value, dict):
            flat.update(_flat(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat


def _edge_impulse(name: str, payload: dict[str, Any]) -> Raw:
    try:
        sensors = payload["sensors"]
        units = [sensor.get("units") or "N/A" for sensor in sensors]
        headings = [s["name"] + ("" if unit == "N/A" else f" ({unit})") for s, unit in zip(sensors, units, strict=True)]
        frame = pd.DataFrame(payload["values"], range(1, len(payload["values"]) + 1), distinct(headings))
        interval = float(payload.get("interval_ms") or 0)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise DriftletError(f"{name}: the payload needs sensors with names, and one value for each in a row") from error
    return Raw("Edge Impulse JSON", iter([frame]), rate_hz=1000 / interval if interval > 0 else None)


def _rows_of(document: dict[str, Any]) -> Any:
    """The table in an object: under some key, as columns, or as records that each have a key."""
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    tables = [value for value in lists.values() if isinstance(value[0], dict | list)]
    if len(tables) == 1:
        names = lists.get("columns", [])
        is_split = all(isinstance(row, list) and len(row) == len(names) for row in tables[0])
        return [dict(zip(map(str, names), row, strict=True)) for row in tables[0]] if is_split else tables[0]
    if lists:
        is_even = not tables and len(set(map(len, lists.values()))) == 1
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)] if is_even else None
    parts = list(document.values())
    if not parts or not all(isinstance(part, dict) and part for part in parts):
        return [document]
    if all(key[:1].isdigit() for key in parts[0]) and not any(isinstance(cell, dict) for cell in parts[0].values()):
        document = {key: {name: cells.get(key) for name, cells in document.items()} for key in parts[0]}
    elif len(parts) == 1:
        return _rows_of(parts[0])
    return [({"time": key} if _TIME_KEY.match(key) else {}) | row for key, row in document.items()]


def open_json(name: str, head: str, file: IO[str]) -> Raw:
    """Records are numbered from 1, in place of lines."""
    text = head + file.read(LARGEST_JSON)
    if len(text) > LARGEST_JSON:
        raise DriftletError(f"{name} is over {LARGEST_JSON >> 20} MB of JSON: save it as JSON Lines or CSV")
    try:
        document = json.loads(text.rstrip().removesuffix("```"))
    except (ValueError, RecursionError) as error:
        raise DriftletError(f"{name} is not valid JSON: {error}") from error
    if isinstance(document, dict):
        document = {key.lower(): value for key, value in document.items()}.get("payload", document)
    if isinstance(document, dict) and "sensors" in document and "values" in document:
        return _edge_impulse(name, document)
    document = _rows_of(document) if isinstance(document, dict) else document
    if not isinstance(document, list) or not all(isinstance(row, dict | list) for row in document):
        raise DriftletError(f"{name} holds no table: expected Edge Impulse's format, or a list of records")
    accelerations = [row for row in document if isinstance(row, dict) and row.get("sensor") == "Accelerometer"]
    if accelerations and "seconds_elapsed" in accelerations[0]:  # Sensor Logger lists all its sensors' rows together
        document = accelerations
    records, keys = [], set[str]()
    for row in document:
        check_table(name, len(row))
        records.append(_flat(row if isinstance(row, dict) else {"column": row}))
        keys.update(records[-1])
        check_table(name, len(keys))
    check_table(name, len(keys), len(records))
    is_named = any(isinstance(row, dict) for row in document)
    return Raw("JSON", iter([pd.DataFrame(records, range(1, len(records) + 1))]), is_named=is_named)


def open_json_lines(name: str, blocks: Iterable[list[str]]) -> Raw:
    left_out = LeftOut()

    def frames() -> Iterator[pd.DataFrame]:
        number = 0
        spellings: dict[str, str] = {}
        for lines in blocks:
            records = {}
            for clock, text in map(clean, lines):
                number += 1
                try:
                    record = _flat(json.loads(text.strip().rstrip(","))) | ({PREFIX_TIME: clock} if clock else {})
                    check_table(name, len(record))
                    records[number] = {spellings.setdefault(key.lower(), key): value for key, value in record.items()}
                except ValueError, AttributeError, RecursionError:
                    if text.strip():
                        left_out.add(number, "not a JSON object", text)
            check_table(name, len(spellings), len(records))
            if records:
                yield pd.DataFrame(list(records.values()), list(records))

    return Raw("JSON Lines", frames(), left_out)
