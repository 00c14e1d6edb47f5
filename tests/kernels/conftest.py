import numpy as np
import pytest


@pytest.fixture
def run_tflm():
    """Runs a `.tflite` in the real TFLite Micro interpreter, and gives one of its outputs for each row."""
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime", reason="needs tflite-micro")

    def run(model, inputs, output=0):
        interpreter = runtime.Interpreter.from_bytes(model, arena_size=200_000)
        shape, results = interpreter.get_input_details(0)["shape"], []
        for row in inputs:
            interpreter.set_input(row.reshape(shape), 0)
            interpreter.invoke()
            results.append(interpreter.get_output(output).ravel())
        return np.array(results)

    return run
