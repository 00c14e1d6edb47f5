import numpy as np
import pytest
from scipy import spatial, stats

from driftlet.health import hellinger, kolmogorov_smirnov, kullback_leibler


@pytest.mark.parametrize("seed", range(10))
def test_they_agree_with_scipy(seed):
    random = np.random.default_rng(seed)
    first, second = random.binomial(7, random.random(), 90), np.append(random.binomial(7, 0.5, 300), np.arange(8))
    counts, baseline = np.bincount(first, minlength=8), np.bincount(second)
    roots = (np.sqrt(each / each.sum()) for each in (counts, baseline))
    assert hellinger(counts, baseline) == pytest.approx(spatial.distance.euclidean(*roots) / np.sqrt(2))
    assert kolmogorov_smirnov(counts, baseline) == pytest.approx(stats.ks_2samp(first, second).statistic)
    assert kullback_leibler(counts, baseline) == pytest.approx(stats.entropy(counts, baseline))


@pytest.mark.parametrize("distance", [hellinger, kolmogorov_smirnov, kullback_leibler])
def test_no_bin_in_common_is_far_and_an_empty_histogram_is_no_distance(distance):
    full, other, empty = np.array([[50, 0], [0, 50], [0, 0]])
    assert 1 <= distance(full, other) < 10
    assert distance(full, 3 * full) == 0
    assert np.isnan([distance(empty, full), distance(full, empty)]).all()
