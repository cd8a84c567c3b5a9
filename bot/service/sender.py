"""Carry one community's outbox to its platform."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ...adapters.cards import Card
from ...adapters.contract import Adapter, FatalError, NeedsAdmin, NotFound, NotPossible, PinsFull
from ...engine.events import Deleted
from ...engine.policy.shown import AnswerNote, Offer, Reminder, SecretWarning, TipsNote
from ...engine.text import Catalogue
from ..chat import languages, member_views
from ..chat.feedback import choices
from ..store import outbox, signals, similar, threads
from ..store.outbox import Step
from .runtime import Runtime, log
from .sync import ThreadSync


class _Stale(Exception):
    """The thread changed after the step was decided on."""


class OutboxSender:
    def __init__(
        self, runtime: Runtime, community: str, adapter: Adapter, sync: ThreadSync, is_current: Callable[[], bool]
    ) -> None:
        self._runtime = runtime
        self._community = community
        self._adapter = adapter
        self._sync = sync
        self._is_current = is_current

    async def send_next(self) -> bool:
        runtime, now = self._runtime, time.time()
        if not self._is_current():
            return False
        step = await runtime.query(outbox.begin_next, self._community, now)
        if step is None:
            runtime.wake_at(await runtime.query(outbox.next_attempt, now))
            return False
        await self._attempt(step)
        return True

    async def _attempt(self, step: Step) -> None:
        runtime = self._runtime
        try:
            note = await self._call(step)
        except FatalError:
            raise
        except NotFound as error:
            if step.operation == "edit":
                await runtime.db(runtime.dispatcher.receive, [Deleted(step.ref, step.note)], time.time())
                runtime.wake()
            elif step.operation in ("pin", "post", "set"):
                await runtime.query(outbox.skip, step, str(error))
            else:
                await runtime.query(outbox.succeed, step, None, time.time())
        except (NotPossible, NeedsAdmin) as error:
            if isinstance(error, NeedsAdmin):
                runtime.report(self._community, error)
            # Outdated tips may quote an erased question, and an archived thread still allows a deletion.
            if (step.slot, step.operation) == ("tips", "edit"):
                await runtime.query(outbox.delete_instead, step)
            else:
                await runtime.query(outbox.skip, step, str(error), blocked=type(error) is NotPossible)
        except Exception as error:
            if not isinstance(error, _Stale):
                runtime.report(self._community, error)
            await runtime.query(outbox.postpone, step, time.time(), getattr(error, "after", 0))
            runtime.wake()
        else:
            if action := await runtime.query(outbox.succeed, step, note, time.time()):
                log.info("%s: thread %s: %s %s", self._community, step.ref.thread, action.action, action.reply or "")

    async def _call(self, step: Step) -> str | None:
        adapter, ref = self._adapter, step.ref
        if step.slot == "pin":
            await (self._pin(step) if step.operation == "pin" else adapter.unpin(ref, str(step.before)))
        elif step.slot == "badge":
            await (adapter.show_solved if step.after else adapter.hide_solved)(ref)
        elif step.slot == "closed":
            await (adapter.close_thread if step.after else adapter.reopen_thread)(ref)
        elif step.slot == "offer":
            await self._offer(step)
        elif step.operation == "find":
            return await adapter.find_note(ref, step.slot)
        elif step.operation == "delete":
            await adapter.delete_note(ref, str(step.note))
        elif step.operation == "edit":
            await adapter.edit_note(ref, step.slot, str(step.note), await self._card(step))
        elif note := await adapter.find_note(ref, step.slot):  # One that a restored database does not know of.
            await adapter.edit_note(ref, step.slot, note, await self._card(step))
            return note
        else:
            return await adapter.post_note(ref, step.slot, step.key, await self._card(step))
        return None

    async def _offer(self, step: Step) -> None:
        """What was told in private cannot be taken back."""
        runtime, ref = self._runtime, step.ref
        settings = runtime.dispatcher.settings_of(ref.community, ref.channel)
        if isinstance(step.after, Offer) and (member := await runtime.query(signals.reactor, step.thread_id, settings)):
            await self._confirm(step)
            if offered := await runtime.query(choices, step.thread_id, step.after.replies):
                await self._adapter.tell(ref, member, member_views.which_reply(await self._text(step), offered, ref))

    async def _confirm(self, step: Step) -> None:
        """Read a thread before a message links to its replies: one may have been deleted with no word of it."""
        if not self._adapter.capabilities.reads_before_writing:
            await self._sync.confirmed(lambda: [step.thread_id], int)

    async def _pin(self, step: Step) -> None:
        capabilities, pin = self._adapter.capabilities, partial(self._adapter.pin, step.ref, str(step.after))
        if not capabilities.pins:
            raise NotPossible("pins are turned off for this community")
        if capabilities.pins_per_channel is None:
            return await pin()
        if await self._runtime.query(outbox.is_sweeps_pin, step):  # An old answer displaces no other.
            if await self._runtime.query(outbox.count_pins, step.ref) >= capabilities.pins_per_channel:
                raise PinsFull(f"channel {step.ref.channel} holds as many of the bot's pins as pins_per_channel allows")
            return await pin()
        await self._retire_oldest(step, keep=capabilities.pins_per_channel - 1)
        try:
            await pin()
        except PinsFull:
            if not await self._retire_oldest(step, keep=0):
                raise
            await pin()
        return None

    async def _retire_oldest(self, step: Step, keep: int) -> bool:
        retirement = await self._runtime.query(outbox.begin_retirement, step.ref, keep)
        if retirement is not None:
            await self._attempt(retirement)
        return retirement is not None

    async def _text(self, step: Step) -> Catalogue:
        """An edit keeps the note's language, unless it gives tips: those are always in the question's."""
        runtime, has_tips = self._runtime, isinstance(step.after, TipsNote) and bool(step.after.tips)
        settings = runtime.config.communities[self._community]
        if step.operation == "edit" and not has_tips:
            return settings.catalogue_in(step.language)
        text = await languages.for_thread(runtime, settings, step.ref, tips=has_tips)
        if text.language != step.language:
            await runtime.query(outbox.set_language, step, text.language)
        return text

    async def _card(self, step: Step) -> Card:
        """Read what the note links to first: it may have been deleted with no word of it."""
        runtime, note, linked = self._runtime, step.after, list[int]()
        if isinstance(note, TipsNote):
            with suppress(NeedsAdmin):
                linked = await self._sync.confirmed(lambda: [cited.number for cited in note.similar], int)
        else:
            await self._confirm(step)
        text = await self._text(step)
        if await runtime.query(outbox.is_stale, step):
            raise _Stale
        if isinstance(note, AnswerNote):
            url = await runtime.query(threads.post_url, step.thread_id, note.reply)
            return member_views.answer_note(text, note, step.ref, url)
        if isinstance(note, SecretWarning | Reminder):
            post = note.reply if isinstance(note, SecretWarning) else None
            if (message := await runtime.query(threads.message, step.thread_id, post)) is None:
                raise _Stale
            if post:
                return member_views.secret_warning(text, step.ref, post, message["url"], message["author"])
            return member_views.reminder(text, step.ref, message["author"])
        assert isinstance(note, TipsNote)
        links = await runtime.query(similar.links, linked)
        if not (note.tips or links):
            raise NotPossible("the note would be empty")
        return member_views.tips_note(text, note.tips, links, step.ref)
