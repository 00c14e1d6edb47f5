"""A simulated machine's table, and a user's own model of it in TensorFlow Lite Micro."""

import numpy as np
import pandas as pd
import pytest

NAMES = ("worn", "healthy", "cracked")
_CENTRES = np.random.default_rng(0).uniform(-3, 5, (3, 8))


def machine_rows(count, seed=0, changed=False):
    """Rows, and their labels. Once `changed`, each class lies nearer to where another was."""
    random = np.random.default_rng(seed)
    classes = random.integers(3, size=count)
    centres = 0.7 * np.roll(_CENTRES, 1, axis=0) + 2 if changed else _CENTRES
    return (centres[classes] + random.normal(0, 0.6, (count, 8))).astype(np.float32), np.array(NAMES)[classes]


def save_table(path, rows, labels):
    table = pd.DataFrame(rows).add_prefix("sensor ")
    (table if labels is None else table.assign(label=labels)).to_csv(path, index=False)
    return path


def classes_in_tflm(content, rows):
    """The class of each float row, and whether its outputs tied, as those of a softmax do once they are rounded."""
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime", reason="needs tflite-micro")
    interpreter = runtime.Interpreter.from_bytes(content, arena_size=200_000)
    details, outputs = interpreter.get_input_details(0), []
    if details["dtype"] == np.int8:
        scale, zero = (details["quantization_parameters"][key][0] for key in ("scales", "zero_points"))
        rows = (np.rint(rows / scale) + zero).clip(-128, 127).astype(np.int8)
    for row in rows:
        interpreter.set_input(row.reshape(details["shape"]), 0)
        interpreter.invoke()
        outputs.append(interpreter.get_output(0).ravel())
    scores = np.array(outputs)
    if scores.shape[1] == 1:  # an int8 sigmoid, in which 0 is a half
        scores = np.hstack([0 * scores, scores])
    ordered = np.sort(scores, axis=1)
    return scores.argmax(axis=1), ordered[:, -1] == ordered[:, -2]
