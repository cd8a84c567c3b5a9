"""Answer what members and moderators ask for in chat."""

import asyncio
import sqlite3
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import partial

from ...adapters.cards import Card, Line, Press, say
from ...adapters.contract import Adapter, Closure, Command, PlatformError
from ...adapters.settings import CommunitySettings
from ...engine.events import Actor, ThreadRef
from ...engine.language import LANGUAGES, language_to_answer
from ...engine.similarity import read_question
from ...engine.text import Catalogue
from ...engine.threads import Markup, Post, Thread
from ...engine.tips import check_draft
from ...engine.tips.requests import KINDS
from ...models.errors import AnswerpinError
from ..learning.process import retrain_in_subprocess
from ..service.runtime import Runtime
from ..service.sync import ThreadSync
from ..store import model_versions, moderation, optouts, outbox, people, similar, threads
from . import languages, member_views, moderator_views
from .drafts import RecentDrafts
from .feedback import choices, handle_feedback
from .review import score_for_review
from .search import RESULTS, read_query, results_card
from .throttle import Throttle

_REVIEWED_AT_ONCE = 5
_QUEUED = 8
_FLUSH_ATTEMPTS = 10


class Commands:
    """Its public methods are those of `Host`, for one community."""

    adapter: Adapter
    sync: ThreadSync

    def __init__(self, runtime: Runtime, settings: CommunitySettings) -> None:
        self.name = settings.name
        self._runtime = runtime
        self._settings = settings
        self._throttle = Throttle()
        self._drafts = RecentDrafts()

    async def catalogue(self, ref: ThreadRef) -> Catalogue:
        with suppress(sqlite3.DatabaseError):  # The member must still hear that something went wrong.
            return await languages.for_thread(self._runtime, self._settings, ref)
        return self._settings.catalogue(ref.channel)

    async def press(self, press: Press, ref: ThreadRef, reply: str | None, by: Actor, at: float) -> Card:
        if press == "erase":
            text = self._settings.catalogue_in(reply) if reply and reply in LANGUAGES else self._settings.catalogue()
            return await self._answer(by, text, partial(self._opt_out, by))

        async def answer(text: Catalogue) -> Card:
            runtime = self._runtime
            if ref.channel not in self._settings.channels:
                return say(text, "refusal.not_watched")
            if not await runtime.query(threads.is_known, ref, reply):
                await self.sync.read(ref)
                text = await self.catalogue(ref)
            card = await runtime.db(handle_feedback, runtime.dispatcher, press, ref, reply, by, at, time.time(), text)
            if (thread_id := await runtime.query(threads.thread_id_of, ref)) is None:
                return card
            if press == "solved" and card == member_views.receipt(text, "solved", ref):
                return await self._find_solution(text, thread_id, ref) or card
            is_marked = press == "mark" and card == member_views.receipt(text, "marked", ref)
            if is_marked and (closure := await self._closure(thread_id, ref)):
                return member_views.receipt(text, f"marked_{closure}", ref)
            return card

        return await self._answer(by, await self.catalogue(ref), answer)

    async def _closure(self, thread_id: int, ref: ThreadRef) -> Closure | None:
        """Why a mark cannot be shown now. The bot can reopen a thread that it closed itself."""
        if not (await self._runtime.query(outbox.shown, thread_id)).closed:
            self._runtime.wake()
            with suppress(PlatformError):  # The mark is saved either way.
                return await self.adapter.closure(ref)
        return None

    async def _find_solution(self, text: Catalogue, thread_id: int, ref: ThreadRef) -> Card | None:
        """Tell the member who said "solved" which reply the bot pins, or let them choose."""
        runtime, is_read = self._runtime, False
        with suppress(PlatformError):  # Their word is saved either way.
            is_read = bool(await self.sync.confirmed(lambda: [thread_id], int))
        if not is_read:
            return None
        evaluation = await runtime.db(runtime.dispatcher.load, thread_id, time.time())
        assessment, state = await asyncio.to_thread(evaluation.evaluate)
        if not assessment.choices:
            return None
        if not (offered := await runtime.query(choices, thread_id, [state.pin] if state.pin else assessment.choices)):
            return None
        if state.pin:
            is_shown = (await runtime.query(outbox.shown, thread_id)).pin == state.pin
            return member_views.solved_by(
                text, offered[0], ref, None if is_shown else await self._closure(thread_id, ref)
            )
        return member_views.which_reply(text, offered, ref, member_views.button(text, "undo", ref))

    async def _opt_out(self, by: Actor, text: Catalogue) -> Card:
        """It says "erased" only once the text has left the disk."""
        runtime = self._runtime
        await runtime.query(optouts.opt_out, self.name, by.id, time.time())
        self._drafts.forget(by.id)
        for _ in range(_FLUSH_ATTEMPTS):
            if flushed := await runtime.db(runtime.store.flush):
                break
            await asyncio.sleep(0.1)
        said = "privacy.opted_out" if flushed else "privacy.opted_out_soon"
        has_model = await runtime.query(model_versions.may_hold_erased, self.name)
        return say(text, said, "privacy.model_follows") if has_model else say(text, said)

    async def check(
        self, by: Actor, channels: Collection[str], title: str | None, body: str, markup: Markup, here: str = ""
    ) -> Card:
        async def answer(_: Catalogue) -> Card:
            store, config, name = self._runtime.store, self._runtime.config, self.name
            draft = Thread(id="draft", markup=markup, title=title, question=Post("draft", body), replies=())
            readable = self._settings.channels.keys() & channels
            meant = readable & {here} or readable
            settings = [config.channel_settings(name, channel) for channel in meant] or [config.defaults]
            off = frozenset.intersection(*(its.tips_off for its in settings))
            offsets = await self._runtime.query(model_versions.request_offsets, name)
            check = await asyncio.to_thread(check_draft, draft, off, [offsets.get(kind, 0) for kind in KINDS])
            has_opted_out = await self._runtime.query(people.has_opted_out, name, by.id)
            revision = None if has_opted_out else self._drafts.compare(by.id, check, time.monotonic())
            question = await asyncio.to_thread(read_question, draft.title, body, markup, config.models.encoder)
            linked = readable & {other for channel in meant for other in config.linked_channels(name, channel)}
            solved: list[int] = []
            with suppress(PlatformError):  # The tips are worth having without links.
                solved = await self.sync.confirmed(lambda: similar.find(store, name, linked, question, asked=True), int)
            text = languages.for_tips(self._settings, here, check.language)
            return member_views.draft_check(text, check, revision, await self._runtime.query(similar.links, solved))

        return await self._answer(by, self._settings.catalogue(here), answer)

    async def search(self, by: Actor, channels: Collection[str], query: str, here: str = "") -> Card:
        async def answer(text: Catalogue) -> Card:
            if not query.strip():
                return say(text, "search.for_what")
            runtime, readable = self._runtime, self._settings.channels.keys() & channels
            question = await asyncio.to_thread(read_query, query, runtime.config.models.encoder)
            best = partial(similar.matches, runtime.store, self.name, readable, question)
            shortlist = await runtime.db(partial(best, similar.SHORTLIST, {}))
            close = await asyncio.to_thread(similar.read_closely, question, shortlist)
            found = await self.sync.confirmed(partial(best, RESULTS, close), lambda its: its.thread_id)
            return await asyncio.to_thread(results_card, found, text)

        return await self._answer(by, self._settings.catalogue(here, language_to_answer(query)), answer)

    async def command(
        self, name: Command, by: Actor, channels: Collection[str], here: str = "", thread: str = ""
    ) -> Card:
        scope = moderation.Scope(self.name, self._settings.channels.keys() & channels)
        text = await self.catalogue(ThreadRef(self.name, here, thread))
        return await self._answer(by, text, partial(self._run, name, by, scope))

    async def _run(self, name: Command, by: Actor, scope: moderation.Scope, text: Catalogue) -> Card:
        runtime, store, confirmed = self._runtime, self._runtime.store, self.sync.confirmed
        match name:
            case "help":
                return member_views.help_card(text, self._settings.platform)
            case "optout":
                return member_views.confirm_optout(text, self.name)
            case "optin":
                await runtime.query(optouts.opt_in, self.name, by.id, time.time())
                return say(text, "privacy.opted_in")
            case "retrain" if not by.admin:
                return say(text, "refusal.admins_only")
            case "retrain":
                assert store.path is not None
                outcome = await retrain_in_subprocess(runtime.config, store.path, self.name)
                return Card(tuple(Line((its,)) for its in outcome.split("\n")))
            case "queue" if not by.trusted:
                return say(text, "refusal.helpers_only")
            case "queue":
                entries = await confirmed(lambda: moderation.queue(store, scope, _QUEUED), lambda e: e.thread_id)
                skipped = await runtime.query(moderation.skipped_forms, scope)
                return moderator_views.queue(entries, skipped, time.time(), text)
            case _ if not by.moderator:
                return say(text, "refusal.moderators_only")
            case "status":
                problems = runtime.problems_of(self.name)[-3:]
                return await runtime.query(moderator_views.status, scope, runtime.config.models.ranker, problems)
            case "review":
                unscored = await score_for_review(runtime, scope, _REVIEWED_AT_ONCE)
                find = partial(moderation.to_review, store, scope, _REVIEWED_AT_ONCE)
                return moderator_views.review(await confirmed(find, lambda its: its.question.thread_id), unscored)

    async def _answer(self, by: Actor, text: Catalogue, answer: Callable[[Catalogue], Awaitable[Card]]) -> Card:
        """A member always gets an answer, and it never claims what was not stored."""
        if not self._throttle.allows(by.id):
            return say(text, "refusal.too_fast")
        try:
            return await answer(text)
        except Exception as error:
            if isinstance(error, AnswerpinError) and not isinstance(error, PlatformError):
                return say(text, "refusal.cannot", cause=str(error))
            self._runtime.report(self.name, error)
            return say(text, "refusal.failed")
        finally:
            self._runtime.wake()
