"""A fake forum's state, and the JSON that Discourse gives for it."""

import itertools
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime

from markdown_it import MarkdownIt

WHISPER, SMALL_ACTION = 4, 3
HELP, OTHER, PRIVATE, STAFF = 5, 6, 7, 3
_MARKDOWN = MarkdownIt("commonmark", {"breaks": True})
_MENTION = re.compile(r"<code.*?</code>|<a .*?</a>|(?<!\w)@(\w[\w.-]*\w|\w)", re.S)
_LONE_LINK = re.compile(r"^https?://[^/\s]+/t/[^/\s]+/(\d+)(?:/(\d+))?\S*$", re.M)
_COMMENT = re.compile(r"<!--.*?-->", re.S)


def without_comments(text):
    return _COMMENT.sub("", text).strip()


def cook(raw):
    def link(found):
        return f'<a class="mention" href="/u/{found[1].lower()}">@{found[1]}</a>' if found[1] else found[0]

    def onebox(found):
        title = f'<div class="title"><a href="{found[0]}">A topic</a></div>'
        aside = f'<aside class="quote" data-post="{found[2] or 1}" data-topic="{found[1]}">'
        return f"\n{aside}{title}<blockquote>An excerpt</blockquote></aside>\n"

    return _MENTION.sub(link, without_comments(_MARKDOWN.render(_LONE_LINK.sub(onebox, raw))))


def stamp(at):
    return at and datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(eq=False)
class User:
    id: int
    username: str
    moderator: bool = False
    admin: bool = False
    trust_level: int = 1
    takes_messages: bool = True
    groups: set = field(default_factory=set)

    @property
    def staff(self):
        return self.moderator or self.admin

    @property
    def trusted(self):
        return self.staff or self.trust_level == 4

    def json(self):
        return {"id": self.id, "username": self.username, "name": self.username.title()}


@dataclass(eq=False)
class Category:
    """`readers` is None where everyone can read. `active` holds its topics, the latest active last."""

    id: int
    slug: str
    readers: set | None = None
    parent: "Category | None" = None
    moderators: set = field(default_factory=set)
    about: "Topic | None" = None
    active: dict = field(default_factory=dict)
    default_view: str = "latest"
    read_only: bool = False
    allowed_tags: set | None = None

    @property
    def path(self):
        return f"{self.parent.slug}/{self.slug}" if self.parent else self.slug

    def shows(self, user):
        return self.readers is None or user in self.readers or user.admin


@dataclass(eq=False)
class Topic:
    """A private message has `members` in place of a category."""

    id: int
    title: str
    category: Category | None
    members: list = field(default_factory=list)
    groups: list = field(default_factory=list)
    posts: list = field(default_factory=list)
    accepted: dict = field(default_factory=dict)
    tags: list = field(default_factory=lambda: ["python"])
    highest: int = 0
    bumped: float = 0.0
    deleted: float | None = None
    visible: bool = True
    closed: bool = False
    archived: bool = False
    pinned: bool = False

    @property
    def posts_count(self):
        return sum(post.kind == 1 and not post.deleted for post in self.posts)

    @property
    def in_progress(self):
        """As the Support dashboard has it: bots count too."""
        return any(post.kind == 1 and not post.deleted and post.user is not self.posts[0].user for post in self.posts)

    def may_delete(self, user):
        is_fresh = self.posts_count == 1 and time.time() - self.posts[0].created < 86_400
        return user.staff or (user is self.posts[0].user and is_fresh)


@dataclass(eq=False)
class Post:
    id: int
    topic: Topic
    number: int
    user: User
    raw: str
    cooked: str
    created: float
    updated: float
    reply_to: int | None = None
    kind: int = 1
    hidden: bool = False
    withdrawn: bool = False
    deleted: float | None = None
    action_code: str | None = None
    reactions: dict = field(default_factory=dict)  # A member has one reaction on a post.

    @property
    def shown(self):
        return not (self.deleted or self.withdrawn or self.hidden) and self.kind == 1


