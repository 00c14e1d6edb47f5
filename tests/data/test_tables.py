"""A table gives the same result however it was saved, or a message that names the cause."""

import csv
import gzip
import io
import json
import random
import sys

import numpy as np
import pandas as pd
import pytest

from driftlet.data import read
from driftlet.data.table import read_table, text
from driftlet.errors import DriftletError

CLEAN = "time,x,y,label\n0.00,1234.5,-0.25,ok\n0.01,1.5,2,bad\n0.02,2.5,3,ok\n0.03,3.5,4,ok\n"
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned": CLEAN.replace(",", "    "),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "quoted decimal commas": "".join('"' + line.replace(";", '","') + '"\n' for line in EUROPEAN.splitlines()),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "trailing separators": CLEAN.replace("\n", ",\n") + ",,,,\n",
    "trailing separators in rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "title": "Pump 3, north hall\nExported,2024-01-31,,\n\n" + CLEAN,
    "units": f"{HEADER}\ns,g,g,\n{BODY}",
    "groups": ",Accelerometer,,\n" + CLEAN,
    "comments": "# rig 2\n# " + CLEAN + "# end\n",
    "blank rows": CLEAN.replace("bad\n", "bad\n\n  \n,,,\n"),
    "header again": CLEAN.replace("bad\n", f"bad\n{HEADER}\n"),
    "total": CLEAN + "Total,1242,8.75,\n",
    "cut last line": CLEAN + "0.04,1",
    "stray quote": CLEAN.replace("bad\n", 'bad\n"oops\n'),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "units in cells": CLEAN.replace(".5,", ".5 mV,"),
    "label case": CLEAN.replace("label", "LABEL").replace("25,ok", "25, OK"),
    "row counter": "".join(f"{index - 1 if index else ''},{line}\n" for index, line in enumerate(CLEAN.splitlines())),
    "newest first": HEADER + "\n" + "\n".join(reversed(BODY.splitlines())),
    "serial monitor": "".join(
        f"09:00:0{index}.000 -> \x1b[0m{line}\n" for index, line in enumerate(CLEAN.splitlines())
    ),
    "json": pd.read_csv(io.StringIO(CLEAN)).to_json(orient="records", indent=1),
    "json in a fence": "```json\n" + pd.read_csv(io.StringIO(CLEAN)).to_json(orient="records") + "\n```\n",
    **{f"json by {way}": pd.read_csv(io.StringIO(CLEAN)).to_json(orient=way) for way in ("columns", "index", "split")},
    "json by key": json.dumps({"log": {f"k{at}": row for at, row in enumerate(csv.DictReader(io.StringIO(CLEAN)))}}),
    "markdown": "".join(f"| {line.replace(',', ' | ')} |\n" for line in [HEADER, "---,---,---,---", *BODY.split()]),
    "json lines": pd.read_csv(io.StringIO(CLEAN)).to_json(orient="records", lines=True),
}


def assert_clean(path):
    recording = read(path)
    batch = recording.load()
    assert recording.sensor.channels == ("x", "y")
    assert batch.windows.tolist() == [[1234.5, -0.25], [1.5, 2], [2.5, 3], [3.5, 4]]
    assert batch.labels.tolist() == ["ok", "bad", "ok", "ok"]


@pytest.mark.parametrize("name", SAME)
def test_the_same_table(saved, name):
    assert_clean(saved(SAME[name]))


def test_gzip(saved):
    assert_clean(saved(gzip.compress(CLEAN.encode()), "log.CSV.GZ"))


def test_parquet(tmp_path):
    pytest.importorskip("pyarrow")
    pd.read_csv(io.StringIO(CLEAN)).set_axis([5, 7, 8, 20]).to_parquet(tmp_path / "a.parquet")
    assert_clean(tmp_path / "a.parquet")


def test_spreadsheet(tmp_path):
    pytest.importorskip("python_calamine")
    pytest.importorskip("openpyxl")
    pd.read_csv(io.StringIO(CLEAN)).to_excel(tmp_path / "a.xlsx", startrow=2)
    assert_clean(tmp_path / "a.xlsx")


