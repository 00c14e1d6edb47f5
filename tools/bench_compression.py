"""Networks a quarter of the size of an ordinary int8 baseline: accuracy, what each technique adds, and drift detection.

The last fifth of each class is kept from all training and choosing, and gives every figure.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np

from driftlet import Monitor, from_arrays, read
from driftlet.budget.limits import Limits, network_bytes
from driftlet.cli.output import echo_table
from driftlet.model import Model, Recipe
from driftlet.train.first import last_of_each, train_first
from driftlet.train.search import Stage, Trials, compressing, search

SEEDS = (0, 1, 2)
TIMES_SMALLER = 4
LADDER = (16, 32, 64, 128)
NEAR_THE_BEST = 0.005
PATIENCE, STREAMS = 200, 10


@dataclass(frozen=True)
class Case:
    name: str
    windows: np.ndarray
    labels: np.ndarray
    changes: dict[str, np.ndarray]
    """Windows that should raise drift."""


def cases(data: Path) -> Iterator[Case]:
    recording = read(data / "cwru/0hp", window=256)
    loads = {load: read(data / "cwru" / load, like=recording.sensor).load().windows for load in ("1hp", "2hp", "3hp")}
    batch = recording.load()
    yield Case("cwru", batch.windows, batch.labels, loads)
    recording = read(data / "images/mnist5k.npz")
    batch = recording.load()
    moved = np.roll(batch.windows.reshape(-1, 28, 28), 2, axis=2).reshape(-1, 784)
    letters = np.load(data / "images/emnist_bk.npz")["x"].reshape(-1, 784).astype(np.float32)
    changes = {"letters": letters, "2 pixels right": moved, "half as bright": batch.windows / 2}
    yield Case("mnist5k", batch.windows, batch.labels, changes)


def widths(model: Model) -> str:
    layers = (*model.concepts[0].encoder.network.layers, *model.concepts[0].head.layers)
    return "-".join(map(str, (model.features.count, *(len(layer.bias) for layer in layers))))


def detection(model: Model, quiet: np.ndarray, changes: dict[str, np.ndarray]) -> list[str]:
    """False alarms, and each change's mean delay and misses, over several shuffles."""
    alarms, delays = 0, {name: list[int]() for name in changes}
    for seed in range(STREAMS):
        random = np.random.default_rng(seed)
        drifted = Monitor(model).run(random.permutation(quiet))["drifted"]
        alarms += int(np.sum(np.diff(drifted, prepend=False) & drifted))
        for name, changed in changes.items():
            stream = np.concatenate([random.permutation(quiet)[:64], random.permutation(changed)[:PATIENCE]])
            drifted = Monitor(model).run(stream)["drifted"]
            raised = np.flatnonzero((np.diff(drifted, prepend=False) & drifted)[64:])
            delays[name].append(int(raised[0]) + 1 if len(raised) else PATIENCE)
    missed = sum(delay == PATIENCE for own in delays.values() for delay in own)
    return [f"{alarms} in {STREAMS * len(quiet):,}", *(f"{np.mean(own):.0f}" for own in delays.values()), str(missed)]


def run(case: Case) -> None:
    names, classes = np.unique(case.labels, return_inverse=True)
    unseen = last_of_each(classes, 0.2)
    recording = from_arrays(case.windows[~unseen], case.labels[~unseen])
    usual = train_first(recording)
    trials = Trials(recording, usual, Limits(), lambda stage: None)

    def accuracy(model: Model) -> float:
        rows = model.features.extract(case.windows[unseen])[0]
        return float(np.mean(model.concepts[0].classify(rows) == classes[unseen]))

    def trained(stage: Stage, recipe: Recipe) -> list[Model]:
        recipes = [replace(recipe, seed=seed) for seed in SEEDS]
        return [stage.model(replace(stage, recipe=own).course(~usual.held_out).fit(own), own) for own in recipes]

    def row(title: str, models: list[Model]) -> tuple[str, ...]:
        scores, size = [100 * accuracy(model) for model in models], network_bytes(models[0])
        return title, widths(models[0]), f"{size:,}", f"{np.mean(scores):.1f}", f"{min(scores):.1f}-{max(scores):.1f}"

    def ordinary(recipe: Recipe) -> Recipe:
        return replace(recipe, pruning="none", teacher=(), quantisation_aware=False)

    latent = usual.model.concepts[0].encoder.network.outputs
    plain = replace(ordinary(compressing(Recipe(), latent)), head=Recipe.head)
    ladder, course = (
        [Recipe(), *(replace(plain, hidden=(width,)) for width in LADDER)],
        trials.whole.course(trials.taught),
    )
    checked = [
        np.mean([trials.attempt(trials.whole, course, replace(own, seed=seed)).accuracy for seed in SEEDS])
        for own in ladder
    ]
    base_recipe = next(own for own, score in zip(ladder, checked, strict=True) if score >= max(checked) - NEAR_THE_BEST)
    baseline = trained(trials.whole, base_recipe)
    most = network_bytes(baseline[0]) // TIMES_SMALLER
    found = search(recording, Limits(networks=most))
    stage, chosen = found.chosen.stage, found.chosen.model.recipe
    whole = [
        own
        for own in found.candidates
        if own.model.features.count == usual.model.features.count and own.model.recipe.joint
    ]
    narrowest = max((own for own in whole if not own.problems), key=lambda own: own.accuracy, default=whole[0])
    sparse = trained(trials.whole, replace(base_recipe if base_recipe.joint else plain, pruning="magnitude"))
    steps = {
        "narrower layers alone": (trials.whole, ordinary(narrowest.model.recipe)),
        "fewer features": (stage, ordinary(chosen)),
        **({"+ structured pruning": (stage, replace(ordinary(chosen), pruning="structured"))} if chosen.hidden else {}),
        "+ distillation": (stage, replace(chosen, quantisation_aware=False)),
        "+ quantisation-aware": (stage, chosen),
    }
    rows = [row("baseline", baseline), *(row(title, trained(*step)) for title, step in steps.items())]
    rows += [row("the search's model", [found.best.model]), row("baseline, 75% zeros", sparse)]
    click.echo(f"\n{case.name}: {len(names)} classes, tested on {unseen.sum():,} windows")
    click.echo("The ladder on the checked windows: " + ", ".join(f"{score:.1%}" for score in checked))
    echo_table(("", "widths", "networks", "accuracy", "over seeds"), rows)

    small = search(recording, Limits(flash=len(usual.model.blob()) // TIMES_SMALLER)).best.model
    models = {"usual": usual.model, "baseline": baseline[0], "networks / 4": found.best.model, "usual flash / 4": small}
    echo_table(
        ("", "widths", "flash", "accuracy", "false alarms", *case.changes, "missed"),
        [
            (
                title,
                widths(own),
                f"{len(own.blob()):,}",
                f"{100 * accuracy(own):.1f}",
                *detection(own, case.windows[unseen], case.changes),
            )
            for title, own in models.items()
        ],
    )


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(["cwru", "mnist5k"]))
def main(data: Path, only: str | None) -> None:
    for case in cases(data):
        if only in (None, case.name):
            run(case)


if __name__ == "__main__":
    main()
