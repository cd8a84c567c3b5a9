"""One retraining: refit stored versions where they must be, try a new one, and store it all in one transaction."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from ...engine.community import files
from ...engine.community.examples import Example, prepare
from ...engine.community.model import CommunityModel, FitSettings, fingerprint
from ...engine.community.requests import request_offsets
from ...engine.community.validation import Trial, Verdict, labels_wanted
from ...engine.ranking import load_ranker
from ...models.errors import AnswerpinError
from ..locks import exclusive_lock
from ..store import dismissals, model_versions, threads
from ..store.database import Store
from ..store.erasure import LAST_ERASURE
from ..store.training_data import Digests, digest, digests, read_history
from . import text
from .job import Job
from .registry import read_version


def retrain(job: Job) -> str:
    """Retrain in this process, and say in plain words what came of it."""
    database = Path(job.database)
    refusal = "another retraining is running on this database; try again when it has ended"
    with Store.open(database) as store, exclusive_lock(database, ".retrain.lock", refusal):
        learner = _Learner(store, job)
        serving = learner.renew_versions()
        if not job.only_erase:
            learner.challenge(serving)
        learner.learn_requests()
        return "\n".join(learner.commit())


@dataclass(frozen=True)
class _Stored:
    """A model, with digests of the `threads` that it learned from, of the `labelled` ones, and of their `traces`."""

    model: CommunityModel
    threads: Digests
    labelled: Digests
    traces: Digests

    def to_bytes(self) -> bytes:
        sources = {"threads": self.threads, "labelled": self.labelled, "traces": self.traces}
        return files.to_file(self.model, sources).to_bytes()


@dataclass
class _Changes:
    """A version in `rebuilt` that has no new model is discarded. `adopted` models are stored in order."""

    rebuilt: dict[int, tuple[_Stored, model_versions.Figures] | None] = field(default_factory=dict)
    retired: bool = False
    request_offsets: dict[str, float] = field(default_factory=dict)
    adopted: list[tuple[_Stored, model_versions.Figures]] = field(default_factory=list)


class _Learner:
    def __init__(self, store: Store, job: Job) -> None:
        self._store, self._community = store, job.community
        self._revision = model_versions.revision(store, job.community)
        self._job, self._started = job, time.time()
        self._last_erasure = store.recall(job.community, LAST_ERASURE)
        self._base = load_ranker(Path(job.base) if job.base else None)
        self._history = history = read_history(store, job.community)
        content = job.train_on_content or not (job.on_discord or history.from_discord)
        self._settings = FitSettings(fingerprint(self._base), content, job.pin_precision)
        self._changes = _Changes()
        self._said: list[str] = []

    @cached_property
    def _examples(self) -> Sequence[Example]:
        """The slow part, which most erasures do not need."""
        history, content = self._history, self._settings.content
        return prepare(history.contexts, history.claimed, self._base, self._job.channel, content=content)

    def renew_versions(self) -> _Stored | None:
        """Rid every version of what it may no longer hold, and return the one to beat, fitted to today's settings."""
        serving = None
        for version in model_versions.versions(self._store, self._community):
            stored = self._renew(version) if version.kept else None
            if version.active and stored and not self._job.only_erase:
                serving = self._refit_to_settings(version.number, stored)
        return serving

    def _renew(self, version: model_versions.Version) -> _Stored | None:
        try:
            model, file = read_version(self._store, self._community, version.number)
            stored = _Stored(model, file.arrays["threads"], file.arrays["labelled"], file.arrays["traces"])
        except (AnswerpinError, KeyError):
            # There is no telling what it holds, so it stays only if nothing has been erased since it was made.
            if erased := float(self._last_erasure or "-inf") >= version.created:
                self._changes.rebuilt[version.number] = None
            self._said.append(text.unreadable(version.number, erased))
            return None
        erased = not np.isin(stored.traces, self._history.present).all()
        if not erased and (self._settings.content or not model.settings.content):
            return stored
        self._changes.rebuilt[version.number] = again = self._fit_again(stored)
        self._said.append(text.rebuilt(version.number, erased=erased, kept=again is not None))
        return again[0] if again else None

    def _refit_to_settings(self, version: int, stored: _Stored) -> _Stored | None:
        old, new = stored.model.settings, self._settings
        if old.has_base(new.base) and (old.content, old.pin_precision) == (new.content, new.pin_precision):
            return stored
        again = self._fit_again(stored)
        self._said.append(text.refitted(version, kept=again is not None))
        if again is None:
            self._changes.retired = True
            return None
        self._changes.adopted.append(again)
        return again[0]

    def _fit_again(self, stored: _Stored) -> tuple[_Stored, model_versions.Figures] | None:
        """The same model from what is left of its own threads, unless that does worse than the base."""
        labelled = set(stored.labelled.tolist())
        unlabelled = set(stored.threads.tolist()) - labelled
        examples = [
            each for each in self._examples if digest(each.thread.id) in (labelled if each.label else unlabelled)
        ]
        if labels_wanted(examples):
            return None
        trial = Trial(examples, self._job.channel, self._settings)
        verdict = trial.against_base()
        return self._package(trial.model, examples, verdict) if verdict.no_worse else None

    def challenge(self, serving: _Stored | None) -> None:
        """Fit a model on everything, and adopt it if it beats the one that is serving and is no worse than the base."""
        examples, known = self._examples, set(serving.threads.tolist()) if serving else set()
        labelled = set(serving.labelled.tolist()) if serving else set()
        seen = {each.thread.id for each in examples if digest(each.thread.id) in (labelled if each.label else known)}
        if wanted := labels_wanted(examples, seen):
            self._said.append(text.too_few(examples, wanted, has_model=serving is not None))
            return
        trial = Trial(examples, self._job.channel, self._settings)
        verdict = trial.against_base()
        rival = serving if verdict.no_worse else None
        if rival:
            verdict = trial.against(rival.model, seen)
        self._said.append(text.compared(examples, verdict, against_base=rival is None))
        if verdict.better:
            self._changes.adopted.append(self._package(trial.model, examples, verdict))

    def learn_requests(self) -> None:
        """An erasure renews what was learned, and adds nothing."""
        is_wanted = not self._job.only_erase or model_versions.request_offsets(self._store, self._community)
        if self._settings.content and is_wanted:
            self._changes.request_offsets = request_offsets(context.thread for context in self._history.contexts)

    def _package(
        self, model: CommunityModel, examples: Sequence[Example], verdict: Verdict
    ) -> tuple[_Stored, model_versions.Figures]:
        stored = _Stored(
            model,
            digests(digest(each.thread.id) for each in examples),
            digests(digest(each.thread.id) for each in examples if each.label),
            digests(trace for each in examples for trace in self._history.traces[each.thread.id]),
        )
        new, rival, thresholds = verdict.new, verdict.rival, model.thresholds
        figures = model_versions.Figures(
            len(stored.labelled), verdict.tested, new.top1, rival.top1, thresholds.pin, thresholds.suggest,
            new.right_pins, rival.right_pins, new.wrong_claims, rival.wrong_claims,
        )  # fmt: skip
        return stored, figures

    def commit(self) -> list[str]:
        store, community, changes, said = self._store, self._community, self._changes, self._said
        with store.transaction():
            if self._history.contexts and community not in threads.communities(store):
                return [text.ERASED_MEANWHILE]
            overruled = model_versions.revision(store, community) != self._revision
            for version, again in changes.rebuilt.items():
                if again:
                    model_versions.replace(store, community, version, again[0].to_bytes(), again[1])
                else:
                    model_versions.discard(store, community, version)
            said += [text.CHANGED_MEANWHILE] if overruled else self._adopt()
            model_versions.save_request_offsets(store, community, changes.request_offsets)
            if self._last_erasure:
                store.remember(community, model_versions.CLEARED, self._last_erasure)
            if not self._job.only_erase:
                said += text.requests(changes.request_offsets)
                said += map(text.muted, dismissals.mute_unwanted(store, community, time.time()))
        store.flush()
        return said if self._settings.content or self._job.only_erase else [*said, text.NO_CONTENT]

    def _adopt(self) -> list[str]:
        store, community = self._store, self._community
        if self._changes.retired:
            model_versions.activate(store, community, model_versions.BASE)
        if not self._changes.adopted:
            return [text.unchanged(model_versions.active(store, community))]
        for stored, figures in self._changes.adopted:
            version = model_versions.adopt(store, community, stored.to_bytes(), figures, self._started)
        return [text.adopted(version, stored.model, self._base.thresholds)]
