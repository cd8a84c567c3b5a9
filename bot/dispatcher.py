"""From stored events to the outbox: load a thread, have the policy evaluate it, and commit what it decides."""

import dataclasses
import logging
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from ..engine.events import Event
from ..engine.limits import LimitError
from ..engine.policy.assess import Assessment, ThreadContext, assess, best_prediction
from ..engine.policy.decide import decide
from ..engine.policy.follow_up import next_follow_up
from ..engine.policy.settings import ChannelSettings
from ..engine.policy.shown import State
from ..engine.policy.simulate import CachedRanker
from ..engine.policy.states import ThreadState, predicted_state
from ..engine.predictions import RankedReply, Ranker
from ..engine.similarity import Citation, read_question
from .config import Config
from .learning.registry import ModelRegistry
from .store import outbox, schedule, signals, similar, solved
from .store.database import Store
from .store.ingest import SettingsLookup, Source, ingest
from .store.states import restate
from .store.threads import load_thread, runs_on, stays_solved

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EvaluationInput:
    """All that evaluating one thread needs, so that it can happen away from the store."""

    thread_id: int
    version: int
    context: ThreadContext | None
    settings: ChannelSettings
    ranker: Ranker
    shown: State
    now: float
    stays_solved: bool = False  # An opt-out erased the solution or the question, so there is nothing new to go by.

    def predict(self) -> tuple[RankedReply | None, ThreadState | None]:
        """The model's best reply and its view of the thread as it stands, settled or not."""
        if self.context is None:
            return None, None
        ranker = CachedRanker(self.ranker, self.ranker.thresholds)
        try:
            prediction = best_prediction(self.context, ranker, self.settings)
        except LimitError:
            return None, None
        best = prediction.reply if prediction else None
        return best, predicted_state(best, ranker.rank(self.context.thread).status)

    def evaluate(self) -> tuple[Assessment, State]:
        shown = self.shown
        if self.stays_solved:
            return Assessment(), State(shown.pin, shown.answer, badge=shown.badge, closed=shown.closed)
        if self.context is None:
            return Assessment(), State(closed=shown.closed)
        try:
            assessment = self._assess(self.context)
        except LimitError as error:
            _log.warning("thread %s is not scored: %s", self.context.thread.id, error)
            assessment = Assessment()
        return assessment, decide(self.context, assessment, self.settings, shown, self.now)

    def _assess(self, context: ThreadContext) -> Assessment:
        ranker = CachedRanker(self.ranker, self.ranker.thresholds)
        assessment = assess(context, ranker, self.settings, self.now)
        best = assessment.prediction.reply if assessment.prediction else None
        if context.feedback.declared or (best is None and assessment.prediction_settles is not None):
            return assessment
        return dataclasses.replace(assessment, state=predicted_state(best, ranker.rank(context.thread).status))


@dataclass(frozen=True)
class Dispatcher:
    store: Store
    config: Config
    registry: ModelRegistry
    settings_of: SettingsLookup

    def receive(self, events: Iterable[Event], now: float, source: Source = "live") -> int:
        return ingest(self.store, events, self.settings_of, now, source, self.config.platforms)

    def load(self, thread_id: int, now: float) -> EvaluationInput:
        ref, version = schedule.version_of(self.store, thread_id)
        settings = self.settings_of(ref.community, ref.channel)
        if muted := self.registry.muted_tips(ref.community):
            settings = msgspec.structs.replace(settings, tips_off=settings.tips_off | muted)
        context, shown = load_thread(self.store, thread_id), outbox.shown(self.store, thread_id)
        if context is not None:
            context = dataclasses.replace(
                context,
                similar=self._similar(thread_id, context, shown),
                proposed=outbox.ever_proposed(self.store, thread_id),
                runs_on=not context.thread.title and runs_on(self.store, thread_id, settings.tips_wait_seconds),
                warned=outbox.ever_warned(self.store, thread_id),
                reminded=outbox.ever_reminded(self.store, thread_id),
                reactor=signals.reactor(self.store, thread_id, settings) if context.feedback.signal else None,
            )
        ranker, stays = self.registry.ranker(ref.community), stays_solved(self.store, thread_id, shown)
        return EvaluationInput(thread_id, version, context, settings, ranker, shown, now, stays)

    def commit(self, evaluation: EvaluationInput, assessment: Assessment, state: State) -> None:
        """Put a decision in the outbox, unless the thread changed while it was being evaluated."""
        store, thread_id, context = self.store, evaluation.thread_id, evaluation.context
        follow_up = next_follow_up(context, evaluation.settings, evaluation.now) if context else None
        again = min(filter(None, (assessment.again, follow_up)), default=None)
        community = self.config.communities.get(context.thread.community) if context else None
        if not (community and community.badge):
            state = msgspec.structs.replace(state, badge=state.badge and evaluation.shown.badge)
        with store.transaction(durable=False):
            if not schedule.finish(store, thread_id, evaluation.version, again):
                return
            outbox.want(store, thread_id, state)
            if state.tips or evaluation.shown.tips:
                similar.cite(store, thread_id, state.tips.similar if state.tips else ())
            if assessment.prediction or assessment.state:
                best = assessment.prediction.reply if assessment.prediction else None
                schedule.save_prediction(store, thread_id, evaluation.version, best, assessment.state)
            else:
                restate(store, thread_id)
            if any(its.pin or its.answer for its in (state, evaluation.shown)):
                solved.index(store, thread_id, evaluation.now)

    def _similar(self, thread_id: int, context: ThreadContext, shown: State) -> tuple[Citation, ...]:
        """Look for solved threads until someone answers; from then on only drop links that have gone stale."""
        thread = context.thread
        channels = self.config.linked_channels(thread.community, thread.channel or "")
        thread_ids = [citation.number for citation in shown.tips.similar] if shown.tips else []
        has_gap = any(at < context.times[-1] for at in context.gaps)
        if channels and len(thread.opening()) == len(thread.posts) and not has_gap:
            try:
                question = read_question(thread.title, thread.question.body, thread.markup, self.config.models.encoder)
            except LimitError:
                return ()
            thread_ids = similar.find(self.store, thread.community, channels, question, but=thread_id)
        return similar.citations(self.store, thread_ids, channels)
