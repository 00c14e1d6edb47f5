"""The three scenarios of "Resilient edge machine learning in smart city environments", beside its own figures.

    python tools/bench_scenarios.py DATA [gnfuv] [overlap] [banknote] [mnist]

Node 1 learns from its own rows and a summary of node 2's, and is scored on 30% of node 2's, which no summary saw:
as they are, after each drift, and again once it has been rebuilt from a summary of the drifted rows.
"""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVR

from driftlet import Recipe, from_arrays
from driftlet.cli.output import echo_table
from driftlet.fleet.standin import Neighbour, answers, build_stand_in
from driftlet.model.compact import Labelled
from driftlet.model.features import Features, fit_features
from driftlet.model.readout import rmse
from driftlet.train.compact import compress
from driftlet.train.examples import Examples
from driftlet.train.first import train_on

Predict = Callable[[np.ndarray], np.ndarray]
HELD_OUT = 0.3
WARMER, WETTER = 3, 15
"""The paper plots its drifts of the boats, and gives no numbers for them."""


@dataclass(frozen=True)
class Scenario:
    title: str
    own: Labelled
    neighbour: dict[str, Labelled]
    """As it was, and after each drift."""
    learner: Callable[[Labelled], Predict]
    budgets: list[tuple[str, float]]
    paper: dict[str, list[float]]
    """Its tables 1 to 3: the models that were not rebuilt."""
    features: Features | None = None
    """With these, driftlet's own stand-in takes part."""
    bits: int = 16


def fitted(learner: Any, data: Labelled, scaled: Predict) -> Predict:
    learner.fit(scaled(data.rows), data.labels if data.targets is None else data.targets)
    return lambda rows: learner.predict(scaled(rows))


def gnfuv(folder: Path, overlapping: bool = False) -> Scenario:
    """The paper does not name its boats. Two sail in different temperatures; two overlap, and disagree on humidity."""
    table = pd.read_csv(folder / "tables/gnfuv.csv").dropna()
    boats = ("5ztk8", "xcl97") if overlapping else ("2bl8b", "5g2xh")
    first, second = (table[table.device.str.endswith(name)] for name in boats)
    features = fit_features(from_arrays(pd.concat([first, second])[["temperature"]], window=1))

    def boat(rows: pd.DataFrame, warmer: float = 0, wetter: float = 0) -> Labelled:
        inputs = features.extract(rows[["temperature"]].to_numpy() + warmer)[0]
        return Labelled(inputs, np.full(len(rows), "humidity"), rows.humidity.to_numpy() + wetter)

    drifts = {"none": (0, 0), "virtual": (WARMER, 0), "actual": (0, WETTER), "total": (WARMER, WETTER)}
    return Scenario(
        f"I. gnfuv, boats {' and '.join(boats)}: RMSE of humidity from temperature, by SVR",
        boat(first),
        {name: boat(second, *drift) for name, drift in drifts.items()},
        lambda data: fitted(SVR(C=10), data, lambda rows: rows / 256),
        [("random", 0.1), ("cg", 0.1), ("ecg", 0.1), ("md", 0.1)],
        {
            "local": [0.42, 5.31, 14.80, 17.53],
            "raw": [0.81, 4.87, 14.86, 16.40],
            "cg": [0.81, 4.60, 14.55, 16.09],
            "ecg": [1.05, 4.66, 14.49, 15.92],
            "md": [1.06, 5.02, 14.82, 16.05],
        },
        features,
    )


def overlap(folder: Path) -> Scenario:
    return gnfuv(folder, overlapping=True)


def banknote(folder: Path) -> Scenario:
    table = pd.read_csv(folder / "tables/banknote.csv")
    x, y = table.drop(columns="label").to_numpy(), table.label.to_numpy()
    features, is_second = fit_features(from_arrays(x, window=1)), np.zeros(len(y), bool)
    for label in (0, 1):  # each class is cut in two, so both nodes have both
        halves = KMeans(2, n_init=4, random_state=0).fit(x[y == label])
        is_second[y == label] = halves.labels_ == halves.cluster_centers_[:, 1].argmin()
    data, order = Labelled(features.extract(x)[0], y.astype(str)), np.random.default_rng(1).permutation(is_second.sum())
    second, shares = data[is_second], {"none": 0, "5%": 0.05, "30%": 0.3, "100%": 1}
    return Scenario(
        "II. banknote: accuracy with labels swapped, by Gaussian naive Bayes",
        data[~is_second],
        {
            name: replace(second, labels=(y[is_second] ^ (order < share * len(order))).astype(str))
            for name, share in shares.items()
        },
        lambda data: fitted(GaussianNB(), data, lambda rows: rows / 256),
        [("random", 0.02), ("cg", 0.02), ("cg", 0.1), ("ecg", 0.1), ("pca", 0.3), ("dct", 0.2)],
        {
            "local": [98.05, 93.68, 68.82, 1.59],
            "raw": [95.77, 92.44, 68.86, 3.30],
            "cg": [93.75, 90.31, 69.37, 1.38],
            "pca": [95.52, 92.36, 68.43, 4.14],
            "dct": [96.60, 93.47, 69.31, 3.00],
        },
        features,
    )


