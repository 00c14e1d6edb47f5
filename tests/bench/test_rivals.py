"""The methods that driftlet is compared with must work, or the comparison means nothing."""

import numpy as np
import pytest

from driftlet.bench.alternatives import follow
from driftlet.bench.baselines import alarms_of
from driftlet.bench.learners import entries
from driftlet.bench.memories import ConceptWindows, SelfAdjustingMemory
from driftlet.bench.methods import baselines


@pytest.mark.parametrize("method", baselines(), ids=lambda method: method.name)
def test_each_detector_finds_a_plain_change_and_its_return(method):
    rows = np.random.default_rng(0).normal(0, 200, (1300, 8))
    rows[750:1050] += 600
    alarms = alarms_of(method.make(rows[:600].astype(np.int16), **method.start), rows[600:].astype(np.int16))
    assert len(alarms) == 2
    assert 150 <= alarms[0] < 210
    assert 450 <= alarms[1] < 510


def two_clouds(count, seed, place=0, swapped=False):
    random = np.random.default_rng(seed)
    classes = random.integers(2, size=count)
    rows = random.normal(size=(count, 2)) + np.column_stack([6 * (classes ^ swapped) - 3, np.full(count, place)])
    return rows.astype(np.float32), classes


@pytest.mark.parametrize("name", ["sliding window", "age-weighted", "SGD", "SAM-kNN", "FLORA windows"])
def test_adaptive_learners_follow_a_swap_of_classes(name):
    learner = entries(0)[name].make(10)
    learner.learn(*two_clouds(200, 0))
    rows, classes = two_clouds(300, 1, swapped=True)
    right = follow(learner, rows, classes, 300, lessons=15) == classes
    assert right[:20].mean() < 0.2
    assert right[-50:].mean() > 0.9


def test_sam_keeps_old_knowledge_that_nothing_contradicts_in_bounded_memory():
    learner = SelfAdjustingMemory()
    learner.MOST = 120
    learner.learn(*two_clouds(150, 0))
    learner.learn(*two_clouds(300, 1, place=20, swapped=True))
    rows, classes = two_clouds(100, 2)
    assert np.mean(learner.short.classify(rows) == classes) < 0.2
    assert np.mean(learner.long.classify(rows) == classes) > 0.9
    assert max(len(learner.short), len(learner.long)) <= 120


def test_flora_goes_back_to_a_stored_window():
    learner = ConceptWindows()
    for seed, swapped in enumerate([False, True, False]):
        learner.learn(*two_clouds(30 if seed == 2 else 150, seed, swapped=swapped))
    assert len(learner.windows) == 2
    assert len(learner.windows[-1]) > 150


@pytest.mark.parametrize(("labels", "lessons"), [(0, None), (7, None), (100, None), (100, 8), (33, 8)])
def test_a_learner_gets_just_its_labels_and_each_only_after_its_prediction(labels, lessons):
    predicted, taught = [], []

    class Spy:
        def predict(self, rows):
            predicted.extend(rows)
            return rows

        def learn(self, rows, classes):
            assert set(rows) <= set(predicted)
            taught.extend(rows)

    rows = np.arange(100)
    assert follow(Spy(), rows, rows, labels, lessons).tolist() == predicted == list(range(100))
    assert len(taught) == len(set(taught)) == labels
