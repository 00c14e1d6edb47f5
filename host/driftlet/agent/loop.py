"""The agent: it hears of a drift, collects windows, gets labels, retrains, gates and updates the device."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from driftlet.agent import residence
from driftlet.agent.drawing import drawn
from driftlet.agent.episode import MOST_SAMPLES, Episode
from driftlet.agent.journal import Journal
from driftlet.agent.labels import FAULT, LabelSource, Question
from driftlet.agent.policy import Budget, Policy, choose
from driftlet.agent.teaching import RejectedError, Teaching
from driftlet.data import UNLABELLED
from driftlet.device import Device, Event, Info, Log, RefusedError, Sample
from driftlet.errors import DriftletError
from driftlet.model import Model

MOST_LATE = 8
"""Episodes that have ended and still await their labels."""
_MOST_DOUBLINGS = 8
_SPARE = 1.25
"""Windows collected for each label wanted."""


@dataclass(frozen=True)
class Note:
    """Something that the agent did, in words for the user."""

    text: str
    kind: str = "note"
    """Or rejected, when labels came to nothing."""


Report = Event | Log | Note


class ModelChangedError(DriftletError):
    """The device does not run the agent's model, so the agent leaves it alone."""

    def __init__(self) -> None:
        super().__init__("The device does not run this model; send it with `driftlet push MODEL --port URL`.")


