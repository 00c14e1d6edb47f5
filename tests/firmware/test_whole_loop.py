"""Train, drift, retrain, update and recall, on the emulated Cortex-M4F and over its UART.

On simulated data, or with `--conditions A B` on two folders of real recordings.
"""

import numpy as np
import pytest

import driftlet
from driftlet.agent.replay import replay
from driftlet.data import simulate
from driftlet.device import Device
from support.machines import story
from support.targets import registry

SPELLS = (40, 170, 60, 60)


def interleaved(batch, start, stop):
    """The same stretch of each class, mixed at random but each in time order."""
    classes = [np.flatnonzero(batch.labels == name) for name in np.unique(batch.labels)]
    rows = [each[int(start * len(each)) : int(stop * len(each))] for each in classes]
    times = [np.sort(np.random.default_rng(at).random(len(each))) for at, each in enumerate(rows)]
    order = np.concatenate(rows)[np.argsort(np.concatenate(times))]
    return batch.windows[order], batch.labels[order]


def test_the_emulated_firmware_is_retrained_once_and_then_recalls_by_itself(request, tmp_path):
    target = registry()["cortex-m4"]
    if missing := target.missing():
        pytest.skip(f"{target.name} needs {' and '.join(missing)}")
    folders = request.config.getoption("--conditions")
    recordings = [driftlet.read(f, window=512) for f in folders or ()] or [
        simulate.condition(s, 2000) for s in (10, 30)
    ]
    a, b = (recording.load() for recording in recordings)
    model = driftlet.fit(*interleaved(a, 0, 0.4))
    spells = [interleaved(*span) for span in ((a, 0.4, 0.7), (b, 0, 0.5), (a, 0.7, 1), (b, 0.5, 1))]
    x, y = (np.concatenate([s[part][:count] for s, count in zip(spells, SPELLS, strict=True)]) for part in (0, 1))
    stream = driftlet.from_arrays(x, y, like=model.sensor)

    with target.start(model.blob(), tmp_path) as url, Device.open(url) as device:
        emulated = replay(model, stream, device=device)
    on_host = replay(model, stream)

    assert story(emulated) == ["drift", "deploy", "drift", "recall", "drift", "recall"]
    assert all(0 <= delay < 20 for delay in emulated.indexes("drift") - np.cumsum(SPELLS)[:-1])
    assert max(emulated.labelled) <= emulated.indexes("deploy")[0]
    assert emulated.events == on_host.events
    assert np.array_equal(emulated.results, on_host.results)
    print(*emulated.events, f"{len(emulated.labelled)} labels, accuracy {emulated.accuracy:.1%}", sep="\n")
