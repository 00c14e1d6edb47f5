"""Each page's commands and Python, in the page's order, among the files that a reader would have."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile

from driftlet.data import simulate
from driftlet.device.board import Board
from driftlet.export.tflite import to_tflite
from driftlet.model import Model
from driftlet.train.quantise import quantise
from support.cpus import ROOT
from support.gauges import weather
from support.link import readings
from support.manual import PAGES, runnable
from support.own_classifier import NAMES, machine_rows, save_table
from support.plant import STORY, Machine, Plant
from support.story import first_model

WITH_OWN_TEST = {"tutorial", "fleet", "micropython"}
"""In test_devices.py, which also has the C and the sketches."""
IMPORTS = {"bench": ["optuna", "river"], "foresee": ["onnxruntime", "tokenizers", "huggingface_hub", "snowballstemmer"]}


def write_recordings(folder):
    def write(name, label, speed, windows):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, simulate.rig(label, speed, windows).ravel(), int(simulate.RATE_HZ))

    write("later.wav", "healthy", 30, 100)
    for label in ("healthy", "misaligned"):
        write(f"recordings/{label}.wav", label, 10, 150)
        write(f"conditions/slow/{label}.wav", label, 10, 540)
        write(f"conditions/fast/{label}.wav", label, 30, 540)


def write_tables(folder):
    random = np.random.default_rng(0)
    knocks = [f"{20 * row},{x:.3f},{y:.3f},{z:.3f}" for row, (x, y, z) in enumerate(random.normal(size=(400, 3)))]
    (folder / "knock.txt").write_text("\n".join(["Run start.", *knocks, ""]))

    for name, seed in (("boat.csv", 0), ("voyage.csv", 1)):
        x, y = weather(400, seed)
        pd.DataFrame(x, columns=["temperature", "pressure"]).assign(humidity=y).to_csv(folder / name, index=False)

    hours = pd.date_range("2025-01-06", periods=70 * 24, freq="h")
    meters = []
    for name in ("press", "oven"):
        used = random.normal(np.where(hours.day_of_week < 5, 40, 10), 2)
        used[(hours.normalize() == "2025-02-27") & (name == "oven")] -= 12
        meters.append(pd.DataFrame({"time": hours, "device": name, "kWh": used.round(1)}))
    pd.concat(meters).to_csv(folder / "meters.csv", index=False)


def write_classifier(folder):
    """Nearest centroid, as a `.tflite`, and its table."""
    rows, labels = machine_rows(600)
    save_table(folder / "rows.csv", rows, labels)
    centres = np.array([rows[labels == name].mean(axis=0) for name in NAMES])
    squares, step = (centres**2).sum(axis=1), 0.1
    layer = centres - centres.mean(axis=0), (squares.mean() - squares) / 2, False
    (folder / "own.tflite").write_bytes(to_tflite(quantise([layer], np.rint(rows / step).astype(np.int8), step, 0)))


def write_model(folder):
    """As an agent left it: the device has learnt one change, and question 2 waits. Returns the blob that it runs."""
    model = first_model(STORY)
    sensor = replace(model.sensor, channels=("z",), unit="g", counts_per_unit=2000)
    model = replace(model, features=replace(model.features, sensor=sensor))
    model.save(folder)
    plant = Plant(folder, Machine(blob=model.blob()))
    plant.answer(plant.drift()[0], "class", "healthy")
    plant.run(1, 100)
    plant.run(2, 120)
    blob = plant.model.blob()
    assert [question.id for question in plant.waiting] == [2]
    plant.store.devices.update(plant.machine.id, plant.keeper.owner, name="pump 3")
    plant.keeper.close()
    plant.store.close()
    return blob


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    for write in (write_recordings, write_tables, write_classifier):
        write(folder)
    (folder / "tools").mkdir()
    shutil.copy(ROOT / "tools/simulate_log.py", folder / "tools")
    return folder, write_model(folder / "model")


def on_the_host(page):
    return [example for example in runnable(page) if not example.is_firmware]


@pytest.mark.parametrize("page", [page for page in PAGES if page not in WITH_OWN_TEST and on_the_host(page)])
def test_the_page_runs(page, files, desk_with, tmp_path):
    for module in IMPORTS.get(page, ()):
        pytest.importorskip(module)
    folder, learnt = files
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    blob = learnt if page in ("agent", "labels") else Model.load("model").blob()
    desk = desk_with(Board(blob, timed=True), readings(STORY.windows(0, 300)), STORY.rate_hz)
    for example in sorted(on_the_host(page), key=lambda example: not example.file):
        desk.run(example)
