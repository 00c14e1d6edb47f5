"""Tuning a model to a user's recordings: first the autoencoder, and then the detector on top of it."""

import hashlib
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any, Literal

import numpy as np

from driftlet.bench.cases import build_cases, training_piece
from driftlet.bench.conditions import Conditions
from driftlet.bench.detectors import Result, assess
from driftlet.bench.methods import FEWEST_QUIET_WINDOWS, on_core
from driftlet.bench.scores import PATIENCE, best
from driftlet.bench.streams import third
from driftlet.data import Sensor
from driftlet.errors import DriftletError
from driftlet.model import Recipe, Settings
from driftlet.train.first import train_first
from driftlet.train.study import Figures, Range, Search, Store, Trial, Values, run_study
from driftlet.train.summary import silhouette, span_words

_MOST_PAIRS = 3
_SLIP = 0.005
"""Of accuracy, that a better silhouette may cost."""
_SLOWER = 1.1
"""Times the delay of the defaults, which chance alone may give."""
_RECIPES: dict[str, Range | tuple[Any, ...]] = {
    "autoencoder": ("orthogonal", "plain", "beta-vae"),
    "hidden": (0, 16, 32, 64),
    "latent": Range(2, 16, log=True),
    "penalty": Range(0.001, 10.0, log=True),
    "learning_rate": Range(0.001, 0.03, log=True),
}


@dataclass(frozen=True)
class Plan:
    """The options of `driftlet tune`."""

    only: Literal["autoencoder", "detector"] | None = None
    detector: Literal["driftlet", "paper"] = "driftlet"
    trials: int = 30
    false_alarms: str | None = None
    pick: int | None = None
    study: str | None = None
    name: str = "driftlet"
    seed: int = 0

    def __post_init__(self) -> None:
        if self.pick is not None and self.only == "autoencoder":
            raise DriftletError("--pick names a trial of the detector's study; leave out --only autoencoder.")
        if self.false_alarms and self.detector == "paper":
            raise DriftletError("The paper's detector has no false-alarm rate to set; leave out --false-alarms.")


@dataclass(frozen=True)
class Outcome:
    """Of one study."""

    trials: list[Trial]
    chosen: Trial


@dataclass(frozen=True)
class Tuning:
    sensor: Sensor
    autoencoder: Outcome | None
    detector: Outcome | None
    check: list[Result]
    """The defaults and the chosen values, on streams that no trial saw."""
    recipe: Recipe
    settings: Settings
    """What to train with."""
    notes: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        studies = {"autoencoder": self.autoencoder, "detector": self.detector}
        return {
            **{name: asdict(outcome) if outcome else None for name, outcome in studies.items()},
            "check": [result.to_json() for result in self.check],
            "recipe": asdict(self.recipe),
            "settings": asdict(self.settings),
            "notes": self.notes,
        }


def _fingerprint(conditions: Conditions, seed: int) -> str:
    """Of the windows, and not of where the files are, which differs among machines."""
    digest = hashlib.sha256(f"{version('driftlet')} {seed}".encode())
    for condition in conditions.each:
        for label, windows in () if condition.simulated else condition.classes.items():
            digest.update(f"{label!a} {windows.shape}".encode())
            digest.update(np.ascontiguousarray(windows).data)
    return digest.hexdigest()


def _recipe(values: Values, seed: int) -> Recipe:
    return Recipe(**{**values, "hidden": (values["hidden"],) if values["hidden"] else ()}, seed=seed)


def _autoencoder_search(conditions: Conditions, seed: int) -> Search:
    recording = training_piece(conditions.each[0], seed).recording(conditions.sensor)
    later = [third(condition, "tune", np.random.default_rng(seed)) for condition in conditions.each[: _MOST_PAIRS + 1]]

    def objective(values: Values) -> Figures:
        """The clusters are the classes. One class has no silhouette, so then they are the conditions."""
        model = train_first(recording, _recipe(values, seed)).model
        concept, rows = model.concepts[0], [model.features.extract(piece.windows)[0] for piece in later]
        points, groups = rows[0], later[0].labels
        if len(model.classes) == 1:
            points, groups = np.vstack(rows), np.repeat(np.arange(len(rows)), [len(part) for part in rows])
        return {
            "silhouette": silhouette(concept.encoder.run(points), groups) or 0,
            "accuracy": float(np.mean(np.array(model.classes)[concept.classify(rows[0])] == later[0].labels)),
            "flash_bytes": len(model.blob()),
        }

    usual = Recipe()
    start = {name: getattr(usual, name) for name in _RECIPES} | {"hidden": max(usual.hidden, default=0)}
    return Search(_RECIPES, start, objective, {"silhouette": "maximize"})


