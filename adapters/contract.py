"""What an adapter offers the bot, and what the bot offers an adapter. Adapters hold no policy."""

from collections.abc import Awaitable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from ..engine.events import Actor, Event, Posted, Snapshot, ThreadRef
from ..engine.text import Catalogue
from ..engine.threads import Markup
from ..models.errors import AnswerpinError
from .cards import Card, Press

if TYPE_CHECKING:
    from ..engine.policy.open_threads import Nearby

NoteKind = Literal["answer", "tips", "warning", "reminder"]
Command = Literal["help", "status", "queue", "review", "retrain", "optout", "optin"]
Closure = Literal["archived", "closed"]  # Any new message reopens an archived thread; a closed one takes a moderator.


class PlatformError(AnswerpinError):
    """A call to the platform failed. The message never holds a token."""


class TransientError(PlatformError):
    """A rate limit, an outage or a lost connection. A write may have happened all the same."""

    def __init__(self, message: str, after: float = 0.0) -> None:
        super().__init__(message)
        self.after = after


class NotFound(PlatformError):
    """The message or thread no longer exists, so the bot erases its copy. Lost access to a channel is `NeedsAdmin`."""


class NotPossible(PlatformError):
    """This one step cannot be done and nobody need fix anything, as in an archived thread."""


class PinsFull(NotPossible):
    """The channel has no room for another pin."""


class NeedsAdmin(PlatformError):
    """The admin must change something. The message says what, and is the same each time, so it is reported once."""


class FatalError(NeedsAdmin):
    """Nothing can work until the admin acts, as with a revoked token. The adapter stops."""


class Page(NamedTuple):
    """`cursor` fetches the next page, also after a restart; None ends the listing."""

    refs: Sequence[ThreadRef]
    cursor: str | None


class Finding(NamedTuple):
    """One of `doctor`'s checks. A failed one says what to change."""

    ok: bool
    text: str

    @classmethod
    async def of(cls, check: Awaitable[str]) -> "Finding":
        """A check returns what it found to be right, or raises what to change."""
        try:
            return cls(True, await check)
        except FatalError:
            raise
        except NeedsAdmin as error:
            return cls(False, str(error))


@dataclass(frozen=True)
class Capabilities:
    """`pins_per_channel` is set where a channel's threads share its pins: past it, the bot retires its own oldest.

    To learn of deletions, the bot reads its stored threads again in turn, one every `recheck_seconds`. It also reads a
    thread before it posts a link to one of its replies, unless the adapter `reads_before_writing` by itself.
    """

    pins: bool = True
    pins_per_channel: int | None = None
    recheck_seconds: float = 10.0
    reads_before_writing: bool = False


class Host(Protocol):
    """One community's way into the bot. No call blocks the event loop."""

    async def submit(self, *events: Event) -> None:
        """Store events, durably. Where a thread's question is unknown, the bot reads the thread by itself."""

    async def refresh(self, ref: ThreadRef) -> None:
        """Have the bot read a thread again soon, even after a restart. It does not act there until it has."""

    async def connected(self) -> None:
        """Events flow, and earlier ones may have been missed: call at the start of each session that is not resumed."""

    def disconnected(self) -> None:
        """Events have stopped flowing, until `connected` or `resumed`."""

    def resumed(self) -> None:
        """Events flow again, and none was missed."""

    async def locate(self, channel: str, post: str) -> ThreadRef | None:
        """The thread that holds a stored message or one of the bot's notes."""

    async def catalogue(self, ref: ThreadRef) -> Catalogue:
        """The lines for what the adapter itself says about a thread, in the thread's language."""

    async def press(self, press: Press, ref: ThreadRef, reply: str | None, by: Actor, at: float) -> Card:
        """Check rights, store feedback and answer in private. With no `reply`, it is about the one that the note names.

        This may read the thread first, so acknowledge before calling. `erase` confirms an opt-out, and is about no
        thread: its `ref` has an empty channel and thread, and its `reply` is the language to answer in. The answer to
        `solved` may offer replies, as `mark` buttons.
        """

    async def check(
        self, by: Actor, channels: Collection[str], title: str | None, body: str, markup: Markup, here: str = ""
    ) -> Card:
        """Check a draft. Solved threads are linked only from `channels`, those that the member can read.

        If the member asked in a help channel, `here`, its settings apply, and links come from it or its group.
        """

    async def search(self, by: Actor, channels: Collection[str], query: str, here: str = "") -> Card:
        """Find solved threads, only in `channels`: those that the member can read."""

    async def command(
        self, name: Command, by: Actor, channels: Collection[str], here: str = "", thread: str = ""
    ) -> Card:
        """Check rights and run a command over the `channels` that the member can read. `retrain` can take minutes.

        `optout` only asks, with an `erase` button. Here and in `check`, the bot reads each thread that it links to.
        The answer is in the language of the `thread` in which the member asked, if any.
        """

    async def title_for_thread(self, message: Posted, nearby: Sequence["Nearby"]) -> str | None:
        """The title of a thread to open on a message that has none, or None to leave it alone. Nothing is stored."""

    async def get_state(self, key: str) -> str | None:
        """A value that the adapter stored, such as a polling cursor.

        A key about one thread ends with a space and the thread's id. Restoring a backup keeps those up to date.
        """

    async def set_state(self, key: str, value: str) -> None: ...

    def problem(self, text: str) -> None:
        """Tell the admin, once, what is wrong and how to fix it."""