class Forum:
    """`solved_year` is the forum's version. `groups` says of each whether the bot may see its members."""

    def __init__(self):
        self.users, self.topics, self.posts, self.inbox = {}, {}, {}, {}
        self._user_ids, self._topic_ids = itertools.count(11), itertools.count(101)
        self.last_post = 1000
        self.solved_year = 2026
        self.shows_accepter = False
        self.may_accept = self.may_tag = self.has_tags = self.has_reactions = True
        self.most_tags = 5
        self.tags = ["python", "solved", "unsolved"]
        self.groups = {}
        self.bot = self.user("answerpin")
        self.bot.moderator = self.user("mod").moderator = self.user("admin").admin = True
        self.users["discobot"] = User(-2, "discobot")
        self.categories = {
            HELP: Category(HELP, "help"),
            OTHER: Category(OTHER, "chat"),
            PRIVATE: Category(PRIVATE, "customers", readers={self.bot, self.user("cy")}),
            STAFF: Category(STAFF, "staff", readers={self.bot, self.user("mod")}),
        }
        for category in self.categories.values():
            about = category.about = self.open(f"About the {category.slug} category", category)
            about.pinned = True
            self.write(about, self.user("admin"), "it doesn't work\nfor x in y:\n    print(x)\nprint(y)\nany ideas?")

    def user(self, name):
        if name not in self.users:
            self.users[name] = User(next(self._user_ids), name)
        return self.users[name]

    def open(self, title, category=None, members=()):
        topic = Topic(next(self._topic_ids), title, category, list(members))
        self.topics[topic.id] = topic
        return topic

    def write(self, topic, user, raw, *, reply_to=None, kind=1, bump=True):
        self.last_post, topic.highest, now = self.last_post + 1, topic.highest + 1, time.time()
        now = max(now, topic.posts[-1].created + 0.002) if topic.posts else now  # Posts are created under a lock.
        post = Post(self.last_post, topic, topic.highest, user, raw, cook(raw), now, now, reply_to, kind)
        self.posts[post.id] = post
        topic.posts.append(post)
        if kind == 1 and bump:
            self.bump(topic, now)
        return post

    def bump(self, topic, at):
        topic.bumped = at
        if topic.category or (self.bot in topic.members and any(post.user is not self.bot for post in topic.posts)):
            listing = topic.category.active if topic.category else self.inbox
            listing.pop(topic.id, None)
            listing[topic.id] = topic

    def revise(self, post, raw):
        post.raw, post.cooked, post.updated = raw, cook(raw), time.time()

    def remove(self, post, by):
        """A member's own delete leaves a stub for a day."""
        post.topic.accepted.pop(post, None)
        if by.trusted:
            post.deleted = time.time()
            post.topic.deleted = post.deleted if post.number == 1 else post.topic.deleted
        else:
            post.withdrawn = True
            self.revise(post, "(post deleted by author)")

    def accept(self, post, by):
        post.topic.accepted = {post: by}

    def retag(self, topic, tags):
        """It is an edit of the first post, so it bumps a topic that has no other."""
        topic.tags, topic.posts[0].updated = list(tags), time.time()
        if all(post.deleted for post in topic.posts[1:]):
            self.bump(topic, time.time())

    def set_closed(self, topic, by, closed):
        """Each change leaves a notice, and reopening bumps."""
        if topic.closed != closed:
            topic.closed = closed
            self.write(topic, by, "", kind=SMALL_ACTION).action_code = f"closed.{'enabled' if closed else 'disabled'}"
            if not closed:
                self.bump(topic, time.time())

    def may_edit(self, topic, user):
        return user.staff or (user.trusted and not topic.archived)

    def tag_json(self, name):
        return {"id": self.tags.index(name) + 1, "name": name, "slug": name} if self.solved_year > 2025 else name

    def shows(self, topic, user):
        allowed = topic.category.shows(user) if topic.category else user in topic.members
        return allowed and (user.staff or not topic.deleted)

    def may_reply(self, topic, user):
        is_read_only = (topic.category and topic.category.read_only) or (topic.archived and not user.staff)
        return self.shows(topic, user) and not (topic.deleted or is_read_only) and (user.trusted or not topic.closed)

    def stream(self, topic):
        return [post for post in topic.posts if not post.deleted and (post.kind != WHISPER or self.bot.staff)]

    def post_json(self, post, *, raw=False, listed=False):
        topic, user = post.topic, post.user
        data = {
            "id": post.id,
            "topic_id": topic.id,
            "post_number": post.number,
            "post_type": post.kind,
            "user_id": user.id,
            "username": user.username,
            "name": user.username.title(),
            "cooked": post.cooked,
            "created_at": stamp(post.created),
            "updated_at": stamp(post.updated),
            "reply_to_post_number": post.reply_to,
            "hidden": post.hidden,
            "user_deleted": post.withdrawn,
            "deleted_at": stamp(post.deleted),
            "admin": user.admin,
            "moderator": user.moderator,
            "staff": user.staff,
            "accepted_answer": post in topic.accepted,
            "can_accept_answer": self.may_accept and post.number > 1 and post not in topic.accepted,
        }
        if post.action_code:
            data["action_code"] = post.action_code
        if self.has_reactions:
            counts = Counter(post.reactions.values())
            data["reactions"] = [{"id": name, "type": "emoji", "count": count} for name, count in counts.items()]
        if raw or listed:
            data["raw"] = post.raw
        if listed:
            data |= {"category_id": topic.category and topic.category.id, "topic_title": topic.title}
        elif topic.category and user in topic.category.moderators:
            data["group_moderator"] = True
        return data

    def listed_json(self, topic):
        return {
            "id": topic.id,
            "title": topic.title,
            "archetype": "regular" if topic.category else "private_message",
            "category_id": topic.category and topic.category.id,
            "created_at": stamp(topic.posts[0].created),
            "last_posted_at": stamp(topic.posts[-1].created),
            "posts_count": topic.posts_count,
            "bumped_at": stamp(topic.bumped),
            "highest_post_number": topic.highest,
            "pinned": topic.pinned,
            "visible": topic.visible,
            "closed": topic.closed,
            "archived": topic.archived,
        }

    def topic_json(self, topic, *, raw=False):
        stream = self.stream(topic)
        accepts = [
            {"post_number": post.number} | ({"accepter_username": by.username} if self.shows_accepter else {})
            for post, by in topic.accepted.items()
        ]
        rights = {
            "can_create_post": self.may_reply(topic, self.bot),
            "can_edit": self.may_edit(topic, self.bot),
            "can_close_topic": self.bot.trusted,
        }
        data = self.listed_json(topic) | {
            "post_stream": {
                "posts": [self.post_json(p, raw=raw) for p in stream[:20]],
                "stream": [p.id for p in stream],
            },
            "deleted_at": stamp(topic.deleted),
            "tags": list(map(self.tag_json, topic.tags)),
            "details": {right: True for right, has in rights.items() if has},
        }
        if topic.category is None:
            data["details"] |= {"allowed_users": [u.json() for u in topic.members], "allowed_groups": topic.groups}
        if self.solved_year > 2025:
            return data | {"accepted_answers": accepts}
        return data | ({"accepted_answer": accepts[0]} if accepts else {})