def _best_autoencoder(trials: list[Trial]) -> Trial:
    enough = max(trial.figures["accuracy"] for trial in trials) - _SLIP
    return max(trials, key=lambda trial: (trial.figures["accuracy"] >= enough, trial.figures["silhouette"]))


def _picked(trials: list[Trial], number: int | None) -> Trial:
    if number is None:
        return best(trials)
    for trial in trials:
        if trial.number == number:
            return trial
    raise DriftletError(f"The detector's study has no trial {number}; run without --pick to see its front.")


def _is_worse(tuned: Result, usual: Result) -> bool:
    if tuned.total.mistakes != usual.total.mistakes:
        return tuned.total.mistakes > usual.total.mistakes
    slower = (tuned.total.mtd or PATIENCE) > _SLOWER * (usual.total.mtd or PATIENCE)
    return slower or (tuned.accuracy or 0) < (usual.accuracy or 0) - _SLIP


def tune(conditions: Conditions, plan: Plan, progress: Callable[[str], object] = lambda stage: None) -> Tuning:
    """The defaults stay if what was found does worse than they do on later windows, unless a trial was picked."""
    sensor, fingerprint = conditions.sensor, _fingerprint(conditions, plan.seed)
    asked = Settings.from_false_alarms(plan.false_alarms, sensor) if plan.false_alarms else None
    method = on_core(plan.detector, asked.quiet_windows if asked else FEWEST_QUIET_WINDOWS)

    def study(search: Search, subject: str, *more: object) -> list[Trial]:
        name = "/".join(map(str, (plan.name, subject, *more)))
        store = Store(plan.study, name, fingerprint) if plan.study else None
        return run_study(
            search, plan.trials, store, plan.seed, lambda n: progress(f"The {subject}: trial {n + 1} of {plan.trials}")
        )

    autoencoder = detector = None
    recipe = usual_recipe = Recipe(seed=plan.seed)
    if plan.only != "detector":
        trials = study(_autoencoder_search(conditions, plan.seed), "autoencoder")
        autoencoder = Outcome(trials, _best_autoencoder(trials))
        recipe = _recipe(autoencoder.chosen.values, plan.seed)
    pairs = [(0, second) for second in range(1, len(conditions.each))][:_MOST_PAIRS]
    cases = build_cases(conditions, pairs, plan.seed, recipe, progress)
    values = method.start
    if plan.only != "autoencoder":
        # Trials on another autoencoder, or in another range, belong to another study.
        trials = study(
            method.search(cases), "detector", plan.detector, f"{zlib.crc32(repr((recipe, method.space)).encode()):08x}"
        )
        detector = Outcome(trials, _picked(trials, plan.pick))
        values = detector.chosen.values

    progress("Checking the result on later windows")
    usual_cases = cases if recipe == usual_recipe else build_cases(conditions, pairs, plan.seed, usual_recipe)
    check = [assess("defaults", method, method.start, usual_cases), assess("tuned", method, values, cases)]
    notes = []
    if plan.pick is None and _is_worse(check[1], check[0]):
        recipe, values = usual_recipe, method.start
        notes.append("The tuned values did worse than the defaults on later windows, so the defaults are kept.")
    settings = method.configured(cases[0].model, values).settings
    if plan.detector == "driftlet" and not asked and values != method.start:
        notes.append(
            f"False alarms are set for one in {span_words(settings.quiet_windows, sensor)}, but these streams last "
            f"only {span_words(check[1].total.windows, sensor)}. --false-alarms sets how rare they must be."
        )
    return Tuning(sensor, autoencoder, detector, check, recipe, settings, tuple(notes))