class Adapter(Protocol):
    """Built as `Adapter(settings, host)`, which contacts nothing. Calls raise only `PlatformError`s.

    The bot retries, so an adapter neither repeats a write that may have happened nor sleeps through an outage.
    """

    @property
    def capabilities(self) -> Capabilities: ...

    @property
    def site(self) -> str:
        """The address of the server, workspace or forum, once open: the start of the link to each of its posts.

        Opt-outs belong to it, and a renamed community is recognised by it. Examples: `https://acme.slack.com`,
        `https://discord.com/channels/123`, `https://forum.example.org`.
        """

    async def open(self) -> None:
        """Sign in, so that every call below works. Posts nothing. May be called again after a `TransientError`."""

    async def listen(self) -> None:
        """Hand events and commands to the host until cancelled. After a `TransientError` it is called again."""

    async def close(self) -> None: ...

    async def diagnose(self) -> list[Finding]:
        """Check the channels, permissions and scopes, without writing anything."""

    async def threads(self, channel: str, since: float | None, cursor: str | None) -> Page:
        """List the threads that had a new message after `since`, or all of them. Listing too many is harmless."""

    async def read(self, ref: ThreadRef) -> Snapshot:
        """The whole thread and its pins. Raises rather than return part of it, and `NotFound` only if the thread is."""

    async def closure(self, ref: ThreadRef) -> Closure | None:
        """Why the bot cannot show a mark in the thread now, if it cannot. It tells the member who made the mark."""

    async def pin(self, ref: ThreadRef, reply: str) -> None:
        """Succeeds if it is pinned already. Like `show_solved`, it neither bumps the thread nor leaves it reopened."""

    async def unpin(self, ref: ThreadRef, reply: str) -> None:
        """Succeeds if it is not pinned."""

    async def show_solved(self, ref: ThreadRef) -> None:
        """Put the settings' `badge` on the thread. If a person has done so already, it succeeds and stays theirs."""

    async def hide_solved(self, ref: ThreadRef) -> None:
        """Take the bot's own badge off. Succeeds if there is none."""

    async def close_thread(self, ref: ThreadRef) -> None:
        """Archive or close a solved thread. Succeeds if it is closed already."""

    async def reopen_thread(self, ref: ThreadRef) -> None:
        """Undo `close_thread`. Succeeds if the thread is open."""

    async def tell(self, ref: ThreadRef, member: str, card: Card) -> None:
        """Show a card to one member alone, or raise `NotPossible`."""

    async def post_digest(self, channel: str, key: str, card: Card) -> None:
        """Post in a staff channel, pinging nobody. `key` is as for `post_note`."""

    async def post_note(self, ref: ThreadRef, kind: NoteKind, key: str, card: Card) -> str:
        """Post a note and return its id. `key` has 20 characters and is the same on each attempt.

        A reminder notifies `card.to`, and no other note pings anybody.
        """

    async def find_note(self, ref: ThreadRef, kind: NoteKind) -> str | None:
        """The id of the bot's note of this kind. Asked before posting, and after a post with an unknown outcome."""

    async def edit_note(self, ref: ThreadRef, kind: NoteKind, note: str, card: Card) -> None: ...

    async def delete_note(self, ref: ThreadRef, note: str) -> None: ...
