"""Tests that need TensorFlow itself, which is large. `make test-tensorflow` runs them."""

import numpy as np
import pytest

from driftlet.errors import DriftletError
from driftlet.train.imported import from_keras
from support.keras_models import build, rows


@pytest.mark.parametrize("file", ["softmax.keras", "logits.h5", "flatten.keras"])
def test_imported_keras_model_picks_the_same_classes(file, tmp_path, capsys):
    model = build(file.split(".")[0])
    model.save(tmp_path / file)
    network = from_keras(tmp_path / file, rows())
    assert not capsys.readouterr().out
    first = network.layers[0]
    inputs = (np.rint(rows() / first.input_scale) + first.input_zero).clip(-128, 127).astype(np.int8)
    expected = np.argmax(model(rows().reshape(-1, *model.input_shape[1:])), axis=1)
    assert len(set(expected)) > 1
    assert np.mean(network.run(inputs).argmax(axis=1) == expected) > 0.95


def test_what_will_not_do_is_named(tmp_path):
    path = tmp_path / "model.keras"
    with pytest.raises(DriftletError, match="no Keras model"):
        from_keras(path, rows())
    path.write_text("not a model")
    with pytest.raises(DriftletError, match="no Keras model"):
        from_keras(path, rows())
    build("convolution").save(path)
    with pytest.raises(DriftletError, match="takes 12 values, but the data has 5"):
        from_keras(path, rows()[:, :5])
    with pytest.raises(DriftletError, match="CONV_2D"):
        from_keras(path, rows())
