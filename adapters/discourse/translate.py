"""Discourse's topic JSON, and the events that it stands for. The live adapter and the importer share this."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime
from html import unescape

import msgspec

from ...engine.events import Actor, Described, Event, PinsSeen, Posted, Reacted, Skipped, ThreadRef
from ...engine.feedback import BYSTANDER
from ...engine.threads import Post

_REGULAR = 1  # The other types are staff notices, small actions such as "closed", and whispers.
_LIKE = 2
_MENTION = re.compile(r'(<a class="mention"[^<>]{0,300}>@)([^<>]{1,100})(?=</a>)')


class Tally(msgspec.Struct, frozen=True):
    id: int
    count: int = 0


class Reaction(msgspec.Struct, frozen=True):
    """The reactions plugin's tally of one emoji. `id` is its name."""

    id: str
    count: int = 0

    @property
    def emoji(self) -> str:
        return f":{self.id}:"


class ForumPost(msgspec.Struct, frozen=True, kw_only=True):
    """`user_id` is None once the account is deleted. Only lists of posts give `category_id` and the title."""

    id: int
    post_number: int
    created_at: datetime
    topic_id: int = 0
    post_type: int = _REGULAR
    user_id: int | None = None
    username: str | None = None
    name: str | None = None
    cooked: str = ""
    raw: str | None = None
    updated_at: datetime | None = None
    reply_to_post_number: int | None = None
    hidden: bool = False
    user_deleted: bool = False
    deleted_at: datetime | None = None
    accepted_answer: bool | None = None
    actions_summary: tuple[Tally, ...] = ()
    reactions: tuple[Reaction, ...] | None = None
    action_code: str | None = None
    admin: bool = False
    moderator: bool = False
    group_moderator: bool = False
    can_accept_answer: bool = False
    category_id: int | None = None
    topic_title: str | None = None

    @property
    def is_shown(self) -> bool:
        """Whether it is a message that every reader of its topic sees. A staff key is given the others too."""
        return self.post_type == _REGULAR and not (self.hidden or self.user_deleted or self.deleted_at)

    @property
    def was_shown(self) -> bool:
        """Whether it is a message that flags have hidden, or that has been deleted."""
        return self.post_type == _REGULAR and not self.is_shown

    @property
    def markdown(self) -> str:
        return self.raw or ""

    def is_by_a_bot(self, bots: Collection[str] = ()) -> bool:
        """Discourse's own bots have negative ids. `bots` names the others, in lower case."""
        return (self.user_id or 0) < 0 or (self.username or "").lower() in bots

    @property
    def revised(self) -> float:
        """`version` would miss the edits of the first five minutes, and staff can reset it."""
        changed = self.updated_at is not None and (self.updated_at - self.created_at).total_seconds() >= 1
        return self.updated_at.timestamp() if self.updated_at and changed else 0.0


class PostStream(msgspec.Struct, frozen=True):
    """`stream` lists the id of every post; `posts` may hold only some of them."""

    posts: list[ForumPost]
    stream: list[int] | None = None


class Tag(msgspec.Struct, frozen=True):
    name: str
    id: int | None = None


class Accept(msgspec.Struct, frozen=True):
    post_number: int | None = None
    accepter_username: str | None = None  # Most forums hide it.


class Member(msgspec.Struct, frozen=True):
    id: int
    username: str


class Details(msgspec.Struct, frozen=True):
    """What the bot may do, and who can read a private message."""

    can_create_post: bool = False
    can_edit: bool = False
    can_edit_tags: bool = False  # Given only to those who may edit nothing else.
    can_close_topic: bool = False
    allowed_users: tuple[Member, ...] = ()
    allowed_groups: tuple[dict[str, object], ...] = ()


