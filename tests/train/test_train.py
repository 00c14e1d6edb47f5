"""The train command, and what it says of bad input."""

import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import driftlet
from driftlet.data import simulate
from support.machines import hum, labelled


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    for name in simulate.CLASSES:
        soundfile.write(folder / f"{name}.wav", simulate.rig(name, 10, 200).reshape(-1), int(simulate.RATE_HZ))
    return folder


def refusal(result):
    assert result.exit_code == 1
    (line,) = (line for line in result.stderr.splitlines() if not line.endswith("..."))
    return line


def test_train_reports_and_repeats(cli, recordings, tmp_path):
    arguments = "train", recordings, "--window", 512, "--false-alarms", "1/day", "-o"
    text = cli(*arguments, tmp_path / "a").stdout
    summary = json.loads(cli(*arguments, tmp_path / "b", "--json").stdout)
    model = driftlet.load(tmp_path / "a")
    assert model.to_bytes() == driftlet.load(tmp_path / "b").to_bytes()
    assert min(summary["float_accuracy"], summary["int8_accuracy"]) > 0.95
    assert 0 < summary["silhouette"] < 1
    assert (summary["flash_bytes"], summary["ram_bytes"]) == (len(model.blob()), model.ram)
    assert summary["quiet_windows"] == 86_400 * simulate.RATE_HZ / 512
    assert summary["vouched_windows"] == pytest.approx(600 / 3, rel=0.01)
    assert [mode["label"] for mode in summary["modes"]] == sorted(simulate.CLASSES)
    assert all(0.5 < mode["smallest_change"] < 5 for mode in summary["modes"])
    for words in ("float", "int8", "silhouette", "B of flash", "B of RAM", "one in 24 hours", "smallest change"):
        assert words in text


def test_accuracy_is_measured_on_the_last_windows(cli, tmp_path):
    """The classes swap places over time, which a random split would hide."""
    random, trend = np.random.default_rng(0), np.linspace(-8, 2, 400)[:, None]
    x, y = labelled(("up", random.normal(trend, 1, (400, 2))), ("down", random.normal(-trend, 1, (400, 2))))
    np.savez(tmp_path / "data.npz", x=x, y=y)
    assert json.loads(cli("train", tmp_path / "data.npz", "-o", tmp_path / "m", "--json").stdout)["int8_accuracy"] < 0.5


@pytest.mark.parametrize("autoencoder", ["orthogonal", "plain", "beta-vae"])
def test_each_autoencoder_gives_a_working_model(autoencoder):
    recording = simulate.condition(10, 600).load()
    recipe = driftlet.Recipe(autoencoder=autoencoder, hidden=(16,))
    model = driftlet.fit(recording.windows, recording.labels, recipe=recipe)
    assert driftlet.replay(model, simulate.condition(10, 200, seed=1)).accuracy > 0.95


def test_the_orthogonality_loss_decorrelates_the_latent():
    windows = hum(500, gain_db=np.random.default_rng(0).normal(0, 3, 500))

    def correlation(autoencoder):
        model = driftlet.fit(windows, recipe=driftlet.Recipe(autoencoder=autoencoder))
        latent = model.concepts[0].encoder.run(model.features.extract(windows)[0])
        return np.abs(np.corrcoef(latent.T) - np.eye(8)).max()

    assert correlation("orthogonal") < 0.2 < correlation("plain")


def test_the_encoder_is_guided_when_the_autoencoder_drops_what_matters(cli, tmp_path):
    random = np.random.default_rng(0)
    y = random.integers(2, size=800)
    x = np.column_stack([np.repeat(random.normal(size=(800, 10)), 5, axis=1), y + random.normal(0, 0.1, 800)])
    np.savez(tmp_path / "data.npz", x=x, y=y)
    summary = json.loads(cli("train", tmp_path / "data.npz", "-o", tmp_path / "m", "--json").stdout)
    assert summary["guided"]
    assert summary["int8_accuracy"] > 0.98


def test_a_short_recording_gets_a_warning(cli, tmp_path):
    np.savez(tmp_path / "short.npz", x=hum(40))
    result = cli("train", tmp_path / "short.npz", "-o", tmp_path / "model")
    assert result.exit_code == 0
    assert "too short" in result.stderr


def test_a_model_that_cannot_alarm_is_not_written(cli, tmp_path, monkeypatch):
    from driftlet.model.mode import Latent, Limits

    monkeypatch.setattr("driftlet.train.modes.calibrate", lambda *arguments: Limits(allowance=1e4))
    monkeypatch.setattr("driftlet.train.first.fit_latent", lambda *arguments: Latent())
    np.savez(tmp_path / "data.npz", x=hum(100))
    assert "no change could raise an alarm" in refusal(cli("train", tmp_path / "data.npz", "-o", tmp_path / "model"))
    assert not (tmp_path / "model").exists()


def test_bad_input_gets_one_line(cli, rig_model, tmp_path):
    model, data = tmp_path / "model", tmp_path / "data.npz"
    assert "nowhere" in refusal(cli("train", tmp_path / "nowhere", "-o", model))
    data.write_text("not an archive")
    assert "data.npz" in refusal(cli("train", data, "-o", model))
    x, y = labelled(("fine", hum(50)), ("rare", hum(3)))
    np.savez(data, x=x, y=y)
    assert "'rare' has 3 usable windows" in refusal(cli("train", data, "-o", model))
    assert "needs the sample rate" in refusal(cli("train", data, "-o", model, "--false-alarms", "1/day"))
    assert "no false-alarm rate" in refusal(cli("train", data, "-o", model, "--false-alarms", "seldom"))
    assert "is a file" in refusal(cli("train", data, "-o", data))
    assert "no model folder" in refusal(cli("replay", model, data))
    rig_model.save(model)
    np.savez(data, x=hum(50, channels=3))
    assert "the model has 512" in refusal(cli("replay", model, data))


@pytest.mark.parametrize("command", [["--help"], ["export", "{model}", "-o", "{out}"], ["replay", "{model}", "{data}"]])
def test_a_command_that_does_not_train_does_not_import_torch(rig_model, tmp_path, command):
    rig_model.save(tmp_path / "model")
    np.savez(tmp_path / "data.npz", x=simulate.rig("healthy", 30, 100))
    names = {"model": tmp_path / "model", "out": tmp_path / "out", "data": tmp_path / "data.npz"}
    arguments = [sys.executable, "-X", "importtime", "-m", "driftlet", *(word.format(**names) for word in command)]
    imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr.split()
    assert "click" in imports
    assert "torch" not in imports
    assert ("numpy" in imports) == (command != ["--help"])


def test_more_clusters_than_a_concept_holds_still_give_a_model():
    random = np.random.default_rng(0)
    x = np.repeat(random.normal(0, 1, (70, 24)), 20, axis=0) + random.normal(0, 0.02, (1400, 24))
    concept = driftlet.fit(x, np.repeat(np.arange(7), 200)).concepts[0]
    assert 60 < len(concept.modes) <= 64
    assert len(concept.verified) == 7


def test_python_may_end_while_another_thread_trains():
    program = """
import threading, time, driftlet
from driftlet.data import simulate
from driftlet.train import fitting

def train():
    while True:
        driftlet.fit(simulate.condition(10, 150))

threading.Thread(target=train, daemon=True).start()
while fitting._IN_USE.acquire(blocking=False):
    fitting._IN_USE.release()
    time.sleep(0.05)
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=120).returncode == 0
