"""Simulated machines whose changes have a known size, and short ways to run a model on them."""

import numpy as np

import driftlet

WINDOW = 256


def hum(windows, seed=0, tone=20, gain_db=0.0, tone_db=0.0, channels=1):
    """Noise and one tone, in bin `tone` of 128. `gain_db` may be one value for each window."""
    random = np.random.default_rng(seed)
    phase = random.uniform(0, 2 * np.pi, (windows, 1, channels))
    wave = np.sin(2 * np.pi * tone * np.arange(WINDOW)[:, None] / WINDOW + phase)
    signal = random.normal(0, 100, (windows, WINDOW, channels)) + 150 * 10 ** (tone_db / 20) * wave
    gain = 10 ** (np.reshape(gain_db, (-1, 1, 1)) / 20)
    return (signal * gain).round().clip(-32768, 32767).astype(np.int16)


def at_rest(windows, seed=0):
    return np.random.default_rng(seed).normal(0, 2, (windows, WINDOW, 1)).round().astype(np.int16)


def labelled(*spells):
    """From (label, windows) pairs to the arrays that `fit` and `replay` take."""
    return np.vstack([x for _, x in spells]), np.concatenate([np.full(len(x), label) for label, x in spells])


def events(model, *spells, kinds=None):
    """(index, kind) of what a device with no host says; anomalies only if `kinds` names them."""
    results = driftlet.Monitor(model).run(np.vstack(spells))
    said = [(index, kind) for index, kind in enumerate(results.event) if kind]
    return [event for event in said if (event[1] in kinds if kinds else event[1] != "anomaly")]


def story(result):
    """The kinds of a replay's events, without anomalies and escalations."""
    return [event["kind"] for event in result.events if event["kind"] not in ("anomaly", "escalate")]
