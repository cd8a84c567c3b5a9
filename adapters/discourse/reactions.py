"""Read the reactions that say "solved" on a question or mark a reply. The plugin tells of none in any feed."""

import time
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from ...engine.events import Actor, Reacted, ThreadRef
from ...engine.feedback import BYSTANDER, has_authority
from ...engine.policy.settings import ChannelSettings
from ..contract import Host, NotFound
from .client import Client, Forbidden
from .members import Members
from .settings import DiscourseSettings
from .translate import ForumPost, Reaction, Topic

_STRANGERS = 3  # Each member who reacted and has not posted takes a request.


class _Reactor(msgspec.Struct):
    username: str


class _Reactors(msgspec.Struct):
    users: list[_Reactor]


class _ByEmoji(msgspec.Struct):
    reaction_users: list[_Reactors]


def meaningful(post: ForumPost, channel: ChannelSettings) -> list[Reaction]:
    means = channel.says_solved if post.post_number == 1 else channel.is_mark
    return [its for its in post.reactions or () if post.is_shown and its.count and means(its.emoji)]


@dataclass
class Reactions:
    settings: DiscourseSettings
    host: Host
    client: Client
    members: Members

    def in_topic(self, topic: Topic) -> list[tuple[int, Reaction]]:
        """The reactions that mean something, each with its post's id."""
        channel = self.settings.channels[str(topic.category_id)]
        return [(post.id, its) for post in topic.post_stream.posts for its in meaningful(post, channel)]

    async def events(self, ref: ThreadRef, topic: Topic) -> list[Reacted]:
        channel = self.settings.channels[ref.channel]
        solved = await self._solved(ref, topic) if channel.solved_emoji else []
        return solved + (await self._marks(ref, topic, channel) if channel.mark_emoji else [])

    async def username_of(self, topic: Topic, member: str) -> str | None:
        """Of a member who has reacted to the question."""
        for reaction in meaningful(topic.question, self.settings.channels[str(topic.category_id)]):
            for username, actor in (await self._reactors(topic, topic.question.id, reaction)).items():
                if actor.id == member:
                    return username
        return None

    async def _solved(self, ref: ThreadRef, topic: Topic) -> list[Reacted]:
        """Anyone's reaction counts, even if the forum does not say whose it is."""
        question = topic.question
        counts = {its.id: its.count for its in question.reactions or ()}
        times = await self._times(f"reactions {topic.id}", topic, counts)
        return [
            Reacted(ref, str(question.id), actor, reaction.emoji, times[reaction.id])
            for reaction in meaningful(question, self.settings.channels[ref.channel])
            for actor in (await self._reactors(topic, question.id, reaction)).values() or [Actor(BYSTANDER)]
            if actor.id != str(self.client.me.id)
        ]

    async def _marks(self, ref: ThreadRef, topic: Topic, channel: ChannelSettings) -> list[Reacted]:
        """Only those who decide give a mark a new time: a vote must not revive a mark that was since overruled."""
        found = {
            f"{post} {its.id}": (str(post), its.emoji, (await self._reactors(topic, post, its)).values())
            for post, its in self.in_topic(topic)
            if post != topic.question.id
        }
        asker = str(topic.question.user_id)
        counts = {
            name: sum(has_authority(actor.id, actor.trusted, asker) for actor in actors)
            for name, (_, _, actors) in found.items()
        }
        # With other emoji in the config, it is a first look again.
        times = await self._times(f"marks {' '.join(sorted(channel.mark_emoji))} {topic.id}", topic, counts)
        return [
            Reacted(ref, post, actor, emoji, times[name])
            for name, (post, emoji, actors) in found.items()
            for actor in actors
        ]

    async def _times(self, key: str, topic: Topic, counts: dict[str, int]) -> dict[str, float]:
        """The forum does not date a reaction, so its time is when the bot saw the count rise.

        One that was there at the first look gets the time of the last post: an old topic must not seem newly solved.
        """
        at = time.time()
        if (stored := await self.host.get_state(key)) is None:
            at = max(post.created_at for post in topic.post_stream.posts if post.is_shown).timestamp()
        before = msgspec.json.decode(stored or "{}", type=dict[str, tuple[int, float]])
        now = {
            name: (count, before[name][1] if name in before and count <= before[name][0] else at)
            for name, count in counts.items()
        }
        if stored is None or now != before:
            await self.host.set_state(key, msgspec.json.encode(now).decode())
        return {name: since for name, (_, since) in now.items()}

    async def _reactors(self, topic: Topic, post: int, reaction: Reaction) -> dict[str, Actor]:
        names = await self._usernames(post, reaction.id)
        posts = {its.username: its for its in topic.post_stream.posts}
        reactors = {name: await self.members.author(posts[name]) for name in names if name in posts}
        for name in [name for name in names if name not in posts][:_STRANGERS]:
            if actor := await self.members.named(name):
                reactors[name] = actor
        return reactors

    async def _usernames(self, post: int, name: str) -> list[str]:
        """In 2026 the first address replaced the second."""
        path, query = f"/discourse-reactions/posts/{post}/reactions-users", {"reaction_value": name}
        with suppress(NotFound, Forbidden):
            return [user.username for user in (await self.client.get(f"{path}-list.json", _Reactors, query)).users]
        with suppress(NotFound, Forbidden):
            found = await self.client.get(f"{path}.json", _ByEmoji, query)
            return [user.username for emoji in found.reaction_users for user in emoji.users]
        return []
