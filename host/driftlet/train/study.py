"""Searches with Optuna's TPE sampler, in memory or in a database that several machines may share."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from driftlet.errors import DriftletError
from driftlet.shell import install_line

if TYPE_CHECKING:
    import optuna

Values = dict[str, Any]
"""A value for each name of a space."""
Figures = dict[str, float]

_RANDOM_TRIALS = 8
"""Before TPE starts to learn from them."""
_ATTEMPTS = 4


@dataclass(frozen=True)
class Range:
    """Whole numbers if both ends are."""

    low: float
    high: float
    log: bool = False


@dataclass(frozen=True)
class Search:
    space: Mapping[str, Range | tuple[Any, ...]]
    """A tuple lists choices."""
    start: Values
    """Tried first, so that the best is never worse."""
    objective: Callable[[Values], Figures]
    """A `DriftletError` from it rules those values out."""
    goals: Mapping[str, Literal["minimize", "maximize"]]
    """The figures that steer the search. The others are only kept."""


@dataclass(frozen=True)
class Store:
    """Where a study is kept."""

    place: str
    """A database URL, or the path of an SQLite file."""
    name: str
    fingerprint: str
    """Of all that the objective depends on. A study takes no trials under another."""


@dataclass(frozen=True)
class Trial:
    number: int
    values: Values
    figures: Figures
    on_front: bool
    """No other trial is as good at every goal and better at one."""


def _suggest(trial: optuna.Trial, name: str, among: Range | tuple[Any, ...]) -> Any:
    if isinstance(among, tuple):
        return trial.suggest_categorical(name, among)
    if isinstance(among.low, int) and isinstance(among.high, int):
        return trial.suggest_int(name, among.low, among.high, log=among.log)
    return trial.suggest_float(name, among.low, among.high, log=among.log)


def _open(store: Store, search: Search) -> optuna.Study:
    import optuna
    from sqlalchemy import URL, make_url
    from sqlalchemy.exc import SQLAlchemyError

    attempt = 0
    while True:
        try:
            url = make_url(store.place) if "://" in store.place else URL.create("sqlite", database=store.place)
            patience = {"connect_args": {"timeout": 60}} if url.get_backend_name() == "sqlite" else {}
            storage = optuna.storages.RDBStorage(url.render_as_string(hide_password=False), patience)
            directions = list(search.goals.values())
            return optuna.create_study(
                storage=storage, study_name=store.name, directions=directions, load_if_exists=True
            )
        except ImportError as error:
            driver = getattr(error.__cause__, "name", None) or "its driver"
            raise DriftletError(f"The study's database needs {driver}; install it with pip.") from error
        except (SQLAlchemyError, ValueError, RuntimeError, AssertionError) as error:
            # Processes that start together race to make the tables, and all but one fail in one of these ways.
            attempt += 1
            if attempt == _ATTEMPTS:
                raise _unusable(error) from error
            time.sleep(0.15 * attempt)


def _unusable(error: BaseException) -> DriftletError:
    """The URL is left out, since it may hold a password."""
    cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
    return DriftletError(f"The study's database cannot be used ({cause}); check its path or URL.")


@contextlib.contextmanager
def _study(store: Store | None, search: Search) -> Iterator[optuna.Study]:
    try:
        import optuna
    except ImportError as error:
        raise DriftletError(f"Tuning needs Optuna; run `{install_line('tune')}`.") from error

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        if store is None:
            yield optuna.create_study(directions=list(search.goals.values()))
            return
        if "://" not in store.place and not Path(store.place).parent.is_dir():
            raise DriftletError(f"{Path(store.place).parent} is no folder; keep the study somewhere else.")
        from sqlalchemy.exc import SQLAlchemyError

        try:
            yield _open(store, search)
        except (SQLAlchemyError, optuna.exceptions.StorageInternalError) as error:
            raise _unusable(error.__cause__ or error) from error
    finally:
        optuna.logging.set_verbosity(verbosity)


def _claim(study: optuna.Study, store: Store) -> None:
    if "fingerprint" not in study.user_attrs and not study.trials:
        study.set_user_attr("fingerprint", store.fingerprint)
    if study.user_attrs.get("fingerprint") != store.fingerprint:
        raise DriftletError(
            f"The study {store.name!r} was made with other data, other options or another release, and its trials "
            "cannot be compared with these; give another --name or --study."
        )


def _try_one(study: optuna.Study, search: Search, seed: int) -> None:
    import optuna

    trial = study.ask()
    # Seeded by the trial, so that workers never draw the same values and a resumed study goes on as it would have.
    study.sampler = optuna.samplers.TPESampler(
        n_startup_trials=_RANDOM_TRIALS, seed=(seed * 100_003 + trial.number) % 2**32
    )
    try:
        figures = search.objective({name: _suggest(trial, name, among) for name, among in search.space.items()})
    except DriftletError as error:
        trial.set_user_attr("error", str(error))
        study.tell(trial, state=optuna.trial.TrialState.PRUNED)
    except BaseException:
        study.tell(trial, state=optuna.trial.TrialState.FAIL)
        raise
    else:
        trial.set_user_attr("figures", figures)
        study.tell(trial, [figures[goal] for goal in search.goals])


def run_study(
    search: Search,
    trials: int,
    store: Store | None = None,
    seed: int = 0,
    progress: Callable[[int], object] = lambda done: None,
) -> list[Trial]:
    """Goes on until the study has `trials`, whoever ran them, and gives those that were not ruled out.

    >>> search = Search({"x": Range(0, 9)}, {"x": 0}, lambda v: {"miss": abs(v["x"] - 4)}, {"miss": "minimize"})
    >>> {trial.values["x"] for trial in run_study(search, 30) if trial.on_front}
    {4}
    """
    with _study(store, search) as study:
        started = False
        while True:
            if store:
                _claim(study, store)
            done = [trial for trial in study.get_trials(deepcopy=False) if trial.state.name in ("COMPLETE", "PRUNED")]
            if len(done) >= trials:
                break
            if not started and all(trial.params != search.start for trial in done):
                study.enqueue_trial(search.start)
            started = True
            progress(len(done))
            _try_one(study, search, seed)
        front = {trial.number for trial in study.best_trials}
        done = [trial for trial in study.trials if trial.state.name in ("COMPLETE", "PRUNED")]
    if not front:
        raise DriftletError(done[0].user_attrs["error"])
    return [Trial(t.number, t.params, t.user_attrs["figures"], t.number in front) for t in done if t.values]
