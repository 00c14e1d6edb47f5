import json

import numpy as np
import pytest

from driftlet.model.features import Fault, TableFeatures, features_from_json, fit_features
from support.kernels import recording_of


def table(*columns):
    return np.column_stack(columns).astype(np.float32)


def reference(features, rows):
    columns = []
    for column, values in zip(features.columns, rows.T.astype(float), strict=True):
        if column.knee is not None:
            values = np.sign(values) * np.log2(1 + np.abs(values) / 2.0**column.knee)
        columns.append(256 * (values - column.centre) / column.sigma)
    return np.column_stack(columns).clip(-32767, 32767)


@pytest.mark.parametrize("unit", [1e-30, 1e-6, 1, 1e5, 1e25])
def test_columns_match_float_in_any_unit(unit):
    normal = np.random.default_rng(0).normal(size=(5, 2000))
    spanning = np.exp(3 * normal[2]), np.exp(3 * normal[3]) * np.sign(normal[4])
    rows = table(normal[0], 101325 + 2 * normal[1], *spanning, normal[0] > 1) * np.float32(unit)
    features = fit_features(recording_of(rows))
    assert [column.knee is not None for column in features.columns] == [False, False, True, True, False]
    values, faults = features.extract(rows)
    assert not faults.any()
    assert values.std(axis=0) == pytest.approx(256, abs=1)
    # Every size that a float can have, far outside the training range too.
    others = np.random.default_rng(1).integers(0, 2**32, (5000, 5), np.uint32).view(np.float32)
    others = np.vstack([rows, others[np.isfinite(others).all(axis=1) & (np.abs(others) > 2e-38).all(axis=1)]])
    assert np.abs(features.extract(others)[0] - reference(features, others)).max() < 1.5


def test_a_constant_column_is_zero_until_it_moves():
    features = fit_features(recording_of(table([0, 0, 0], [20, 20, 20], [np.nan] * 3)))
    assert features.extract(table([0, 1], [20, 22], [0, 0]))[0].tolist() == [[0, 0, 0], [2560, 256, 0]]


@pytest.mark.parametrize("gap", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_no_number_is_missing(gap):
    rows = table([1, 3, gap], [5, 6, 7])
    values, faults = fit_features(recording_of(rows)).extract(rows)
    assert faults.tolist() == [Fault.NONE, Fault.NONE, Fault.MISSING]
    assert values[:, 0].tolist() == [-256, 256, 0]


def test_settings_survive_json():
    features = fit_features(recording_of(table([1, 20, 4000, 3], [5, 6, 7, 8])))
    assert features_from_json(json.loads(json.dumps(features.to_json()))) == features
    assert features.describe(1) == "c1"


def test_columns_can_be_left_out():
    rows = np.exp(np.random.default_rng(0).normal(size=(50, 9)) * np.arange(9)).astype(np.float32)
    whole, kept = fit_features(recording_of(rows)), (1, 2, 5, 8)
    some = TableFeatures(whole.sensor, tuple(whole.columns[place] for place in kept), kept)
    rows[0, 3] = rows[1, 5] = np.nan
    values, faults = some.extract(rows)
    assert np.array_equal(values, whole.extract(rows)[0][:, kept])
    assert faults[:2].tolist() == [Fault.NONE, Fault.MISSING]
    assert some.describe(2) == "c5"
    assert features_from_json(json.loads(json.dumps(some.to_json()))) == some
