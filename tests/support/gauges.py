"""Simulated nodes whose readings determine a number, or a class."""

import numpy as np


def weather(count, seed=0, warmer=0.0, wetter=0.0):
    """Rows of temperature and pressure, and a humidity that is a curve of them, with noise of 0.3."""
    random = np.random.default_rng(seed)
    x = random.normal([20 + warmer, 1000], [3, 5], (count, 2))
    return x, 60 + wetter - 1.5 * (x[:, 0] - 20) + 0.8 * abs(x[:, 1] - 1000) + random.normal(0, 0.3, count)


def rings(count, seed=0, centre=0.0):
    """Two classes in two columns, one around the other, so that no single normal cloud tells them apart."""
    random = np.random.default_rng(seed)
    outer, angle = random.random(count) < 0.5, random.uniform(0, 2 * np.pi, count)
    x = (1 + 2 * outer)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return centre + x + random.normal(0, 0.2, x.shape), np.where(outer, "outer", "inner")
