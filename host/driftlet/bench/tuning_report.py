"""A tuning's studies, as tables."""

from driftlet.bench.methods import votes_of
from driftlet.bench.presentation import Table, size_words
from driftlet.bench.scores import badness
from driftlet.bench.tuning import Outcome
from driftlet.data import Sensor
from driftlet.train.study import Trial
from driftlet.train.summary import span_words

_MOST_AUTOENCODERS = 5


def _number(trial: Trial, outcome: Outcome) -> str:
    return f"{trial.number}{' *' * (trial is outcome.chosen)}"


def autoencoders(outcome: Outcome) -> Table:
    ranked = sorted(outcome.trials, key=lambda trial: -trial.figures["silhouette"])
    rows = [
        [
            _number(trial, outcome),
            trial.values["autoencoder"],
            str(trial.values["hidden"] or "-"),
            str(trial.values["latent"]),
            "-" if trial.values["autoencoder"] == "plain" else f"{trial.values['penalty']:.2g}",
            f"{trial.values['learning_rate']:.2g}",
            f"{trial.figures['silhouette']:.3f}",
            f"{trial.figures['accuracy']:.1%}",
            size_words(trial.figures["flash_bytes"]),
        ]
        for rank, trial in enumerate(ranked)
        if rank < _MOST_AUTOENCODERS or trial is outcome.chosen or trial is outcome.trials[0]
    ]
    return ["trial", "autoencoder", "hidden", "latent", "penalty", "rate", "silhouette", "accuracy", "flash"], rows


def front(outcome: Outcome, sensor: Sensor) -> Table:
    """Of trials with the same figures, only the first."""
    points: dict[object, Trial] = {}
    for trial in (outcome.chosen, *(trial for trial in outcome.trials if trial.on_front)):
        points.setdefault(tuple(sorted(trial.figures.items())), trial)
    rows = [
        [
            _number(trial, outcome),
            "{} of {}".format(*votes_of(trial.values)),
            span_words(trial.values["quiet_windows"], sensor) if "quiet_windows" in trial.values else "-",
            f"{trial.figures['mdr']:.0%}",
            "-" if trial.figures["mdr"] == 1 else f"{trial.figures['mtd']:.1f}",
            str(trial.figures["false"]),
        ]
        for trial in sorted(points.values(), key=lambda trial: badness(trial.figures))
    ]
    return ["trial", "votes", "one false alarm in", "MDR", "MTD", "false"], rows
