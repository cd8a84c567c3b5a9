"""What a member's button press means, given who they are."""

import dataclasses
from collections.abc import Iterable

from ...adapters.cards import Card, Press, say
from ...engine.events import Actor, Feedback, ThreadRef
from ...engine.feedback import has_authority
from ...engine.text import ENGLISH, Catalogue
from ..dispatcher import Dispatcher
from ..store import outbox, people, threads
from ..store.database import Store
from ..store.ingest import Source
from .member_views import Choice, receipt


def handle_feedback(
    dispatcher: Dispatcher,
    press: Press,
    ref: ThreadRef,
    reply: str | None,
    by: Actor,
    at: float,
    now: float,
    text: Catalogue = ENGLISH,
) -> Card:
    """Store the press if it is allowed, and return the private answer."""
    assert press != "erase"
    store = dispatcher.store
    if not (found := threads.open_question(store, ref)):
        return say(text, "refusal.unknown_thread")
    thread_id, asker = found
    if people.has_opted_out(store, ref.community, by.id):
        return say(text, "refusal.opted_out")
    authority = has_authority(by.id, by.trusted, asker)
    if press in ("mark", "reject"):
        note = outbox.shown(store, thread_id).answer
        reply = reply or (note.reply if note else None)
        if reply is None:
            return say(text, "refusal.no_note")
        if not threads.takes_feedback(store, thread_id, reply, or_withheld=press == "reject"):
            return say(text, "refusal.not_a_reply")
    elif press == "dismiss" and not authority:
        return say(text, "refusal.only_asker_dismisses")
    elif press in ("solved", "nonquestion"):
        reply = None
        if not authority:
            return say(text, "refusal.only_asker_declares")
    elif press == "handled":
        warning = outbox.shown(store, thread_id).warning
        reply = reply or (warning.reply if warning else "")
        message = threads.message(store, thread_id, reply)
        if not (authority or (message and message["author"] == by.id)):
            return say(text, "refusal.only_author_handles")
    before = threads.load_feedback(store, thread_id, asker)
    with store.transaction():  # On the disk before we say so: the platform keeps no record of a press.
        source: Source = "live" if dispatcher.config.watches(ref) else "history"
        dispatcher.receive([Feedback(ref, press, reply, by, at)], now, source)
    if press in ("dismiss", "handled"):
        return say(text, "receipt.dismissed" if press == "dismiss" else "receipt.handled")
    if press in ("solved", "nonquestion"):
        return receipt(text, press, ref)
    if press == "undo":
        after = threads.load_feedback(store, thread_id, asker)
        changed = before != dataclasses.replace(after, last_request=before.last_request)
        said = "receipt.undone" if changed else "receipt.nothing_to_undo"
        return say(text, said, f"receipt.still_solved_{after.signal}") if after.signal else say(text, said)
    if not authority:
        return receipt(text, "voted", ref)
    if press == "mark":
        observes = dispatcher.settings_of(ref.community, ref.channel).mode == "observe"
        return receipt(text, "marked_observe" if observes else "marked", ref)
    return receipt(text, "pinned_by_a_person" if reply in before.pinned else "rejected", ref)


def choices(store: Store, thread_id: int, replies: Iterable[str]) -> list[Choice]:
    """Those of the replies that are still kept, as a member is to see them."""
    messages = ((reply, threads.message(store, thread_id, reply)) for reply in replies)
    return [
        Choice(reply, its["name"], threads.label(None, its["body"], its["markup"]), its["url"])
        for reply, its in messages
        if its
    ]
