import subprocess
import sys
from dataclasses import replace

import pytest

from driftlet.errors import DriftletError
from driftlet.train.study import Range, Search, Store, run_study

GOALS = {"left": "minimize", "right": "minimize"}


def distances(values):
    return {"left": abs(values["x"] - 2), "right": abs(values["x"] - 6)}


SEARCH = Search({"x": Range(0.0, 10.0)}, {"x": 9.0}, distances, GOALS)

WORKER = """
import os, sys, time
from pathlib import Path
from driftlet.train.study import Range, Search, Store, run_study

def objective(values):
    folder = Path(sys.argv[2])
    (folder / f"{os.getpid()}.started").touch()
    for _ in range(6000):
        if len(list(folder.glob("*.started"))) == 2:
            break
        time.sleep(0.05)
    return {"x": values["x"], "worker": os.getpid()}

search = Search({"x": Range(0.0, 10.0)}, {"x": 9.0}, objective, {"x": "minimize"})
run_study(search, 10, Store(sys.argv[1], "s", "data"))
"""


def test_the_front_holds_just_the_trials_that_nothing_beats():
    trials = run_study(SEARCH, 20)
    assert trials[0].values == SEARCH.start
    for trial in trials:
        beaten = any(
            other.figures != trial.figures and all(other.figures[goal] <= trial.figures[goal] for goal in GOALS)
            for other in trials
        )
        assert trial.on_front != beaten


def test_a_resumed_study_goes_on_as_if_it_had_never_stopped(tmp_path):
    store, tried = Store(str(tmp_path / "100% a?.db"), "s", "data"), []
    counted = replace(SEARCH, objective=lambda values: tried.append(values) or distances(values))
    run_study(counted, 5, store)
    assert run_study(counted, 11, store) == run_study(SEARCH, 11)
    assert len(tried) == 11
    assert [path.name for path in tmp_path.iterdir()] == ["100% a?.db"]


def test_an_interrupted_first_trial_is_run_again(tmp_path):
    def interrupt(values):
        raise KeyboardInterrupt

    store = Store(str(tmp_path / "s.db"), "s", "data")
    with pytest.raises(KeyboardInterrupt):
        run_study(replace(SEARCH, objective=interrupt), 2, store)
    assert [trial.values == SEARCH.start for trial in run_study(SEARCH, 2, store)] == [True, False]


def test_other_data_is_refused_and_changes_nothing(tmp_path):
    store = Store(str(tmp_path / "s.db"), "s", "data")
    before = run_study(SEARCH, 2, store)
    with pytest.raises(DriftletError, match="other data"):
        run_study(SEARCH, 4, replace(store, fingerprint="other"))
    assert run_study(SEARCH, 2, store) == before


def test_two_processes_share_one_study(tmp_path):
    url = f"sqlite:///{tmp_path / 'shared.db'}"
    workers = [subprocess.Popen([sys.executable, "-c", WORKER, url, tmp_path]) for _ in range(2)]
    try:
        assert [worker.wait(400) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    trials = run_study(replace(SEARCH, goals={"x": "minimize"}), 1, Store(url, "s", "data"))
    assert len(trials) in (10, 11)
    assert {trial.figures["worker"] for trial in trials} == {worker.pid for worker in workers}
    drawn = [trial.values["x"] for trial in trials if trial.values != SEARCH.start]
    assert len(set(drawn)) == len(drawn) >= 8


def test_values_that_fail_are_ruled_out():
    def fussy(values):
        if values["x"] > 5:
            raise DriftletError("Too large.")
        return distances(values)

    assert max(trial.values["x"] for trial in run_study(replace(SEARCH, objective=fussy), 8)) <= 5
    with pytest.raises(DriftletError, match="Too large"):
        run_study(replace(SEARCH, objective=fussy), 1)


@pytest.mark.parametrize("place", ["{}/notes.csv", "{}/nowhere/s.db", "nonsense://me:secret@/s"])
def test_a_bad_database_gets_one_line_and_is_left_alone(tmp_path, place):
    (tmp_path / "notes.csv").write_text("a,b\n1,2\n" * 100)
    with pytest.raises(DriftletError, match="study") as error:
        run_study(SEARCH, 1, Store(place.format(tmp_path), "s", "data"))
    assert "secret" not in str(error.value)
    assert "\n" not in str(error.value)
    assert (tmp_path / "notes.csv").read_text() == "a,b\n1,2\n" * 100
