"""Tests that need TensorFlow itself, which is large. `make test-tensorflow` runs them."""

import json

import numpy as np
import tensorflow as tf

import driftlet
from support.own_classifier import NAMES, classes_in_tflm, machine_rows, save_table


def test_a_trained_keras_model_and_its_tflite_are_imported(cli, tmp_path):
    rows, labels = machine_rows(600)
    tf.keras.utils.set_random_seed(0)
    dense = tf.keras.layers.Dense
    own = tf.keras.Sequential([tf.keras.Input((8,)), dense(16, "relu"), dense(8, "relu"), dense(3, "softmax")])
    own.compile(tf.keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    own.fit(rows, np.array([NAMES.index(label) for label in labels]), epochs=5, verbose=0)
    own.save(tmp_path / "own.keras")
    converter = tf.lite.TFLiteConverter.from_keras_model(own)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([row[None]] for row in rows)
    (tmp_path / "own.tflite").write_bytes(content := converter.convert())

    data = save_table(tmp_path / "data.csv", rows, labels)
    later = np.random.default_rng(1).uniform(-4, 6, (2000, 8)).astype(np.float32)
    expected, tied = classes_in_tflm(content, later)
    assert tied.mean() < 0.05
    for name in ("own.keras", "own.tflite"):
        result = cli("import", tmp_path / name, data, "-o", tmp_path / f"{name}.model", "--json")
        assert json.loads(result.stdout)["classes"] == list(NAMES)
        classes = driftlet.Monitor(driftlet.load(tmp_path / f"{name}.model")).run(later).label
        np.testing.assert_array_equal(classes[~tied], np.take(NAMES, expected[~tied]))