def test_a_missing_extra_is_named(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(DriftletError, match=r"driftlet\[parquet\]"):
        read(saved("", "a.parquet"))


@pytest.mark.parametrize(
    ("content", "cause", "option"),
    [
        ("a\tb\n1,234\t2\n5,678\t3\n", "line 2 has 1,234.*--decimal", {"decimal": ","}),
        ("a;b\n1.234;2\n5.678;3\n", "line 2 has 1.234.*--decimal", {"decimal": "."}),
        ("date,v\n01/02/2024,1\n01/03/2024,2\n", "line 2 .*01/02/2024.*--date-order", {"date_order": "dmy"}),
        (CLEAN.encode("utf-16"), "--encoding", {"encoding": "utf-16"}),
        ("T (°C),v\n1,2\n3,4\n".encode("cp1252"), "--encoding", {"encoding": "cp1252"}),
    ],
)
def test_doubt_is_refused_until_an_option_settles_it(saved, content, cause, option):
    with pytest.raises(DriftletError, match=cause):
        read_table(saved(content))
    assert read_table(saved(content), **option).numbers


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x,y\n", "no rows"),
        ("time,tag,value\n1,heat,5\n1,flow,900\n2,heat,6\n", "mixes the readings of flow, heat"),
        ("time,name\n1,a\n2,b\n", "no readings"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "names 2 columns"),
        ("t,v\n2024-01-01 10:00Z,1\n2024-01-01 11:00,2\n", "UTC offset"),
        ('{"payload": {"sensors": [{"name": "x"}], "values": [[1, 2]]}}', "one value for each"),
    ],
)
def test_refusals(saved, content, cause):
    with pytest.raises(DriftletError, match=cause):
        read(saved(content))


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M:%S %p",
        "%d.%m.%Y %H:%M:%S",
        "%d %b %Y %H:%M",
        '"%B %d, %Y %I:%M %p"',
        "%a %b %d %H:%M:%S %Y",
        '"%Y-%m-%d %H:%M:%S,000"',
        "%Y%m%d%H%M%S",
        "%d/%m/%Y,%H:%M:%S",
        "%d/%m/%Y %Hh%M",
        "%a %d/%m/%Y %H:%M",
        "%d-%b-%y %H:%M:%S",
        "%Y年%m月%d日 %H:%M",
        "%Y,%m,%d,%H",
    ],
)
def test_dates(saved, spelling):
    """No day is past the twelfth: only the hours that run through midnight tell the day from the month."""
    times = pd.date_range("2024-03-04 21:00", periods=20, freq="h")
    header = {"%d/%m/%Y,%H:%M:%S": "date,time,v", "%Y,%m,%d,%H": "Year,Month,Day,Hour,v"}.get(spelling, "date,v")
    table = read_table(saved("\n".join([header, *(f"{time:{spelling}},{time.hour % 5}" for time in times)])))
    assert table.time.dates().tolist() == times.tolist()
    assert list(table.numbers) == ["v"]


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-03-31T01:30:00+01:00", "2024-03-31T03:30:00+02:00"),
        ("Sun Mar 31 2024 01:30:00 GMT+0100 (Winter Time)", "Sun Mar 31 2024 03:30:00 GMT+0200 (Summer Time)"),
        ("2024-03-30 24:00 -0030", "2024-03-30 20:30:00 -0500"),
        ("1711845000", "1711848600"),
        ("1711845000000", "1711848600000"),
        ("1711845000000000000", "1711848600000000000"),
    ],
)
def test_absolute_times(saved, cells):
    table = read_table(saved("time,v\n" + "".join(f"{cell},1\n" for cell in cells)))
    assert table.time.dates().tolist() == [pd.Timestamp("2024-03-31 00:30Z"), pd.Timestamp("2024-03-31 01:30Z")]


def test_a_spreadsheets_day_numbers_may_be_round(saved):
    table = read_table(saved("time,v\n45299,1\n45299.25,2\n45299.5,4\n"))
    assert table.time.dates().tolist() == pd.date_range("2024-01-08", periods=3, freq="6h").tolist()


