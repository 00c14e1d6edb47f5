"""Answers from a file of time ranges, and from a command."""

import sys
import time
from datetime import UTC, datetime, timedelta, timezone
from types import SimpleNamespace

import pytest

from driftlet.agent.service import Command
from driftlet.agent.service.answerers import CommandAnswers, FileAnswers
from driftlet.agent.service.ranges import read_ranges
from driftlet.errors import DriftletError
from driftlet.shell import command_line
from support.plant import Machine, Plant

START = datetime(2027, 3, 14, 9, 30, tzinfo=timezone(timedelta(hours=1))).timestamp()


@pytest.fixture(autouse=True)
def _an_hour_east(monkeypatch):
    with monkeypatch.context() as zone:
        zone.setenv("TZ", "CET-1")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    "text",
    [
        "start,end,label\n2027-03-14 09:30,2027-03-14 10:30,worn\n",
        "Pump log\n\nFrom;To;Class;Notes\n14.03.2027 09:30;14.03.2027 10:30;worn;belt, new\n;;;\n",
        "label,End time,Start time\nworn,2027-03-14T09:30:00Z,2027-03-14T08:30:00Z\n",
        "start\tend\tlabel\n3/14/2027 9:30 AM\t3/14/2027 10:30 AM\tworn\n",
        "start,end,label\n46460.3958333333333,46460.4375,worn\n",
        "date,start,end,label\n2027-03-14,09:30,10:30,worn\n",
        "start,end,Machine state\n2027-03-14 09:30,2027-03-14 10:30,worn\n",
        f"start,end,label\n{START:.0f},{START + 3600:.0f},worn\n",
    ],
)
def test_ranges_as_people_save_them(tmp_path, text):
    (path := tmp_path / "log.csv").write_text(text)
    assert [(round(span.start), round(span.end), span.words) for span in read_ranges(path)] == [
        (START, START + 3600, "worn")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("start,end,label\n2027-03-14 11:30,2027-03-14 10:30,worn\n", "line 2"),
        ("start,end,label\n01/02/2027 09:30,01/02/2027 10:30,worn\n", "--date-order"),
        ("start,end,label\n09:30,10:30,worn\n", "dates with times"),
        ("start,end\n2027-03-14 09:30,2027-03-14 10:30\n", "no column of labels"),
    ],
)
def test_ranges_that_will_not_do(tmp_path, text, cause):
    (path := tmp_path / "log.csv").write_text(text)
    with pytest.raises(DriftletError, match=cause):
        read_ranges(path)


def test_numbered_machines_and_classes(tmp_path):
    rows = "".join(f"2027-03-14,23:00,01:00,{at},{at:016},3000\n" for at in (1, 2, 3))
    (path := tmp_path / "log.csv").write_text(f"date,from,to,state,machine no,machine speed\n{rows}")
    found = [(span.end - span.start, span.words, span.device) for span in read_ranges(path)]
    assert found == [(7200, str(at), str(at)) for at in (1, 2, 3)]


def write(path, *rows, heading="start,end,label"):
    cells = [[datetime.fromtimestamp(c, UTC).isoformat() if isinstance(c, float) else c for c in row] for row in rows]
    path.write_text("\n".join([heading, *map(",".join, cells)]) + "\n")
    return path


def test_a_file_answers_what_it_covers_and_is_followed(plant, tmp_path, cli):
    (first, second), path = plant.drift((1, 50), (1, 70, True)), tmp_path / "log.csv"
    middle, standing = (second.start + second.end) / 2, plant.store.questions.standing
    write(
        path,
        (first.start - 60, first.end, "Normal"),
        (second.start, middle, "worn"),
        (middle, plant.now, "fault"),
        (first.start, "soon", "worn"),
    )
    output = cli("label", plant.folder, "--labels", path).output
    assert f"Question {second.id} still waits: lines 3, 4 disagree" in output
    assert "Line 5 has no end" in output
    assert (standing(first.id).label, standing(second.id)) == ("healthy", None)

    follow = FileAnswers(plant.store, path)
    for words, kind in ("keep alarming", "fault"), ("WORN", "class"):
        write(path, (second.start, plant.now, words))
        follow()
        follow()
        assert standing(second.id).kind == kind
    plant.store.questions.undo(second.id)
    follow()
    assert standing(second.id) is None, "it does not put back what a person undid"


def test_a_file_must_say_which_device(plant, tmp_path, cli):
    other, path = Plant(plant.folder, Machine(2)), tmp_path / "log.csv"
    plant.drift(), other.drift()
    plant.store.devices.rename(other.machine.id, "Fan")
    assert "add a column device" in cli("label", plant.folder, "--labels", write(path, (1e9, 3e9, "worn"))).output
    cli("label", plant.folder, "--labels", write(path, (1e9, 3e9, "worn", "fan"), heading="start,end,label,device"))
    assert (len(plant.waiting), len(other.waiting)) == (1, 0)
    by_id = write(path, (1e9, 3e9, "worn", plant.machine.id), heading="start,end,label,device")
    assert "answered 1 question" in cli("label", plant.folder, "--labels", by_id).output


def test_a_command_answers_when_it_knows(plant, tmp_path):
    (question,), known = plant.drift(), tmp_path / "known"
    script = "import json, os, sys; guess = json.load(sys.stdin)['guess']; os.path.exists(sys.argv[1]) and print(guess)"
    ask = CommandAnswers(plant.store, Command(command_line(sys.executable, "-c", script, str(known))), pause=0)
    ask()
    assert plant.waiting == [question]
    known.touch()
    ask()
    answer = plant.store.questions.standing(question.id)
    assert (answer.label, answer.source) == ("healthy", "command")


def test_every_question_of_a_fleet_is_offered_and_counted(plant, cli):
    (question,), asked = plant.drift(), []
    with plant.store.transaction():
        for _ in range(1100):
            plant.store.questions.add(**{k: v for k, v in vars(question).items() if k not in ("id", "asked", "state")})
    CommandAnswers(plant.store, SimpleNamespace(run=lambda record: asked.append(record["id"]) or ""))()
    assert asked == list(range(1, 1102))
    assert "1,101 questions" in cli("label", plant.folder, "--list").output
