"""One run of `answerpin sweep`: its steps, and what it says between them."""

import time
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass

import click
from tqdm import tqdm

from ...adapters.settings import CommunitySettings
from ...engine.policy.sweep import Rule
from ...models.errors import AnswerpinError
from ..service.logs import log_to_stderr, printable
from ..service.runtime import Runtime
from ..store import sweeps
from ..store.moderation import Scope
from ..store.threads import load_thread
from ..sweep import text
from ..sweep.applying import Outcome, Sweep, obstacle
from ..sweep.delivery import delivery_for
from ..sweep.scoring import Scored, Scorer
from .output import say, say_json


@dataclass(frozen=True)
class SweepRun:
    runtime: Runtime
    scope: Scope
    as_json: bool

    def tell(self, lines: Iterable[str]) -> None:
        """With --json, standard output holds the threads alone."""
        for line in lines:
            click.echo(printable(line), err=self.as_json)

    def connected(self) -> CommunitySettings:
        if (settings := self.runtime.config.communities.get(self.scope.community)) is None:
            raise AnswerpinError(
                f"{self.scope.community} is only imported, so its threads can be listed but not changed: "
                "connect it to its platform with `answerpin init`, under the same name"
            )
        log_to_stderr([settings], quiet=True)
        return settings

    def pin_threshold(self) -> float:
        """The highest of the channels' thresholds."""
        runtime, name = self.runtime, self.scope.community
        model = runtime.dispatcher.registry.ranker(name).thresholds
        settings = (runtime.config.channel_settings(name, channel) for channel in self.scope.listed(runtime.store))
        return round(max((its.thresholds(model).pin for its in settings), default=model.pin), 3)

    def score(self, rule: Rule, include_solved: bool) -> tuple[Scorer, list[Scored]]:
        store, registry = self.runtime.store, self.runtime.dispatcher.registry
        scorer = Scorer(store, self.runtime.config, registry.ranker(self.scope.community), rule)
        trial = scorer.trial(sweeps.marked(store, self.scope), registry.base)
        self.tell([*text.trial_lines(trial, rule, scorer.ranker is not registry.base), ""])
        solved = sweeps.solved_without_a_reply(store, self.scope)
        scored = scorer.score_all(sweeps.unsolved(store, self.scope) + (solved if include_solved else []), time.time())
        self.tell(text.summary_lines(scored, rule))
        if solved and not include_solved:
            self.tell([f"Called solved, with no reply named: {len(solved):,}. --include-solved looks for theirs too."])
        self.tell([""])
        return scorer, scored

    def show(self, scored: Sequence[Scored], limit: int | None) -> None:
        for position, its in enumerate(scored[:limit], 1):
            if (context := load_thread(self.runtime.store, its.thread_id)) is None:
                continue
            if self.as_json:
                say_json(text.thread_row(its, context.thread))
            else:
                say("\n".join(text.thread_lines(position, its, context.thread)))
        config = self.runtime.config
        obstacles = [obstacle(config, its.ref) for its in scored[:limit] if its.is_sure]
        self.tell(text.advice_lines(obstacles, config.communities.get(self.scope.community)))

    async def apply(
        self, settings: CommunitySettings, sure: Sequence[Scored], scorer: Scorer, include_solved: bool
    ) -> None:
        runtime, name = self.runtime, settings.name
        if stopped := await runtime.query(sweeps.unfinished, name):
            self.tell([f"Going on with sweep {stopped}, which was stopped."])
        elif not sure:
            self.tell(["There is nothing to apply."])
            return
        async with delivery_for(runtime, settings) as delivery:
            self.tell([settings.sweep_advice, "Ctrl-C stops the sweep, and the same command goes on with it."])
            sweep = Sweep(runtime, delivery, name, await runtime.query(sweeps.begin, name))
            outcomes = await self._follow(sweep.apply(sure, scorer, or_solved=include_solved), len(sure))
        self.tell(text.applied_lines(sweep.number, outcomes, settings))
        if {its.result for its in outcomes} - {"changed"} == {"refused"}:
            raise AnswerpinError("the sweep could change nothing")

    async def undo(self, number: int) -> None:
        runtime, name = self.runtime, self.scope.community
        if not (numbers := await runtime.query(sweeps.numbers, name)):
            raise AnswerpinError(f"{name} has no sweep to undo")
        if (number := number or numbers[-1]) not in numbers:
            raise AnswerpinError(f"there is no sweep {number} to undo; there are: {', '.join(map(str, numbers))}")
        total = len(await runtime.query(sweeps.threads_of, name, number))
        async with delivery_for(runtime, self.connected()) as delivery:
            outcomes = await self._follow(Sweep(runtime, delivery, name, number).undo(), total)
        self.tell(text.undone_lines(number, outcomes))
        if any(its.result == "refused" for its in outcomes):
            raise AnswerpinError(f"part of the sweep remains: remove the cause, then run `sweep --undo {number}` again")

    async def _follow(self, work: AsyncIterator[Outcome], total: int) -> list[Outcome]:
        outcomes = []
        with tqdm(total=total, unit=" threads", disable=None, leave=False) as bar:
            async for outcome in work:
                outcomes.append(outcome)
                bar.update()
                if self.as_json:
                    context = await self.runtime.query(load_thread, outcome.thread_id)
                    say_json(text.outcome_row(outcome, context.thread if context else None))
        return outcomes