@pytest.mark.parametrize("cell", ["1,5", "1,234.5", "1.234,5"])
def test_one_number_after_a_time_is_no_list(saved, cell):
    assert list(read_table(saved(f"time\tv\n08:00:00\t{cell}\n08:00:01\t{cell}\n")).numbers) == ["v"]


def test_a_late_date_settles_the_order(saved, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 60)
    table = read_table(saved("day,v\n" + "".join(f"{day:02}/02/2024,1\n" for day in range(1, 15))))
    assert table.time.dates().tolist() == pd.date_range("2024-02-01", periods=14).tolist()


def test_time_ranges_share_their_order(saved):
    table = read_table(saved("start;end;label\n01/02/2024;13/02/2024;worn\n03/04/2024;05/04/2024;ok\n"))
    assert table.times["start"].dates().month.tolist() == table.times["end"].dates().month.tolist() == [2, 4]
    assert table.text["label"].tolist() == ["worn", "ok"]


def test_dated_text_keeps_its_text_and_lines(saved):
    table = read_table(saved('time,text\n2024-01-01,"a, ""b""\nc"\n2024-01-02,None\nsoon,x\n2024-01-03,7 up\n'))
    assert table.text["text"].tolist() == ['a, "b"\nc', "None", "7 up"]
    assert table.lines.tolist() == [2, 4, 6]
    assert [line.number for line in table.left_out.lines] == [5]


def test_stray_cells_are_missing_and_named(saved):
    table = read_table(saved("a,b\nabout 3,1\n2,#DIV/0!\n3,n/a\n4,5\n6,7\n"))
    assert np.isnan(table.numbers["a"]).tolist() == [True, False, False, False, False]
    assert np.isnan(table.numbers["b"]).tolist() == [False, True, True, False, False]
    assert "'about 3' on line 2" in table.notes[0]


def test_a_key_that_comes_late(saved, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 40)
    lines = [json.dumps({"a": 1.5} | ({"b": {"c": 2}} if index > 8 else {})) for index in range(10)]
    assert np.isnan(read_table(saved("\n".join(lines))).numbers["b.c"]).tolist() == [True] * 9 + [False]


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_habits_in_any_blocks(saved, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", rng.choice([400, 1000, 100_000]))
    separator, mark = rng.choice([(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", "."), (", ", ".")])
    values = np.random.default_rng(seed).normal(0, 50, (80, rng.randint(2, 5))).round(2)
    end = rng.choice(["", separator]) + rng.choice(["\n", "\r\n"])
    lines = [separator.join(str(value).replace(".", mark) for value in row) + end for row in values]
    for _ in range(3):
        lines.insert(rng.randrange(len(lines)), rng.choice(["\n", "Battery low!\n", "Reconnecting...\n"]))
    header = rng.choice(["", separator.join("abcde"[: values.shape[1]]) + "\n"]) if lines[0][0] in "-0123456789" else ""
    assert np.allclose(read(saved(header + "".join(lines))).load().windows, values)


@pytest.mark.parametrize("name", SAME)
def test_damage_never_crashes(saved, name):
    rng = random.Random(name)
    for _ in range(4):
        content = bytearray(SAME[name].encode())
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(content))
            content[at : at + rng.randint(0, 12)] = rng.choice([b"", b'"', b"\n", b",", b"\xff", b"\0", b":", b"1e999"])
        try:
            recording = read(saved(bytes(content)))
        except DriftletError as error:
            message = str(error)
        else:
            message = " ".join(recording.notes)
            assert len(recording.load().labels) == recording.length
        assert "\n" not in message


def test_absurd_numbers_are_missing(saved):
    table = read_table(saved("millis,v\n10,1e300\n20,inf\n" + "9" * 25 + ",1\n40,2\n"))
    assert np.isnan(table.numbers["v"]).tolist() == [True, True, False]
    assert table.time.seconds.tolist() == [0.01, 0.02, 0.04]