class Agent:
    """Looks after one device. Call `step` again and again.

    `report` hears of everything that happens. With a `journal`, it carries on where another agent stopped.
    """

    def __init__(
        self,
        model: Model,
        device: Device,
        labels: LabelSource,
        policy: Policy | None = None,
        report: Callable[[Report], object] = lambda news: None,
        journal: Journal | None = None,
    ) -> None:
        self.model, self.device, self.labels, self.report = model, device, labels, report
        self.journal = journal or Journal()
        self.policy = policy or Policy.for_model(model)
        self.budget = Budget(self.policy)
        self.episodes: list[Episode] = []
        info = device.info()
        self._device_id, self.crc, self.boot, self.clock = info.device_id, info.model_crc, info.boot, info.windows
        self._unsure = self.journal.restore(self)
        if self._unsure:
            return
        if info.model_crc != zlib.crc32(model.blob()[8:]):
            raise ModelChangedError
        if info.episode:
            self._open(info.boot, info.episode, info.concept_id)

    def step(self, timeout: float = 0) -> None:
        """Takes what the device has said, waiting up to `timeout` seconds for it, and does what can be done."""
        self._listen(0 if self._unsure else timeout)
        for episode in list(self.episodes):
            self._advance(episode)
        for episode in [episode for episode in self.episodes if not episode.open][:-MOST_LATE]:
            self.episodes.remove(episode)

    def _listen(self, timeout: float) -> None:
        heard = False
        for message in self.journal.take(self.device.poll(timeout)):
            if isinstance(message, Sample):
                self._tick(message.index)
                if (episode := self._current) and episode.number == message.episode:
                    episode.add(drawn(message, self.model))
            elif isinstance(message, Event | Log):
                self.report(message)
                if isinstance(message, Event):
                    self._follow(message)
                    heard = True
        if self._unsure:
            self._find_episode()
            heard = True
        if heard:
            self.journal.save()
            self.device.acknowledge()

    def _info(self) -> Info:
        """Of the device and the model that this agent began with, and no other."""
        info = self.device.info()
        if (info.device_id, info.model_crc) != (self._device_id, self.crc):
            raise ModelChangedError
        return info

    def _find_episode(self) -> None:
        """Asks the device, when events or samples may have gone unheard."""
        info, self._unsure = self._info(), False
        if info.boot != self.boot:
            self.boot, self.clock = info.boot, 0
        self._open(info.boot, info.episode, info.concept_id) if info.episode else self._close()
        if (episode := self._current) and (short := episode.wanted - len(episode.samples)) > 0:
            self._collect(episode, short, episode.stride)

    @property
    def _current(self) -> Episode | None:
        return next((episode for episode in reversed(self.episodes) if episode.open), None)

    def _tick(self, index: int) -> None:
        if (passed := (index - self.clock) % 2**32) < 2**31:
            self.budget.earn(passed)
            self.clock = index

    def _open(self, boot: int, number: int, concept_id: int) -> None:
        if not (self._current and (self._current.boot, self._current.number) == (boot, number)):
            self._close()
            self.episodes.append(Episode(boot, number, concept_id, self.policy.windows))

    def _close(self) -> None:
        """Labels that were asked for are still worth having when the condition has passed."""
        for episode in [episode for episode in self.episodes if episode.open]:
            episode.open = False
            if not episode.awaited:
                self.episodes.remove(episode)

    def _follow(self, event: Event) -> None:
        if event.kind == "reset":
            self.boot, self.clock = event.boot, 0
            self._close()
        elif event.kind == "lost":
            self._unsure = True
        elif event.kind == "drift":
            self._tick(event.index)
            self._open(event.boot, event.episode, event.concept_id)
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
        awaited, everything = episode.awaited, tuple(episode.samples)
        question = Question(self._device_id, episode.boot, episode.number, awaited, self.model.classes, everything)
        if answers := self.labels.answer(question):
            come = [label for sample in awaited if (label := answers.get(sample.index)) is not None]
            self.budget.spend(-min(come.count(UNLABELLED), episode.paid))
            episode.paid = max(0, episode.paid - len(come))
            for sample in everything:
                if episode.labels.get(sample.index) is None and (label := answers.get(sample.index)) is not None:
                    episode.labels[sample.index] = label
            self.journal.save()
        return not episode.awaited

    def _collect(self, episode: Episode, count: int, stride: int = 1) -> None:
        episode.wanted, episode.stride = min(len(episode.samples) + count, MOST_SAMPLES), stride
        self.device.collect(count, stride)

    def _seek(self, episode: Episode) -> bool:
        """Asks for the labels or windows that are still needed. Returns False if there are none."""
        policy, known = self.policy, episode.known
        names = self.model.classes  # an undo may have taken some away
        guesses = [names[sample.class_index] for sample in episode.samples if sample.class_index < len(names)]
        goal = policy.labels_for(known, guesses, self.budget.available)
        goal += policy.first_labels * episode.failures
        missing = (goal if known else policy.first_labels) - len(known)
        if missing <= 0 or (episode.labels and not known) or len(episode.labels) >= MOST_SAMPLES // 2:
            return False
        if FAULT in episode.labels.values():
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
            episode.paid += len(chosen)
            self.report(Note(f"Asked for the labels of {len(chosen)} of {len(asked)} windows."))
            self.journal.save()
        return True

    def _wait(self, episode: Episode, windows: int) -> None:
        """Starts again on fresh samples, taken over about so many windows."""
        episode.start_again()
        self._collect(episode, self.policy.windows, max(1, windows // self.policy.windows))

    def _send_back(self, episode: Episode) -> bool:
        """Returns whether a stored concept has made labels needless, or may yet."""
        likely = residence.likely_concepts(self.model, drifted := self._drifted(episode), episode.rows)
        if likely and (short := self.policy.patience - len(episode.samples)) > 0:
            self._collect(episode, short)
            return True
        if (concept_id := residence.evicted_match(self.model, drifted, likely, episode.rows)) is None:
            return False
        self.report(Note(f"Concept {concept_id}, which had been evicted, fits."))
        try:
            self._deploy(episode, self.model, concept_id)
        except RejectedError as rejection:
            self.report(Note(f"It could not be sent back: {rejection}", "rejected"))
            self._try_later(episode)
        return True

    def _drifted(self, episode: Episode) -> int:
        """The episode's concept, unless that has been taken back since."""
        return episode.concept_id if episode.concept_id < len(self.model.concepts) else self.model.resident[-1]

    def _learn(self, episode: Episode) -> None:
        try:
            if episode.known:
                self._retrain(episode)
                return
        except RejectedError as rejection:
            self.report(Note(f"The retrained model was not deployed: {rejection}", "rejected"))
        self._try_later(episode)

    def _try_later(self, episode: Episode) -> None:
        """Each time it waits twice as long."""
        if not episode.open:
            self.episodes.remove(episode)
            return
        doublings = episode.failures + episode.waits + (not episode.known)
        episode.failures += bool(episode.known)
        episode.waits += not episode.known
        self._wait(episode, self.policy.windows << min(doublings, _MOST_DOUBLINGS))

    def retire(self, episode: Episode) -> None:
        """Its labels have been learnt. With a real fault in it, it goes on, in case the machine changes again."""
        if episode.having(FAULT).any():
            episode.labels.clear()
            self._try_later(episode)
        else:
            self.episodes.remove(episode)

    def _retrain(self, episode: Episode) -> None:
        teaching = Teaching.of(episode, self.model)
        if (not episode.open or len(teaching.faults)) and (known := teaching.knower()) is not None:
            self.report(Note(f"Concept {known} already knows what these labels say."))
            self.retire(episode)
            return
        proposal, reason = teaching.propose(self._drifted(episode), self.journal.faults())
        verb = "Extended" if proposal.concept_id < len(self.model.concepts) else "Learnt"
        model, concept_id = proposal.model, proposal.concept_id
        if verb == "Learnt":
            model, concept_id = residence.fit_to_host(model, self.policy.remembered)
        if concept_id != proposal.concept_id:
            self.report(Note(f"Forgot concept {concept_id}, which was the most like the others, to make room."))
        self.report(Note(f"{verb} concept {concept_id} from {len(episode.known)} labels: {reason}."))
        self._deploy(episode, model, concept_id)

    def _deploy(self, episode: Episode, model: Model, concept_id: int) -> None:
        """If the episode has ended, or holds a real fault, the concept is only stored, for the device to recall."""
        info = self._info()
        ends = (info.boot, info.episode) == (episode.boot, episode.number) and not episode.having(FAULT).any()
        active = concept_id if ends else info.concept_id
        model = residence.touch(residence.touch(model, concept_id), active)
        try:
            model = residence.fit_to_device(model, self.policy.concepts, info, self.model)
        except DriftletError as error:
            raise RejectedError(str(error)) from error
        self.journal.propose(model, episode, concept_id)
        try:
            self.crc = self.device.push(model.blob(), active, ends, base=self.model.blob()).model_crc
        except RefusedError as error:
            self._info()  # unless it was another device that refused
            raise RejectedError(f"{error}.") from error
        self.model, self._unsure = model, bool(info.episode) and not ends
        self.retire(episode)
        self.journal.confirm()
        self._listen(0)