class Topic(msgspec.Struct, frozen=True, kw_only=True):
    """What `/t/ID.json` returns. The solved plugin gave `accepted_answer` until 2025, and `accepted_answers` since."""

    id: int
    post_stream: PostStream
    title: str | None = None
    archetype: str = "regular"
    category_id: int | None = None
    tags: tuple[str | Tag, ...] | None = None
    highest_post_number: int = 0
    visible: bool = True
    closed: bool = False
    archived: bool = False
    deleted_at: datetime | None = None
    details: Details = Details()
    accepted_answer: Accept | bool | None = None
    accepted_answers: tuple[Accept, ...] | None = None

    @property
    def is_public(self) -> bool:
        """Whether it is a topic in a category, and not a private message or deleted."""
        return self.archetype != "private_message" and self.category_id is not None and self.deleted_at is None

    @property
    def is_open(self) -> bool:
        return not (self.closed or self.archived)

    @property
    def tag_names(self) -> tuple[str, ...]:
        return tuple(tag if isinstance(tag, str) else tag.name for tag in self.tags or ())

    @property
    def question(self) -> ForumPost:
        return min(self.post_stream.posts, key=lambda post: post.post_number)

    def post_by(self, member: str | None) -> ForumPost | None:
        """A member's first post. Only a topic's own copy of a post says whether its author moderates the category."""
        return next((post for post in self.post_stream.posts if str(post.user_id) == member), None)

    @property
    def missing(self) -> list[int]:
        """The ids of the posts that the topic has and this copy lacks."""
        held = {post.id for post in self.post_stream.posts}
        return [post for post in self.post_stream.stream or () if post not in held]

    @property
    def shown(self) -> set[str]:
        return {str(post.id) for post in self.post_stream.posts if post.is_shown}

    @property
    def accepts(self) -> dict[str, str | None]:
        """The ids of the accepted posts, each with the username of whoever accepted it, where the forum shows that."""
        listed = (self.accepted_answer, *(self.accepted_answers or ()))
        by = {accept.post_number: accept.accepter_username for accept in listed if isinstance(accept, Accept)}
        posts = self.post_stream.posts
        return {
            str(post.id): by.get(post.post_number) for post in posts if post.accepted_answer or post.post_number in by
        }

    def ref(self, community: str) -> ThreadRef:
        return ThreadRef(community, str(self.category_id), str(self.id))


def topic_events(
    topic: Topic,
    community: str,
    at: float,
    *,
    site: str | None = None,
    bots: Collection[str] = (),
    leave_out: Callable[[ForumPost], bool] = lambda _: False,
) -> Iterator[Event]:
    """A public topic as it stood at `at`: its title, its conversation and its accepted answers.

    `site` is the forum's address, for links. A hidden post gives no event at all, because it may come back.
    """
    ref, posts = topic.ref(community), sorted(topic.post_stream.posts, key=lambda post: post.post_number)
    said = [post for post in posts if post.is_shown and not leave_out(post)]
    ids = {post.post_number: str(post.id) for post in said}
    members = {post.username.lower(): str(post.user_id) for post in said if post.username and post.user_id}
    if 1 in ids:
        yield Described(ref, at, topic.title, topic.tag_names, "discourse")
    for post in said:
        created, question = post.created_at.timestamp(), post.post_number == 1
        if post.is_by_a_bot(bots):
            yield Skipped(ref, str(post.id), created, question)
            continue
        message = Post(
            id=str(post.id),
            body=_with_ids(post.cooked, members),
            author=str(post.user_id) if post.user_id else None,
            created=post.created_at,
            reply_to=ids.get(post.reply_to_post_number or 0),
            score=sum(tally.count for tally in post.actions_summary if tally.id == _LIKE),
            url=site and post_url(site, topic.id, post.post_number),
        )
        yield Posted(ref, message, "html", created, question, post.revised, post.username)
    yield PinsSeen(ref, frozenset(topic.accepts), at)


def anonymous_reactions(ref: ThreadRef, question: ForumPost) -> Iterator[Reacted]:
    """The reactions on a question as a topic gives them: without who reacted, or when."""
    for reaction in question.reactions or ():
        if reaction.count:
            yield Reacted(ref, str(question.id), Actor(BYSTANDER), reaction.emoji, question.created_at.timestamp())


def post_url(site: str, topic: int, number: int) -> str:
    """Discourse puts the right slug in place of the dash, so the link outlives a new title and gives none away."""
    return f"{site}/t/-/{topic}/{number}"


def _with_ids(cooked: str, members: Mapping[str, str]) -> str:
    """Authors are ids, so a mention of someone in the topic must be one too."""
    return _MENTION.sub(lambda found: found[1] + members.get(unescape(found[2]).lower(), found[2]), cooked)
