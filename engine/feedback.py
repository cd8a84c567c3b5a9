"""Fold everything that humans said about a thread into where it stands."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .events import Verb

UNKNOWN = ""  # The person behind a pin, where the platform does not say. Pinning takes a right, so it has authority.
BYSTANDER = "(opted out)"  # Stands for any ordinary member whose id may not be kept. It has no say.

Declaration = Literal["solved", "nonquestion"]
Signal = Literal["tag", "title", "reaction"]  # The community's own ways of saying "solved".

_ABOUT_THE_THREAD = ("solved", "nonquestion")


class FeedbackEntry(NamedTuple):
    """One stored piece of feedback. Entries sort by time, whatever order they arrived in."""

    at: float
    verb: Verb
    person: str
    reply: str
    moderator: bool
    helper: bool = False


@dataclass(frozen=True)
class FeedbackState:
    """`accepted` and `rejected` are strong labels, each with the entry that gave it; `votes` are weak ones, by person.

    `pinned` holds every human's pin. `blocked` replies are closed to the model. `last_request` is when
    someone last asked the bot to act, by a mark, "solved" or an undo. A thread is `settled` if a reply is
    accepted, even one that we do not keep; `accepted_withheld` is such a reply by a member who opted out.
    `declaration` is the word about the whole thread that stands: a command, or with no person the `signal`.
    `handled` are messages whose secret has been dealt with.
    """

    accepted: Mapping[str, FeedbackEntry] = field(default_factory=dict)
    rejected: Mapping[str, FeedbackEntry] = field(default_factory=dict)
    votes: Mapping[str, FeedbackEntry] = field(default_factory=dict)
    pinned: frozenset[str] = frozenset()
    blocked: frozenset[str] = frozenset()
    settled: bool = False
    tips_dismissed: bool = False
    last_request: float = -math.inf
    accepted_withheld: str | None = None
    declaration: FeedbackEntry | None = None
    signal: Signal | None = None
    handled: frozenset[str] = frozenset()

    @property
    def declared(self) -> Declaration | None:
        """What people have said of the thread, with or without naming a reply."""
        if self.declaration and self.declaration.verb == "nonquestion":
            return "nonquestion"
        return "solved" if self.settled or self.declaration else None

    @property
    def solution(self) -> FeedbackEntry | None:
        """The latest entry that accepts a reply."""
        return max(self.accepted.values(), default=None)


def has_authority(person: str, trusted: bool, asker: str | None) -> bool:
    """Moderators and helpers are `trusted`."""
    return trusted or person in (UNKNOWN, asker)


def fold_feedback(
    entries: Iterable[FeedbackEntry],
    asker: str | None,
    replies: Mapping[str, bool],
    hidden: Collection[str] = (),
    withheld: Collection[str] = (),
    signal: Signal | None = None,
    signalled: float = -math.inf,
) -> FeedbackState:
    """Where a thread stands.

    `replies` says of each reply that an entry names whether we have it; `hidden` ones exist, but are not kept.
    """
    decisions: list[FeedbackEntry] = []
    votes: dict[str, FeedbackEntry] = {}
    entries, pinned = _follow_pins(sorted(entries))
    dismissed, last_request = False, signalled
    for entry in entries:
        if entry.verb == "handled":
            continue
        if entry.verb not in ("undo", "dismiss", *_ABOUT_THE_THREAD) and entry.reply not in replies:
            continue  # A tick on the question, or a pin on a note, says nothing of any reply.
        if entry.verb == "unmark":  # Anyone may take back their own mark, whatever their rights are by now.
            _vote(votes, entry)
            _decide(decisions, entry)
        elif not has_authority(entry.person, entry.moderator or entry.helper, asker):
            _vote(votes, entry)
        elif entry.verb == "dismiss":
            dismissed = True
        else:
            votes.pop(entry.person, None)
            before = len(decisions)
            _decide(decisions, entry)
            if entry.verb in ("mark", "solved") or (entry.verb == "undo" and len(decisions) < before):
                last_request = entry.at
    votes.pop(BYSTANDER, None)
    accepted, rejected, blocked = _outcome(decisions)
    declaration = _declaration(decisions) or (signal and FeedbackEntry(signalled, "solved", UNKNOWN, "", False))
    return FeedbackState(
        accepted={reply: entry for reply, entry in accepted.items() if replies[reply]},
        rejected={reply: entry for reply, entry in rejected.items() if replies[reply]},
        votes={person: entry for person, entry in votes.items() if replies[entry.reply]},
        pinned=frozenset(pinned),
        blocked=frozenset(blocked),
        settled=any(replies[reply] or reply in hidden for reply in accepted),
        tips_dismissed=dismissed,
        last_request=last_request,
        accepted_withheld=next((reply for reply in accepted if reply in withheld), None),
        declaration=declaration,
        signal=signal,
        handled=frozenset(entry.reply for entry in entries if entry.verb == "handled"),
    )


def _follow_pins(entries: list[FeedbackEntry]) -> tuple[list[FeedbackEntry], set[str]]:
    """The entries, with each removal of the bot's pin as a rejection; and the humans' pins that remain."""
    followed: list[FeedbackEntry] = []
    pinned: set[str] = set()
    released: set[str] = set()  # A read and an event can both report that one human's pin has gone.
    for entry in entries:
        if entry.verb == "pin":
            pinned.add(entry.reply)
        elif entry.verb == "mark":
            released.discard(entry.reply)
        elif entry.verb == "unpin" and entry.reply in pinned:
            pinned.remove(entry.reply)
            released.add(entry.reply)
        elif entry.verb == "unpin" and entry.reply not in released:
            entry = entry._replace(verb="reject")
        followed.append(entry)
    return followed, pinned


def _vote(votes: dict[str, FeedbackEntry], entry: FeedbackEntry) -> None:
    """A person has one vote in a thread, `mark` or `reject`: their latest."""
    earlier = votes.get(entry.person)
    if entry.verb in ("mark", "pin", "reject"):
        votes[entry.person] = entry._replace(verb="reject" if entry.verb == "reject" else "mark")
    elif earlier and (entry.verb == "undo" or (entry.verb in ("unmark", "unpin") and earlier.reply == entry.reply)):
        del votes[entry.person]


def _decide(decisions: list[FeedbackEntry], entry: FeedbackEntry) -> None:
    if entry.verb == "undo":
        mine = [r for r in decisions if "pin" not in r.verb and (entry.moderator or r.person == entry.person)]
        if mine:
            decisions.remove(mine[-1])
        return
    # Saying a thing twice must not take two undos.
    verb = "mark" if entry.verb == "unmark" else entry.verb
    decisions[:] = [r for r in decisions if (r.verb, r.person, r.reply) != (verb, entry.person, entry.reply)]
    if entry.verb != "unmark":
        decisions.append(entry)


def _declaration(decisions: list[FeedbackEntry]) -> FeedbackEntry | None:
    """The latest word about the whole thread. Choosing a reply takes back "not a question"."""
    declaration = None
    for entry in decisions:
        if entry.verb in _ABOUT_THE_THREAD:
            declaration = entry
        elif entry.verb in ("mark", "pin") and declaration and declaration.verb == "nonquestion":
            declaration = None
    return declaration


def _outcome(decisions: list[FeedbackEntry]) -> tuple[dict[str, FeedbackEntry], dict[str, FeedbackEntry], set[str]]:
    accepted: dict[str, FeedbackEntry] = {}
    rejected: dict[str, FeedbackEntry] = {}
    blocked: set[str] = set()
    for entry in decisions:
        if entry.verb in ("mark", "pin"):
            # A new choice replaces an earlier mark. Several pins can stand together.
            accepted = {reply: earlier for reply, earlier in accepted.items() if earlier.verb == "pin"}
            accepted[entry.reply] = entry._replace(verb="pin") if entry.reply in accepted else entry
            rejected.pop(entry.reply, None)
            blocked.discard(entry.reply)
        elif entry.verb == "nonquestion":
            accepted = {}
        elif entry.verb != "solved":
            accepted.pop(entry.reply, None)
            blocked.add(entry.reply)
            if entry.verb == "reject":
                rejected[entry.reply] = entry
    return accepted, rejected, blocked
