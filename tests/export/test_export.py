import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import driftlet
from driftlet.data import simulate
from driftlet.device import Device

CORE = Path(__file__).parents[2] / "firmware/src"
needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="needs cc")
NAMES = ('a "quote" \\', "*/ #error ??/", "größe\n%s /*")
PROGRAM = r"""
#include <stdio.h>
#include "driftlet.h"
#include "driftlet_model.h"
static uint64_t ram[DRIFTLET_MODEL_RAM / 8];
int main(void) {
    const driftlet_blob_t *blob = (const driftlet_blob_t *)driftlet_model;
    driftlet_monitor_t *monitor = (driftlet_monitor_t *)ram;
    if (driftlet_blob_check(blob, sizeof driftlet_model) ||
        driftlet_monitor_start(monitor, sizeof ram, blob, DRIFTLET_MODEL_CONCEPT)) return 1;
    while (fread(driftlet_monitor_window(monitor), 2, DRIFTLET_MODEL_WINDOW, stdin) == DRIFTLET_MODEL_WINDOW)
        printf("%s|", driftlet_model_classes[driftlet_monitor_step(monitor)->class_index]);
    printf("%.3f", driftlet_concept1_variances[2][1]);
    return 0;
}
"""


@needs_cc
def test_the_header_runs_as_the_model_does_whatever_its_names(cli, two_concept_model, tmp_path):
    model = replace(two_concept_model, classes=NAMES)
    model.save(tmp_path / "model")
    assert cli("export", tmp_path / "model", "-o", tmp_path).exit_code == 0
    (tmp_path / "main.c").write_text(PROGRAM)
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", f"-I{CORE}"]
    subprocess.run(["cc", *flags, tmp_path / "main.c", *CORE.glob("*.c"), "-o", tmp_path / "main"], check=True)
    windows = simulate.condition(30, 60, seed=3).load().windows
    output = subprocess.run([tmp_path / "main"], input=windows.tobytes(), capture_output=True, check=True).stdout
    *labels, variance = output.decode().split("|")
    monitor = driftlet.Monitor(model)
    assert labels == [monitor.update(window).label for window in windows]
    assert set(labels) == set(NAMES)
    assert float(variance) == pytest.approx(model.concepts[1].modes[2].latent.variance[1], abs=0.01)


@needs_cc
def test_the_header_refuses_another_runtime(rig_model, tmp_path):
    header = driftlet.export_model(rig_model, tmp_path)[0]
    command = ["cc", "-fsyntax-only", "-xc", "-DDRIFTLET_BLOB_VERSION=99", header]
    assert "another version" in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.parametrize("trained", ["rig_model", "two_concept_model"])
def test_tflite_micro_gives_the_cores_bytes_on_a_trained_model(request, run_tflm, trained, tmp_path):
    model = request.getfixturevalue(trained)
    driftlet.export_model(model, tmp_path)
    concept = model.concepts[-1]
    windows = np.vstack([simulate.condition(speed, 100, seed=4).load().windows for speed in (10, 30)])
    features, _ = model.features.extract(windows)
    graph, inputs = (tmp_path / "model.tflite").read_bytes(), concept.encoder.inputs(features)
    assert np.array_equal(run_tflm(graph, inputs, 1), concept.encoder.run(features))
    assert np.array_equal(run_tflm(graph, inputs, 0), concept.head.run(concept.encoder.run(features)))


def test_a_device_refuses_a_model_in_another_unit(hum_model):
    def blob(unit):
        return replace(
            hum_model, features=replace(hum_model.features, sensor=replace(hum_model.sensor, unit=unit))
        ).blob()

    with Device.in_process(blob("g")) as device:
        with pytest.raises(driftlet.DriftletError, match="unit"):
            device.push(blob("m/s2"), 0)
        assert device.push(blob("G"), 0).source == "slot-0"
