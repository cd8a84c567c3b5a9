"""What can happen in a thread, on any platform. Events may arrive twice and in any order.

Times are seconds since the epoch. Give the platform's own time where it has one, so that a second delivery
equals the first.
"""

from typing import Literal

import msgspec

from .threads import Markup, Post


class ThreadRef(msgspec.Struct, frozen=True):
    """Where a thread is. `thread` is unique within its community."""

    community: str
    channel: str
    thread: str


class Actor(msgspec.Struct, frozen=True):
    """A member and their rights where they acted. A `helper` may mark solutions and see the queue."""

    id: str
    moderator: bool = False
    admin: bool = False
    helper: bool = False

    @property
    def trusted(self) -> bool:
        return self.moderator or self.helper


class Event(msgspec.Struct, frozen=True):
    ref: ThreadRef


class Described(Event, frozen=True):
    """The thread's title, tags and channel as of `at`. `platform` says where an imported thread came from.

    A solved tag or "[solved]" in the title is read as a person's word, so `tags` omits the bot's own tag.
    """

    at: float
    title: str | None
    tags: tuple[str, ...] = ()
    platform: str | None = None


class Forwarded(msgspec.Struct, frozen=True):
    """`body[start:stop]` of a message repeats the message `post` by `author`, as far as the platform says."""

    start: int
    stop: int
    post: str | None = None
    author: str | None = None


class Posted(Event, frozen=True):
    """A member's message. `at` orders it in its thread; of two texts, the later `revised` wins.

    `name` is the author's display name. `comment_on` makes it a remark on that post, which is never a candidate.
    `from_form` says that a listed bot posted it for its author. `forwards` are in the order of the body.
    """

    post: Post
    markup: Markup
    at: float
    question: bool = False
    revised: float = 0.0
    name: str | None = None
    comment_on: str | None = None
    from_form: bool = False
    forwards: tuple[Forwarded, ...] = ()


class Edited(Posted, frozen=True):
    """A message's whole new text, with the time of the edit in `revised`."""


class FormBot(msgspec.Struct, frozen=True):
    """A bot that posts members' questions. `id` is what the admin lists under `form_bots`."""

    id: str
    name: str


class Skipped(Event, frozen=True):
    """A message that members can see and answerpin does not keep, such as another bot's.

    It may be the one that the asker goes on to thank. Our own notes and system notices are not reported at all.
    `form` is set if it is a bot's post that would be a member's question, were that bot listed in the config.
    """

    post: str
    at: float
    question: bool = False
    form: FormBot | None = None


class Deleted(Event, frozen=True):
    """A message is gone, or with no `post` the whole thread. Only a later snapshot can bring it back."""

    post: str | None = None


class Reopened(Event, frozen=True):
    """An archived or closed thread can be written in again. A new message says so too."""


class Reacted(Event, frozen=True):
    """`emoji` is the character or its `:shortcode:`. The bot's own reactions are not reported."""

    post: str
    by: Actor
    emoji: str
    at: float
    added: bool = True


Verb = Literal["mark", "unmark", "reject", "undo", "pin", "unpin", "dismiss", "solved", "nonquestion", "handled"]


class Feedback(Event, frozen=True):
    """What a human said about a reply, the whole thread or a note.

    `mark` and `reject` are about a reply; `unmark` takes back one's own mark, and `undo` the latest. `pin` and `unpin`
    are the platform's own pins or solved marks, where `by` is None if the platform does not say who.
    `solved` and `nonquestion` are about the thread, and name no reply. `dismiss` is for tips, and `handled` for the
    warning about a secret in the message `reply`.
    """

    verb: Verb
    reply: str | None
    by: Actor | None
    at: float


class PinsSeen(Event, frozen=True):
    """Every message that is pinned in the thread, by anyone. `at` is our own clock just before asking.

    `ours` are those that the platform says the bot pinned, which matters where the store has no record of that.
    """

    pinned: frozenset[str]
    at: float
    ours: frozenset[str] = frozenset()


class Snapshot(Event, frozen=True):
    """A whole thread, read from the platform: what it lacks has been deleted. `at` is our own clock just before asking.

    With `all_reactions`, a stored reaction that it lacks has been removed too.
    """

    at: float
    events: tuple[Event, ...]
    all_reactions: bool = False