def mnist(folder: Path) -> Scenario:
    digits, letters = np.load(folder / "images/mnist5k.npz"), np.load(folder / "images/emnist_bk.npz")
    data = Labelled(digits["x"].astype(np.int16), digits["y"].astype(str))
    second = data[digits["y"] >= 5]

    def turned(digit: str, letter: str) -> Labelled:
        rows, changed = second.rows.copy(), second.labels == digit
        rows[changed] = letters["x"][letters["y"] == letter][: changed.sum()]
        return replace(second, rows=rows)

    def learner(data: Labelled) -> Predict:
        network = MLPClassifier((128, 64), max_iter=12, learning_rate_init=0.003, random_state=0)
        return fitted(network, data, lambda rows: rows.clip(0, 255) / np.float32(255))

    return Scenario(
        "III. MNIST: accuracy on the digits 5 to 9, by a three-layer perceptron",
        data[digits["y"] < 5],
        {"none": second, "8 to B": turned("8", "B"), "9 to K": turned("9", "K")},
        learner,
        [("random", 1 / 12), ("cvae", 1 / 12)],
        {"local": [98.57, 88.83, 78.17], "raw": [97.51, 91.11, 87.76], "cvae": [90.65, 83.00, 82.37]},
        bits=8,
    )


def split(data: Labelled) -> tuple[Labelled, Labelled]:
    held_out = np.random.default_rng(0).random(len(data)) < HELD_OUT
    return data[~held_out], data[held_out]


def run(scenario: Scenario) -> None:
    own, lines = split(scenario.own)[0], []
    sent, tests = zip(*map(split, scenario.neighbour.values()), strict=True)
    raw = len(compress(sent[0], "raw", bits=scenario.bits).to_bytes())

    def score(predict: Predict, test: Labelled) -> str:
        given = predict(test.rows)
        return (
            f"{100 * np.mean(given == test.labels):.1f}" if test.targets is None else f"{rmse(given, test.targets):.2f}"
        )

    def add(name: str, size: int, models: list[Predict]) -> None:
        theirs = [f" ({figure:g})" for figure in scenario.paper.get(name, [])] or [""] * len(tests)
        stale = [score(models[0], test) + paper for test, paper in zip(tests, theirs, strict=True)]
        rebuilt = map(score, models[1:], tests[1:], strict=True)
        lines.append([name, f"{size:,}", f"{raw / size:.0f}" if size else "-", *stale, *rebuilt])

    add("local", 0, [scenario.learner(data) for data in sent])
    for method, share in [("raw", 1.0), *scenario.budgets]:
        summaries = [compress(data, method, int(share * raw), scenario.bits) for data in sent]
        models = [scenario.learner(Labelled.join([own, summary.restore()])) for summary in summaries]
        add(method, len(summaries[0].to_bytes()), models)
    if features := scenario.features:
        names, classes = np.unique(own.labels, return_inverse=True)
        model = train_on(Examples(own.rows, classes, tuple(names.tolist()), (), own.targets), features, Recipe()).model
        reports = [Neighbour(features, compress(data, "ecg", raw // 10)) for data in sent]

        def stand_in(report: Neighbour) -> Predict:
            built = build_stand_in(model, [report], own)
            return lambda rows: answers(built, rows)

        add("int8 stand-in, ecg", len(reports[0].summary.to_bytes()), list(map(stand_in, reports)))
    drifts = list(scenario.neighbour)
    print(f"{scenario.title}. The paper's figures are in brackets.")
    echo_table(["model", "bytes", "times fewer", *drifts, *(f"{name}, rebuilt" for name in drifts[1:])], lines)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)  # the perceptron stops after a set number of passes
    for make in (gnfuv, overlap, banknote, mnist):
        if make.__name__ in sys.argv[2:] or not sys.argv[2:]:
            run(make(Path(sys.argv[1])))
