"""Sound files, arrays and folders; scales; and conversion to a model's sensor."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile
from scipy.io import savemat

import driftlet
from driftlet.data import Sensor, from_arrays, join, read
from driftlet.data.resample import Resampler
from driftlet.errors import DriftletError


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(0, 1000, shape).astype(np.int16)


def wav(path, values, rate=8000, subtype="PCM_16"):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, values, rate, subtype)
    return path


def test_a_wav_passes_through_unchanged_and_unlabelled(tmp_path):
    values = noise(700_001, 2)
    recording = read(wav(tmp_path / "a.wav", values), window=300)
    batch = recording.load()
    assert recording.sensor == Sensor("signal", ("ch1", "ch2"), 300, 8000)
    assert np.array_equal(batch.windows.reshape(-1, 2), values[: recording.length * 300])
    assert recording.length == 2333
    assert set(batch.labels) == {""}


def test_folders_give_classes_in_natural_order_and_no_window_spans_files(tmp_path):
    for name, level in [("b/10", 3), ("b/9", 2), ("a.3k2j", 1), ("load_0.5", 4)]:
        wav(tmp_path / f"{name}.wav", np.full(150, level, np.int16))
    (tmp_path / "README.txt").write_text("Taken on 3 May")
    batch = read(tmp_path, window=100).load()
    assert batch.labels.tolist() == ["a", "b", "b", "load_0.5"]
    assert batch.windows.mean(axis=(1, 2)).tolist() == [1, 2, 3, 4]


def test_a_default_window_is_said(tmp_path):
    recording = read(wav(tmp_path / "a.wav", noise(80_000)))
    assert recording.sensor.window == 512
    assert "512 readings" in recording.notes[0]


@pytest.mark.parametrize("subtype", ["PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_depths_convert_both_ways(tmp_path, subtype):
    values = noise(4000)
    plain, deep = wav(tmp_path / "a.wav", values), wav(tmp_path / "b.wav", values / 32768, subtype=subtype)
    first, second = read(plain, window=100), read(deep, window=100)
    assert np.array_equal(read(deep, like=first.sensor).load().windows, first.load().windows)
    assert np.array_equal(read(plain, like=second.sensor).load().windows, second.load().windows)


def test_a_float_wav_of_physical_values_is_not_taken_for_full_scale(tmp_path):
    model = read(wav(tmp_path / "a.wav", noise(4000)), window=100).sensor
    with pytest.raises(DriftletError, match="--scale"):
        read(wav(tmp_path / "b.wav", noise(4000) / 100, subtype="FLOAT"), like=model)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(("dtype", "order"), [("<i2", "C"), (">i2", "C"), ("<i8", "F")])
def test_npz_windows(tmp_path, save, dtype, order):
    x, y = noise(1500, 200, 3), np.arange(1500) % 3 * 1.0
    save(tmp_path / "a.npz", x=np.asarray(x, dtype, order), y=y)
    batch = read(tmp_path / "a.npz").load()
    assert np.array_equal(batch.windows, x)
    assert batch.labels.tolist() == ["0", "1", "2"] * 500


def test_rows_keep_missing_values():
    batch = from_arrays([[1, np.nan], [np.inf, np.nan]], ["a", None]).load()
    assert batch.windows.dtype == np.float32
    assert np.isnan(batch.windows).tolist() == [[False, True], [True, True]]
    assert (batch.missing.tolist(), batch.labels.tolist()) == ([False, True], ["a", ""])


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": np.ones((2, 2)), "y": np.array(["a", None])}, "pickled"),
        ({"x": np.ones((2, 2)), "y": np.ones(3)}, "one label for each"),
        ({"a": np.ones(2), "b": np.ones(2)}, "no array named x"),
        ({"x": np.ones((0, 2))}, "shape"),
        ({"x": np.ones(2, complex)}, "real numbers"),
    ],
)
def test_bad_archives(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(DriftletError, match=cause):
        read(tmp_path / "a.npz")


@pytest.mark.parametrize("suffix", ["wav", "npz", "npy", "mat", "csv.gz", "zip", "json", "csv", "parquet", "xlsx"])
@pytest.mark.parametrize("content", [b"", np.random.default_rng(1).bytes(3000)], ids=["empty", "noise"])
def test_junk_gets_one_line(saved, suffix, content):
    with pytest.raises(DriftletError, match=rf"\A.*junk\.{suffix}.*\Z"):
        read(saved(content, f"junk.{suffix}"))


def test_a_cut_npy_is_refused_before_any_window_is_used(tmp_path):
    np.save(path := tmp_path / "a.npy", noise(10, 20, 1))
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(DriftletError, match="cut short"):
        read(path)


@pytest.mark.parametrize(("offset", "headroom", "resolution"), [(0, 20, 100), (1000, 4, 7)])
def test_floats_get_headroom_and_resolution(offset, headroom, resolution):
    swing = np.random.default_rng(0).normal(0, 1, (40, 100, 1))
    glitched = swing + offset
    glitched[3, 3] = 1e12
    recording = from_arrays(glitched)
    assert (recording.sensor.counts_per_unit >= resolution, recording.sensor.trims) == (True, ())
    assert "clipped" in recording.notes[0]
    louder = from_arrays(headroom * swing + offset, like=recording.sensor)
    assert not louder.notes
    assert np.abs(louder.load().windows - (headroom * swing + offset) * recording.sensor.counts_per_unit).max() <= 0.5


@pytest.mark.parametrize(
    ("offsets", "sigmas", "wander"),
    [([8_400_000], [50], 0), ([101_325], [1], 300), ([0, 1, 101_325], [0.01, 0.01, 200], 0), ([0, 0], [0.001, 90], 0)],
    ids=["load cell", "barometer", "beside a large channel", "beside a loud one"],
)
def test_small_changes_survive_beside_large_values(offsets, sigmas, wander):
    swing = np.random.default_rng(0).normal(0, sigmas, (4000, len(sigmas)))
    level = offsets + np.linspace(0, wander, 4000)[:, None]
    first = from_arrays(level + swing, window=100)
    louder = from_arrays(level + 2 * swing + 100 * np.array(sigmas) * (np.array(offsets) > 1), like=first.sensor)
    before, after = (np.diff(each.load().windows, axis=1).std(axis=(0, 1)) for each in (first, louder))
    assert before.min() > 4
    assert after / before == pytest.approx(2, rel=0.01)
    assert not louder.notes
    assert np.array_equal(from_arrays(first.load().windows, like=first.sensor).load().windows, first.load().windows)


def test_a_change_on_a_huge_offset_is_drift_for_a_saved_model(tmp_path):
    x = 101_325 + np.random.default_rng(0).normal(0, 0.5, (500, 64, 1))
    x[400:, :, 0] += np.sin(np.arange(64))
    driftlet.fit(x[:300], recipe=driftlet.Recipe(steps=20)).save(tmp_path)
    (drift,) = driftlet.replay(driftlet.load(tmp_path), x[300:]).indexes("drift")
    assert 100 <= drift < 130


def test_few_missing_readings_are_mended_and_many_are_marked():
    x = np.tile(np.arange(64.0)[:, None], (3, 1, 1))
    x[1, 10], x[2, 10:30] = np.nan, np.nan
    batch = from_arrays(x).load()
    assert batch.missing.tolist() == [False, False, True]
    assert np.array_equal(batch.windows[0], batch.windows[1])


def test_no_window_spans_a_change_of_label():
    rng = np.random.default_rng(3)
    lengths = rng.integers(1, 900, 400)
    runs = np.repeat(np.arange(400), lengths)
    recording = from_arrays(runs.astype(np.int16), runs % 2, window=128)
    batch = recording.load()
    assert recording.length == (lengths // 128).sum()
    assert np.ptp(batch.windows, axis=1).max() == 0
    assert np.array_equal(batch.labels, (batch.windows[:, 0, 0] % 2).astype(str))


def test_channels_and_units_are_matched():
    x = noise(256, 3) / 1000
    first = from_arrays(x, window=64, channels=["accX", "accY", "accZ"], unit="g")
    later = from_arrays(x[:, ::-1] * 9.80665, like=first.sensor, channels=["az", "AY", "acc_x"], unit="m/s²")
    assert np.abs(later.load().windows - first.load().windows).max() <= 1
    assert "converted m/s² to g" in later.notes[0]


MODEL = Sensor("signal", ("x", "y"), 64, 1000, 2000, "g")


@pytest.mark.parametrize(
    ("x", "arguments", "cause"),
    [
        (np.ones((256, 3)), {}, "3 channels"),
        (np.ones((256, 2)), {"channels": ["x", "z"]}, "lacks y"),
        (np.ones((4, 32, 2)), {}, "windows of 32"),
        (np.ones((256, 2)), {"rate_hz": 500}, "500 Hz"),
        (np.ones((256, 2)), {"unit": "V"}, "in V"),
        (np.full((256, 2), 981.5), {}, "units probably differ"),
        (np.ones((10, 2)), {}, "record for longer"),
        (np.ones((256, 2)), {"window": 32}, "window is 64"),
        (np.full((256, 2), 0.5), {"like": Sensor("signal", ("x", "y"), 64)}, "raw counts"),
        (np.ones((4, 32, 2)), {"like": Sensor("table", ("x", "y"))}, "rows of a table"),
    ],
)
def test_what_cannot_be_converted_is_refused(x, arguments, cause):
    with pytest.raises(DriftletError, match=cause):
        from_arrays(x, **{"like": MODEL} | arguments)


def test_resampling_keeps_the_spectrum_up_to_the_top_band():
    x = np.random.default_rng(0).normal(0, 1, (500_000, 2))
    windows = from_arrays(x, like=MODEL, rate_hz=2500).load().windows[..., 0] / 2000
    power = np.mean(np.abs(np.fft.rfft(windows)) ** 2, axis=0) / 64 * 2.5
    assert np.abs(10 * np.log10(power)).max() < 0.5


@pytest.mark.parametrize("rate", [970, 1234.5, 3000, 44_100])
def test_resampling_does_not_depend_on_the_pieces(rate):
    tone = 50 + np.sin(2 * np.pi * 30 * np.arange(int(rate * 0.6)) / rate)[:, None]
    resampler = Resampler(rate, 1000)
    whole = resampler.push(tone, True)
    pieces = np.split(tone, np.sort(np.random.default_rng(0).integers(1, len(tone), 9)))
    cut = np.concatenate([resampler.push(piece, index == 9) for index, piece in enumerate(pieces)])
    assert np.allclose(cut, whole, atol=0.01)
    assert np.allclose(whole[70:-70, 0], 50 + np.sin(2 * np.pi * 30 * np.arange(len(whole)) / 1000)[70:-70], atol=0.01)


def test_matlab_vectors_match_across_files(tmp_path):
    for number, name in enumerate(["ok", "worn"]):
        drive, fan = noise(2, 1000, 1) / 1000
        savemat(tmp_path / f"{name}.mat", {f"X{number}_DE_time": drive, f"X{number}_FE_time": fan, "fs": 12_000})
    recording = read(tmp_path, window=100)
    assert (recording.sensor.channels, recording.sensor.rate_hz) == (("DE_time", "FE_time"), 12_000)
    assert recording.load().labels.tolist() == ["ok"] * 10 + ["worn"] * 10


def test_a_matlab_matrix_may_lie_either_way(tmp_path):
    values = noise(1000, 3)
    for matrix in (values, values.T):
        savemat(tmp_path / "a.mat", {"rig": {"data": matrix}})
        assert np.array_equal(read(tmp_path / "a.mat", window=100).load().windows.reshape(-1, 3), values)


def test_only_one_sensor_joins():
    with pytest.raises(DriftletError, match="one sensor"):
        join(from_arrays(noise(2, 8, 1)), from_arrays(noise(2, 16, 1)))


@pytest.mark.parametrize("name", ["a.wav", "a.npz"])
def test_large_files_stream(tmp_path, name):
    values = np.zeros((20_000, 512, 1), np.int16)
    wav(tmp_path / name, values.ravel()) if name == "a.wav" else np.savez(tmp_path / name, x=values)
    tracemalloc.start()
    count = sum(len(batch.windows) for batch in read(tmp_path / name, window=512).batches())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 20_000
    assert peak < values.nbytes / 3


def test_sound_and_arrays_load_neither_pandas_nor_scipy(tmp_path):
    wav(tmp_path / "a.wav", noise(1000))
    np.savez(tmp_path / "b.npz", x=noise(1000))
    code = "import sys, driftlet.data as d; d.read(sys.argv[1]).load(); print({'pandas', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).strip() == "set()"
