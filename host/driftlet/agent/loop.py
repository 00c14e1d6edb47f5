"""The agent: it hears of a drift, collects windows, gets labels, retrains, gates and updates the device."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from driftlet.agent import gate, residence
from driftlet.agent.episode import MOST_SAMPLES, Episode
from driftlet.agent.labels import LabelSource, Question
from driftlet.agent.policy import Budget, Policy, choose
from driftlet.device import Device, Event, Log, Sample
from driftlet.errors import DriftletError
from driftlet.model import Model
from driftlet.train.retrain import retrain
from driftlet.train.sensitivity import smallest_changes

_MOST_LATE = 8
"""Episodes that have ended and still await their labels."""
_MOST_DOUBLINGS = 8
_SPARE = 1.25
"""Windows collected for each label wanted."""


@dataclass(frozen=True)
class Note:
    """Something that the agent did, in words for the user."""

    text: str


Report = Event | Log | Note


class Agent:
    """Looks after one device. Call `step` again and again.

    `report` hears of everything that happens. `keep` gets each new model before the device does.
    """

    def __init__(
        self,
        model: Model,
        device: Device,
        labels: LabelSource,
        policy: Policy | None = None,
        report: Callable[[Report], object] = lambda news: None,
        keep: Callable[[Model], object] = lambda model: None,
    ) -> None:
        self.model, self.device, self.labels, self.report, self.keep = model, device, labels, report, keep
        self.policy = policy or Policy.for_sensor(model.sensor)
        self.budget = Budget(self.policy)
        self.episodes: list[Episode] = []
        info = device.info()
        if info.model_crc != zlib.crc32(model.blob()[8:]):
            raise DriftletError("The device does not run this model; send it with `driftlet push MODEL --port URL`.")
        self._device_id, self._boot, self._clock = info.device_id, info.boot, info.windows
        if info.episode:
            self._open(info.episode, info.concept_id)

    def step(self, timeout: float = 0) -> None:
        """Takes what the device has said, waiting up to `timeout` seconds for it, and does what can be done."""
        self._listen(timeout)
        for episode in list(self.episodes):
            self._advance(episode)

    def _listen(self, timeout: float) -> None:
        heard = False
        for message in self.device.poll(timeout):
            if isinstance(message, Sample):
                self._tick(message.index)
                if (episode := self._current) and episode.number == message.episode:
                    episode.add(message)
            elif isinstance(message, Event | Log):
                self.report(message)
                if isinstance(message, Event):
                    self._follow(message)
                    heard = True
        if heard:
            self.device.acknowledge()

    @property
    def _current(self) -> Episode | None:
        return next((episode for episode in self.episodes if episode.open), None)

    def _tick(self, index: int) -> None:
        if (passed := (index - self._clock) % 2**32) < 2**31:
            self.budget.earn(passed)
            self._clock = index

    def _open(self, number: int, concept_id: int) -> None:
        if not (self._current and self._current.number == number):
            self._close()
            self.episodes.append(Episode(self._boot, number, concept_id, self.policy.windows))

    def _close(self) -> None:
        """Labels that were asked for are still worth having when the condition has passed."""
        if episode := self._current:
            episode.open = False
        self.episodes = [episode for episode in self.episodes if episode.awaited][-_MOST_LATE:]

    def _follow(self, event: Event) -> None:
        if event.kind == "reset":
            self._boot, self._clock = event.boot, 0
            self._close()
        elif event.kind == "lost":
            info = self.device.info()
            self._open(info.episode, info.concept_id) if info.episode else self._close()
        elif event.kind == "drift":
            self._tick(event.index)
            self._open(event.episode, event.concept_id)
        elif event.kind in ("recall", "deploy", "dismiss"):
            if self._current and self._current.number == event.episode:
                self._close()
            if event.concept_id in self.model.resident:
                self.model = residence.touch(self.model, event.concept_id)

    def _advance(self, episode: Episode) -> None:
        while episode in self.episodes:
            if episode.awaited and not self._hear(episode):
                return
            if episode.open and len(episode.samples) < episode.wanted:
                return
            if episode.open and not episode.labels and self._send_back(episode):
                return
            if not (episode.open and self._seek(episode)):
                self._learn(episode)
                return

    def _hear(self, episode: Episode) -> bool:
        """Takes any answers, and returns whether they have all come."""
        awaited = episode.awaited
        question = Question(self._device_id, episode.boot, episode.number, awaited, self.model.classes)
        answers = self.labels.answer(question)
        for sample in awaited:
            if (label := answers.get(sample.index)) is not None:
                episode.labels[sample.index] = label
                self.budget.spend(0 if label else -1)
        return not episode.awaited

    def _collect(self, episode: Episode, count: int, stride: int = 1) -> None:
        episode.wanted = min(len(episode.samples) + count, MOST_SAMPLES)
        self.device.collect(count, stride)

    def _seek(self, episode: Episode) -> bool:
        """Asks for the labels or windows that are still needed. Returns False if there are none."""
        policy, known = self.policy, episode.known
        guesses = [self.model.classes[sample.class_index] for sample in episode.samples]
        goal = policy.labels_for(known, guesses, self.budget.available)
        goal += policy.first_labels * episode.failures
        missing = (goal if known else policy.first_labels) - len(known)
        if missing <= 0 or (episode.labels and not known) or len(episode.labels) >= MOST_SAMPLES // 2:
            return False
        asked = np.array([sample.index in episode.labels for sample in episode.samples])
        count = min(missing, self.budget.available)
        if count < min(missing, policy.first_labels, self.budget.left) or not count:
            if len(known) >= policy.first_labels and not episode.failures:
                return False
            self._wait(episode, (policy.first_labels - count) * policy.windows_a_label)
        elif (short := int(_SPARE * count) - int((~asked).sum())) > 0 and len(asked) < MOST_SAMPLES:
            self._collect(episode, short)
        else:
            chosen = choose(episode.rows, asked, count)
            episode.labels.update(dict.fromkeys(episode.samples[at].index for at in chosen))
            self.budget.spend(len(chosen))
            self.report(Note(f"Asked for the labels of {len(chosen)} of {len(asked)} windows."))
        return True

    def _wait(self, episode: Episode, windows: int) -> None:
        """Starts again on fresh samples, taken over about so many windows."""
        episode.keep_last(0)
        self._collect(episode, self.policy.windows, max(1, windows // self.policy.windows))

    def _send_back(self, episode: Episode) -> bool:
        """Returns whether a stored concept has made labels needless, or may yet."""
        likely = residence.likely_concepts(self.model, episode.concept_id, episode.rows)
        if likely and (short := self.policy.patience - len(episode.samples)) > 0:
            self._collect(episode, short)
            return True
        concept_id = residence.evicted_match(self.model, episode.concept_id, likely, episode.rows)
        if concept_id is not None:
            self.report(Note(f"Concept {concept_id}, which had been evicted, fits."))
            self._deploy(episode, self.model, concept_id)
        return concept_id is not None

    def _learn(self, episode: Episode) -> None:
        try:
            if episode.known:
                self._retrain(episode)
        except _Rejected as rejection:
            self.report(Note(f"The retrained model was not deployed: {rejection}"))
        if episode.open and episode in self.episodes:
            episode.failures += 1
            patience = self.policy.windows << min(episode.failures - bool(episode.known), _MOST_DOUBLINGS)
            self._wait(episode, patience)
        elif episode in self.episodes:
            self.episodes.remove(episode)

    def _retrain(self, episode: Episode) -> None:
        names = tuple(dict.fromkeys([*self.model.classes, *episode.known]))
        rows, classes = episode.rows, episode.classes(names)
        held_out = gate.hold_out(classes)
        try:
            proposal = retrain(replace(self.model, classes=names), episode.concept_id, rows, classes, held_out)
            verdict = gate.judge(self.model, episode.concept_id, proposal, rows[held_out], classes[held_out])
            smallest_changes(proposal.model, proposal.model.concepts[proposal.concept_id], roughly=True)
        except DriftletError as error:
            raise _Rejected(str(error)) from error
        if not verdict.passed:
            raise _Rejected(f"{verdict.reason}.")
        verb = "Extended" if proposal.concept_id < len(self.model.concepts) else "Learnt"
        self.report(Note(f"{verb} concept {proposal.concept_id} from {len(episode.known)} labels: {verdict.reason}."))
        self._deploy(episode, proposal.model, proposal.concept_id)

    def _deploy(self, episode: Episode, model: Model, concept_id: int) -> None:
        """If the episode has ended meanwhile, the concept is only stored, to be recalled when it returns."""
        info = self.device.info()
        ends = (info.boot, info.episode) == (episode.boot, episode.number)
        active = concept_id if ends else info.concept_id
        model = residence.touch(residence.touch(model, concept_id), active)
        model = residence.fit_to_device(model, self.policy.concepts, info, self.model)
        self.keep(model)
        self.device.push(model.blob(), active, ends, base=self.model.blob())
        self.model = model
        self.episodes.remove(episode)
        self._listen(0)


class _Rejected(Exception):
    """The model that an episode's labels gave may not be deployed."""
