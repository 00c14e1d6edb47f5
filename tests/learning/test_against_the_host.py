"""The device fits a mode in integers from a few labels, and the host in floats. On plain data the two must agree."""

import struct

import numpy as np
import pytest

from driftlet.model.rivals import pack_rivals
from driftlet.model.sections import Section
from driftlet.train.learnt import adopt_learnt
from driftlet.train.retrain import retrain
from support.lesson import Pupil
from support.story import Story, first_model

LABELS = 200
SIGNAL, TABLE = Story(), Story("table", 6, None)
NEAR = {SIGNAL: (SIGNAL.windows(0, LABELS, 5) * 1.8).astype(np.int16), TABLE: TABLE.windows(0, LABELS, 5) + 1.8}
"""So near to the first condition that the recall check watches for that."""


def last_section(blob, kind):
    found, at = None, 16
    while at < len(blob):
        own, size = struct.unpack_from("<II", blob, at)
        found, at = blob[at + 8 : at + 8 + size] if own == kind else found, at + 8 + size
    return found


@pytest.fixture(scope="module", params=NEAR, ids=lambda story: story.kind)
def lesson(request):
    """The first model, the windows, the device's blob, and its new mode."""
    model, windows = first_model(request.param), NEAR[request.param]
    pupil = Pupil(model, LABELS)
    assert pupil.teach(windows, "healthy") == "started"
    blob = pupil.device.read_blob()
    return model, windows, blob, adopt_learnt(model, blob).model.concepts[1].modes[-1]


def test_the_mode_is_the_hosts_and_its_limits_are_a_little_wider(lesson):
    model, windows, _, learnt = lesson
    proposal = retrain(model, 0, model.features.extract(windows)[0], np.zeros(LABELS, int), np.zeros(LABELS, bool))
    trained = proposal.model.concepts[proposal.concept_id].modes[-1]
    assert learnt.centroid == pytest.approx(trained.centroid, abs=1)
    assert learnt.noise == pytest.approx(trained.noise, rel=0.05)
    assert np.mean(learnt.sigma / trained.sigma) == pytest.approx(1, abs=0.1)
    for limit in ("energy", "wear_rms", "wear_peak", "weight"):
        assert 0.9 < getattr(learnt.limits, limit) / getattr(trained.limits, limit) < 1.4, limit
    assert trained.limits.allowance <= learnt.limits.allowance < trained.limits.allowance + 2


def test_the_host_packs_the_mode_as_the_device_did(lesson):
    _, _, blob, learnt = lesson
    size = struct.calcsize("<BB5H5I")
    theirs, ours = (
        struct.unpack("<2B2x4H5I", last_section(packed, Section.MODE)[:size])
        for packed in (blob, bytes(16) + learnt.sections)
    )
    assert theirs == pytest.approx(ours, rel=0.002)


def test_the_recall_check_has_the_hosts_table(lesson):
    model, _, blob, learnt = lesson
    tables = last_section(blob, Section.RIVALS), pack_rivals(learnt, model.concepts[0].modes)
    theirs, ours = (np.frombuffer(table, "<i2", len(learnt.centroid), 4).astype(float) for table in tables)
    assert np.linalg.norm(theirs - ours) < 0.2 * np.linalg.norm(ours)
    assert struct.unpack_from("<i", tables[0]) == pytest.approx(struct.unpack_from("<i", tables[1]), rel=0.2)
