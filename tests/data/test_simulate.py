import numpy as np
import pytest

from driftlet.data.simulate import CLASSES, RATE_HZ, condition, rig
from driftlet.errors import DriftletError


def test_a_seed_gives_one_signal_however_it_is_cut():
    assert np.array_equal(rig("damaged", 10, 100, 1).ravel(), rig("damaged", 10, 400, 1, window=256).ravel()[:51_200])
    assert not np.array_equal(rig("damaged", 10, 2, 1), rig("damaged", 10, 2, 2))


def test_a_condition_interleaves_each_class_in_time_order():
    batch = condition(30, 1200, seed=4, window=64, channels=2).load()
    assert len(set(batch.labels[:20])) == 3
    for label in CLASSES:
        assert np.array_equal(batch.windows[batch.labels == label], rig(label, 30, 400, 4, window=64, channels=2))


def strongest(signal):
    frequencies = np.fft.rfftfreq(len(signal), 1 / RATE_HZ)
    return frequencies[np.argmax(np.abs(np.fft.rfft(signal - signal.mean())) * (frequencies > 5))]


@pytest.mark.parametrize("speed", [10, 30])
def test_the_shaft_and_the_outer_race_show_at_their_rates(speed):
    assert strongest(rig("healthy", speed, 60).ravel()) == pytest.approx(speed, rel=0.03)
    envelope = np.diff(rig("damaged", speed, 60).ravel().astype(float), 2) ** 2
    assert strongest(envelope) == pytest.approx(3.57 * speed, rel=0.02)


def test_an_unknown_bearing_is_named():
    with pytest.raises(DriftletError, match="rusty"):
        rig("rusty", 10, 1)
