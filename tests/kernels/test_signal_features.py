import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import periodogram

from driftlet.errors import DriftletError
from driftlet.model.features import Fault, features_from_json, fit_features
from support.kernels import counts, hard_windows, recording_of

DB = 256 / 10 / np.log10(2)
SHAPES = [(8, 1), (9, 2), (16, 1), (33, 5), (64, 1), (100, 1), (200, 3), (512, 1), (601, 1), (1024, 2), (1025, 1)]
SHAPES += [(5000, 2), (65536, 1)]


def noise(shape, size=300, seed=0):
    return np.random.default_rng(seed).normal(0, size, shape)


def fitted(windows, **options):
    return fit_features(recording_of(windows), **options)


def band_energies(features, windows):
    """The float reference, in counts squared."""
    readings = windows.shape[1]
    length = min(readings, 1024)
    segments = -(-readings // length)
    rise = np.sin(np.pi / 2 * (np.arange(features.edge) + 0.5) / max(features.edge, 1)) ** 2
    taper = np.r_[rise, np.ones(length - 2 * features.edge), rise[::-1]]
    starts = np.arange(segments) * ((readings - length) // max(segments - 1, 1))
    pieces = np.stack([windows[:, start : start + length] for start in starts]).astype(float)
    bins = periodogram(pieces, window=taper, nfft=features.fft_size, axis=2)[1].mean(axis=0) / features.fft_size
    return np.stack([bins[:, low:high].sum(axis=1) for low, high in features.bands], 2).reshape(len(windows), -1)


@pytest.mark.parametrize("shape", SHAPES)
def test_bands_match_float_within_a_tenth_of_a_decibel(shape):
    for size, offset in ((10, 0), (30, -30000), (700, 4000), (7000, 0)):
        windows = counts(noise((8, *shape), size) + offset)
        features = fitted(windows)
        error = features.extract(windows)[0] - 256 * np.log2(band_energies(features, windows))
        assert np.quantile(np.abs(error), 0.9) < 0.1 * DB


@pytest.mark.parametrize("shape", SHAPES)
def test_nothing_overflows_at_full_scale(shape):
    windows = hard_windows(np.random.default_rng(1), *shape)
    features = fitted(windows)
    expected, got = band_energies(features, windows), 2 ** (features.extract(windows)[0] / 256)
    # In amplitude: 1% of the band, and 46 dB under the whole signal, and a count.
    whole = windows.std(axis=1).max(axis=1, keepdims=True)
    assert (np.abs(got**0.5 - expected**0.5) < 0.01 * expected**0.5 + whole / 200 + 1).all()


@pytest.mark.parametrize("edge", [0, 1, 25, 100])
def test_any_taper_and_choice_of_bands(edge):
    windows = counts(noise((8, 200, 1)))
    features = replace(fitted(windows), edge=edge, bands=((100, 129), (3, 9), (40, 42)))
    error = features.extract(windows)[0] - 256 * np.log2(band_energies(features, windows))
    assert np.abs(error).max() < 0.1 * DB


def test_a_weak_tone_shows_50_db_under_a_strong_one():
    time = np.arange(512)[None, :, None]
    windows = counts(20000 * np.sin(time * 0.3) + 63 * np.sin(time * 2.2))
    features = fitted(windows)
    expected = band_energies(features, windows)[0]
    weak = 32 + expected[32:].argmax()
    assert abs(features.extract(windows)[0][0, weak] - 256 * np.log2(expected[weak])) < 0.5 * DB


def test_the_noise_floor_has_no_steps_as_the_level_rises():
    time = np.arange(512)[None, :, None]
    phases = np.linspace(0, 6, 60)[:, None, None]
    tones = [counts(size * np.sin(time * np.pi / 16 + phases)) for size in np.geomspace(4000, 32000, 37)]
    floors = [fitted(tones[0]).extract(windows)[0][:, 48:].mean() for windows in tones]
    assert np.abs(np.diff(floors)).max() < 1.5 * DB


def test_silence_is_just_under_one_count_of_noise():
    quiet = counts(noise((50, 512, 1), 0.5))
    features = fitted(quiet)
    silence = features.extract(np.full((1, 512, 1), 123, np.int16))[0]
    assert np.ptp(silence) == 0
    assert 3 * DB < features.extract(quiet)[0].mean() - silence[0, 0] < 12 * DB


def test_an_offset_shows_only_in_the_means():
    windows = counts(noise((20, 100, 2)))
    features = fitted(windows, bands=10, means=True)
    change = features.extract(windows + np.int16([0, 600]))[0] - features.extract(windows)[0]
    assert np.abs(change[:, :21]).mean() < 1
    assert change[:, 21] == pytest.approx(2 * 256, rel=0.05)
    assert features.describe(21) == "c1, mean"


@pytest.mark.parametrize("readings", [32, 200, 512, 4096])
def test_faults(readings):
    good = noise((200, readings, 3), 500)
    features = fitted(counts(good))

    def share(channel, fault):
        return np.mean(features.extract(counts(np.dstack([good[..., :2], channel])))[1] == fault)

    signal = good[..., 2]
    tone = 900 * np.sin(np.arange(readings) * 0.37 + signal[:, :1])
    for fine in (signal, signal / 800, signal / 800 + 16384, signal / 100, tone, (signal * 30).clip(-32768, 32767)):
        assert share(fine, Fault.NONE) == 1
    for level in (0, 77, 32767):
        assert share(signal * 0 + level, Fault.STUCK) == 1
    for railed in (signal * 900, (signal * 40).clip(-2048, 2047), (signal + 4600).clip(0, 4095), signal / 100 + 32770):
        assert share(railed, Fault.SATURATED) > 0.9


def test_what_a_channel_does_in_training_is_no_fault():
    random = np.random.default_rng(0)
    shape = (100, 256)
    unused, switch, coarse = np.zeros(shape), 1000 * random.integers(0, 2, shape), 256 * np.rint(noise(shape, 9))
    windows = counts(np.dstack([unused, switch, coarse, noise(shape).clip(0)]))
    features = fitted(windows)
    assert not features.extract(windows)[1].any()
    windows[..., 2] = 256 * np.rint(noise(shape, 0.5))
    assert not features.extract(windows)[1].any()


@pytest.mark.parametrize("level", [0, 32767, -32768])
def test_a_channel_that_is_constant_in_training_is_never_at_fault(level):
    windows = counts(np.dstack([noise((20, 64)), np.full((20, 64), level)]))
    assert not fitted(windows).extract(windows)[1].any()


@pytest.mark.parametrize("gain", [0, 1000])
def test_silence_or_clipping_is_a_fault_unless_it_is_a_labelled_class(gain):
    odd = np.arange(200) >= 150
    windows = counts(noise((200, 256, 1)) * np.where(odd, gain, 1)[:, None, None])
    assert np.array_equal(fitted(windows).extract(windows)[1] > 0, odd)
    features = fit_features(recording_of(windows, labels=np.where(odd, "odd", "usual")))
    assert not features.extract(windows)[1].any()


def test_noise_far_below_one_count_is_not_stuck():
    windows = counts(noise((500, 256, 1), 0.18))
    assert 0.05 < np.mean(np.ptp(windows, axis=1) == 0) < 0.45
    assert not fitted(windows).extract(windows)[1].any()
    assert fitted(counts(noise((500, 256, 1), 0.4))).check_stuck == (True,)


def test_settings_survive_json():
    features = fit_features(recording_of(counts(noise((4, 300, 3))), 952.0), means=True)
    again = features_from_json(json.loads(json.dumps(features.to_json())))
    assert again == features
    assert again.pack() == features.pack()


def test_a_tone_is_in_the_band_that_names_it():
    windows = counts(1000 * np.sin(2 * np.pi * 1330 / 20000 * np.arange(512)))[None, :, None]
    features = fit_features(recording_of(windows, 20000.0))
    assert features.describe(features.extract(windows)[0].argmax()) == "c0, 1,270-1,426 Hz"
    assert fitted(windows).describe(63) == "c0, 49.32-50.00% of the sample rate"


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((2, 7, 1), {}, "use 8 to 65,536"),
        ((1, 65537, 1), {}, "use 8 to 65,536"),
        ((2, 64, 1), {"bands": 0}, "use 1 to 255"),
        ((2, 64, 40), {"bands": 32}, "fewer channels or bands"),
        ((0, 64, 1), {}, "no complete window"),
    ],
)
def test_limits_are_named(shape, options, message):
    with pytest.raises(DriftletError, match=message):
        fitted(np.zeros(shape, np.int16), **options)


def test_windows_of_another_sensor_are_refused():
    features = fitted(counts(noise((2, 64, 2))))
    with pytest.raises(DriftletError, match=r"\(64, 2\), not \(64, 1\)"):
        features.extract(np.zeros((1, 64, 1), np.int16))
    with pytest.raises(DriftletError, match="int16"):
        features.extract(np.zeros((1, 64, 2)))
