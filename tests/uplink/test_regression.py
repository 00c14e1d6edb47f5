import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import driftlet
from support.gauges import weather
from support.machines import hum, story

CORE = Path(__file__).parents[2] / "firmware/src"
PROGRAM = r"""
#include <stdio.h>
#include "driftlet_value.h"
#include "driftlet_model.h"
static driftlet_t device;
static uint64_t ram[1024];
int main(void) {
    driftlet_config_t config = {.model = driftlet_model, .model_size = sizeof driftlet_model, .ram = ram,
                                .ram_size = sizeof ram, .concept_id = DRIFTLET_MODEL_CONCEPT};
    float row[2], value;
    if (driftlet_start(&device, &config) || driftlet_value(&device, &value)) return 1;
    while (fread(row, sizeof row, 1, stdin) && driftlet_add_row(&device, row)) {
        if (!driftlet_value(&device, &value)) return 2;
        fwrite(&value, sizeof value, 1, stdout);
    }
    return 0;
}
"""
SKETCH = r"""
#include <stdio.h>
#include "driftlet/device.h"
#include "driftlet_model.h"
struct Unplugged : DriftletBoard {
    void begin(driftlet_config_t &) override {}
    uint32_t receive(uint8_t *, uint32_t) override { return 0; }
    uint32_t send(uint8_t *, uint32_t size) override { return size; }
    uint32_t now() override { return 0; }
    void sleep(uint32_t) override {}
};
static DriftletOn<Unplugged, 8192> monitor;
int main() {
    const float row[] = {21.5F, 1009};
    monitor.begin(DRIFTLET_MODEL);
    printf("%f ", monitor.value());
    monitor.add(row);
    printf("%f", monitor.value());
}
"""


def joined(*parts):
    return np.vstack([x for x, _ in parts]), np.concatenate([y for _, y in parts])


@pytest.fixture(scope="module")
def there_and_back(humidity_model):
    x, y = joined(weather(200, 1), weather(500, 2, warmer=25, wetter=50), weather(300, 3))
    return x, y, driftlet.replay(humidity_model, x, y)


def test_a_change_is_noticed_learnt_and_recalled(there_and_back):
    _, y, result = there_and_back
    errors = np.abs(np.array(result.predictions) - y)
    assert story(result) == ["drift", "deploy", "drift", "recall"]
    assert 200 <= result.indexes("drift")[0] < 210
    assert len(result.labelled) == 40
    assert errors[:200].mean() < 0.45
    assert errors[210:260].mean() > 10
    assert errors[400:700].mean() < 1.2
    assert errors[760:].mean() < 0.45
    assert result.rmse == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_the_firmware_the_monitor_and_tflite_micro_agree(there_and_back, run_tflm, tmp_path):
    x, _, result = there_and_back
    model = driftlet.Model.from_bytes(result.model.to_bytes())
    driftlet.export_model(model, tmp_path)
    (tmp_path / "main.c").write_text(PROGRAM)
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", f"-I{CORE}"]
    subprocess.run(["cc", *flags, tmp_path / "main.c", *CORE.glob("*.c"), "-o", tmp_path / "main"], check=True)
    given = subprocess.run([tmp_path / "main"], input=x.astype("f4").tobytes(), capture_output=True, check=True).stdout
    monitor = driftlet.Monitor(model)
    results = [monitor.update(row) for row in x]
    assert {result.concept for result in results} == {0, 1}
    assert driftlet.Monitor(model).run(x).value == pytest.approx([result.value for result in results], rel=1e-6)
    assert np.frombuffer(given, "f4") == pytest.approx([result.value for result in results], rel=1e-6)
    everything = model.features.extract(x)[0]
    by_concept = [concept.predict(everything) for concept in model.concepts]  # at a recall too, it is the new one's
    assert [by_concept[one.concept][at] for at, one in enumerate(results)] == [one.value for one in results]
    concept, rows = model.concepts[model.resident[-1]], everything[:200]
    outputs = run_tflm((tmp_path / "model.tflite").read_bytes(), concept.encoder.inputs(rows))
    assert np.array_equal(outputs, concept.head.run(concept.encoder.run(rows)))
    assert concept.readout.values(outputs[:, 0]) == pytest.approx(np.frombuffer(given, "f4")[:200], rel=1e-6)
    assert result.predictions[:200] == pytest.approx(np.frombuffer(given, "f4")[:200], rel=1e-6)


@pytest.mark.skipif(not shutil.which("c++"), reason="needs c++")
def test_a_sketch_gets_the_value(humidity_model, tmp_path):
    driftlet.export_model(humidity_model, tmp_path)
    (tmp_path / "main.cpp").write_text(SKETCH)
    subprocess.run(["c++", f"-I{CORE}", "-fno-rtti", "-fno-exceptions", "-c", "main.cpp"], cwd=tmp_path, check=True)
    subprocess.run(["cc", "main.o", *CORE.glob("*.c"), "-o", "main"], cwd=tmp_path, check=True)
    before, after = map(float, subprocess.check_output([tmp_path / "main"]).split())
    assert np.isnan(before)
    assert after == pytest.approx(driftlet.Monitor(humidity_model).update([21.5, 1009]).value, rel=1e-6)


@pytest.mark.parametrize("labels", [np.full(200, "wet"), np.random.default_rng(0).uniform(0, 100, 200)])
def test_labels_that_mean_nothing_deploy_nothing(humidity_model, labels):
    assert story(driftlet.replay(humidity_model, weather(200, 2, warmer=25)[0], labels, budget=40)) == ["drift"]


def test_the_commands_take_a_table_as_people_save_it(cli, tmp_path):
    x, y = weather(1200)  # more values than there could be classes
    table = pd.DataFrame({"temperature": x[:, 0], "Humidity (%)": y, "pressure": x[:, 1], "label": y > 60})
    table.loc[5, "Humidity (%)"] = table.loc[7, "pressure"] = np.nan
    table.to_csv(data := tmp_path / "data.csv", sep=";", decimal=",", index=False)
    table.drop(columns="Humidity (%)").to_csv(tmp_path / "bare.csv", index=False)
    model = tmp_path / "model"
    assert "RMSE          0." in cli("train", data, "-o", model, "--target", "humidity").stdout
    assert driftlet.load(model).sensor.channels == ("temperature", "pressure")
    scored = json.loads(cli("replay", model, data, "--json", "--report", tmp_path / "page.html").stdout)
    bare = json.loads(cli("replay", model, tmp_path / "bare.csv", "--json").stdout)
    assert scored["rmse"] < 0.5
    assert scored["predictions"][7] is bare["rmse"] is None
    assert scored["predictions"] == bare["predictions"]
    assert "RMSE" in (tmp_path / "page.html").read_text()
    assert "one of its columns: temperature" in cli("train", data, "-o", model, "--target", "wind").output


def test_a_signal_predicts_a_number():
    def played(seed):
        gains = np.random.default_rng(seed).uniform(0, 12, 400)
        return hum(400, seed, gain_db=gains), gains

    assert driftlet.replay(driftlet.fit(*played(0), target="load"), *played(1)).rmse < 0.7


def test_a_windows_target_is_the_mean_of_its_readings(tmp_path):
    rpm = np.arange(96.0)
    rpm[33:] = np.nan
    pd.DataFrame({"x": np.random.default_rng(0).normal(size=96), "rpm": rpm}).to_csv(tmp_path / "a.csv", index=False)
    batch = driftlet.read(tmp_path / "a.csv", window=32, target="rpm").load()
    assert (batch.windows.shape, batch.labels.tolist()) == ((3, 32, 1), ["15.5", "32", ""])
