"""The search for the best model within limits. docs/budget.md describes it."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from driftlet.budget.limits import Limits
from driftlet.data import Recording
from driftlet.errors import DriftletError
from driftlet.model import Mode, Model, Recipe, Settings
from driftlet.model.features import Features
from driftlet.train.clusters import thin
from driftlet.train.examples import Examples, read_examples
from driftlet.train.first import Training, assemble, find_modes, groups_of, last_of_each, settings_for, train_first
from driftlet.train.networks import Course, Networks, Progress
from driftlet.train.selection import Selection, size_of
from driftlet.train.sensitivity import smallest_changes
from driftlet.train.sizes import sizes_for

CHECKED = 0.2
"""Of what is not held out: the last of each mode, on which candidates are compared."""
_STEPS = 400
_TEACHER = (256,)
_HIDDEN = (16, 32, 64)
_WIDTHS = range(8, 129, 8)
_LOW_RANK = 4
_FEWEST_FEATURES = 8
_TRIAL_ROWS = 4000
_GIVE_UP = 0.04
"""Once fewer features have cost this much accuracy, still fewer are not tried."""


@dataclass(frozen=True, eq=False)
class Stage:
    """One choice of features and whitening, on which several networks can be tried."""

    features: Features
    examples: Examples
    modes: list[Mode]
    owners: np.ndarray
    recipe: Recipe
    settings: Settings

    def course(self, taught: np.ndarray) -> Course:
        groups = groups_of(self.examples, self.modes, self.owners, taught)
        return Course(groups, len(self.examples.names), sizes_for(self.features.sensor).floor, self.recipe.seed)

    def model(self, networks: Networks, recipe: Recipe) -> Model:
        concept = assemble(0, networks.encoder, networks.head, self.modes)
        return Model(self.features, self.examples.names, (concept,), settings=self.settings, recipe=recipe)

    def train(self, recipe: Recipe, held_out: np.ndarray) -> Training:
        networks = self.course(~held_out).fit(recipe)
        model = self.model(networks, recipe)
        changes = smallest_changes(model, model.concepts[0])
        return Training(model, self.examples, self.owners, held_out, networks, changes)


@dataclass(frozen=True, eq=False)
class Candidate:
    stage: Stage
    model: Model
    accuracy: float
    """On the checked windows."""
    problems: list[str]


@dataclass(frozen=True)
class Search:
    limits: Limits
    usual: Training
    """What training gives with no limits."""
    best: Training
    """The chosen candidate, trained again with the checked windows."""
    candidates: list[Candidate]
    """The first has the usual recipe."""
    chosen: Candidate
    checked: int


def compressing(recipe: Recipe, latent: int, hidden: tuple[int, ...] = ()) -> Recipe:
    """A recipe with every technique that makes the networks better for their size."""
    widths = replace(recipe, hidden=hidden, latent=latent, head=(), steps=max(recipe.steps, _STEPS))
    pruned = replace(widths, joint=True, pruning="structured" if hidden else "none")
    return replace(pruned, teacher=_TEACHER, quantisation_aware=True)


class Trials:
    """Makes stages and candidates. It never looks at how they do on the windows that `usual` holds out."""

    def __init__(self, recording: Recording, usual: Training, limits: Limits, progress: Progress) -> None:
        self._recording, self._limits, self._progress, model = recording, limits, progress, usual.model
        modes = list(model.concepts[0].modes)
        self.whole = Stage(model.features, usual.examples, modes, usual.modes, model.recipe, model.settings)
        self.checked = last_of_each(np.where(usual.held_out, -1, usual.modes), CHECKED)
        self.taught = np.zeros(len(usual.modes), bool)
        for number in range(len(modes)):
            rows = np.flatnonzero((usual.modes == number) & ~usual.held_out & ~self.checked)
            self.taught[rows[thin(len(rows), max(_TRIAL_ROWS // len(modes), 256))]] = True
        self.candidates: list[Candidate] = []

    @cached_property
    def _selection(self) -> Selection:
        return Selection(self.whole.features, self.whole.course(self.taught), compressing(self.whole.recipe, 1))

    def stage(self, size: int, rank: int) -> Stage:
        """With so many bands a channel, or columns."""
        whole = self.whole
        if (size, rank) == (size_of(whole.features), whole.recipe.rank):
            return whole
        features = self._selection.narrowed(size)
        if features.sensor.kind == "table":
            examples = replace(whole.examples, rows=whole.examples.rows.take(self._selection.columns(size), axis=1))
        else:
            examples = read_examples(self._recording, features)
        modes, owners = find_modes(examples, features, rank)
        settings = settings_for(examples, features, whole.settings)
        return Stage(features, examples, modes, owners, replace(whole.recipe, rank=rank), settings)

    def attempt(self, stage: Stage, course: Course, recipe: Recipe) -> Candidate:
        networks, examples = course.fit(recipe), stage.examples
        model = stage.model(networks, recipe)
        right = networks.classify(examples.rows[self.checked]) == examples.classes[self.checked]
        self.candidates.append(Candidate(stage, model, float(right.mean()), self._limits.problems(model)))
        return self.candidates[-1]

    def _recipes(self, stage: Stage, course: Course) -> Iterator[Recipe]:
        """From the smallest up: those that fit, the widest that fits, and the first that does not."""

        def too_large(recipe: Recipe) -> bool:
            return bool(self._limits.problems(stage.model(course.untrained(recipe), recipe)))

        latent = min(8 if course.count <= 8 else 16, stage.features.count)
        for narrow in sorted({min(4, latent), min(8, latent), latent}):
            yield (recipe := compressing(stage.recipe, narrow))
            if too_large(recipe):
                break
        if course.count > 1:
            count = bisect_left(_WIDTHS, True, key=lambda width: too_large(compressing(stage.recipe, latent, (width,))))
            widest = _WIDTHS[count - 1] if count else 0
            beyond = [width for width in _HIDDEN if width > widest][:1]
            for width in sorted({*(width for width in (*_HIDDEN, widest) if 0 < width <= widest), *beyond}):
                yield compressing(stage.recipe, latent, (width,))

    def explore(self, size: int, rank: int) -> list[Candidate]:
        """Tries ever larger networks on one stage, while that helps. Returns those that fit."""
        whole = self.whole.features
        unit = "columns" if whole.sensor.kind == "table" else "bands"
        self._progress(f"Trying networks on {size} of {size_of(whole)} {unit}, with a whitening of rank {rank}")
        stage = self.stage(size, rank)
        course, tried = stage.course(self.taught), list[Candidate]()
        for recipe in self._recipes(stage, course):
            tried.append(self.attempt(stage, course, recipe))
            levelled = len(tried) > 3 and max(own.accuracy for own in tried[-2:]) <= tried[-3].accuracy
            if levelled or (tried[-1].accuracy == 1 and (recipe.latent >= 8 or tried[-1].problems)):
                break
        return [candidate for candidate in tried if not candidate.problems]


def _share(features: Features, size: int, share: float) -> int:
    """That share of `size`. The core pads features to a multiple of 8, so with one set of them no fewer are taken."""
    sets = len(features.sensor.channels) if features.sensor.kind == "signal" else 1
    step = 8 if sets == 1 else 1
    return min(size, max(step * round(size * share / step), math.ceil(_FEWEST_FEATURES / sets)))


def _descend(trials: Trials) -> None:
    """Halves the features again and again. Then it looks between the last size that did not fit and the next."""
    features, rank = trials.whole.features, trials.whole.recipe.rank
    size, too_many, best = size_of(features), 0, 0.0
    while True:
        fitting = trials.explore(size, rank)
        own = max((candidate.accuracy for candidate in fitting), default=0)
        too_many, best = too_many if fitting else size, max(best, own)
        if own < best - _GIVE_UP or size == (size := _share(features, size, 1 / 2)):
            break
    if too_many:
        between = _share(features, too_many, 3 / 4)
        between = between if between > _share(features, too_many, 1 / 2) else too_many
        fits = between < too_many and trials.explore(between, rank)
        if rank > _LOW_RANK:
            trials.explore(too_many if fits else between, _LOW_RANK)


def _best(candidates: list[Candidate], checked: int) -> Candidate:
    """Of those that chance could have made the most accurate, the one that leaves the detector the most to go on."""
    top = max(candidate.accuracy for candidate in candidates)
    errors = (1 - top) * checked + 1
    doubt = math.sqrt(errors * (1 - errors / (checked + 2))) / checked

    def merit(own: Candidate) -> tuple[float, ...]:
        recipe = own.model.recipe
        detector = own.model.features.count, recipe.rank
        return *detector, not recipe.joint, own.accuracy, recipe.latent, -len(own.model.blob())

    return max((candidate for candidate in candidates if candidate.accuracy >= top - doubt), key=merit)


def search(
    recording: Recording,
    limits: Limits,
    recipe: Recipe | None = None,
    settings: Settings | None = None,
    features: Features | None = None,
    progress: Progress = lambda stage: None,
) -> Search:
    """The best model that stays within `limits`. The other arguments are those of `train_first`."""
    usual = train_first(recording, recipe, settings, features, progress)
    trials = Trials(recording, usual, limits, progress)
    first = trials.attempt(trials.whole, trials.whole.course(trials.taught), usual.model.recipe)
    _descend(trials)
    checked = int(trials.checked.sum())
    left = [candidate for candidate in trials.candidates if not candidate.problems]
    refusal = None
    while left:
        left.remove(chosen := _best(left, checked))
        progress("Training the best of them")
        try:
            best = usual if chosen is first else chosen.stage.train(chosen.model.recipe, usual.held_out)
        except DriftletError as error:  # its detector would be blind
            refusal = error
            continue
        if not limits.problems(best.model):
            return Search(limits, usual, best, trials.candidates, chosen, checked)
    smallest = min(trials.candidates, key=lambda candidate: len(candidate.model.blob()))
    advice = "Raise the limit, or use fewer classes, fewer channels or a shorter --window."
    raise refusal or DriftletError(f"No model fits, not even the smallest. {' '.join(smallest.problems)} {advice}")
