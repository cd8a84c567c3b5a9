"""Read the reactions that say "solved" on a question. The reactions plugin tells of none in any feed."""

import time
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from ...engine.events import Actor, Reacted, ThreadRef
from ...engine.feedback import BYSTANDER
from ..contract import Host, NotFound
from .client import Client, Forbidden
from .members import Members
from .settings import DiscourseSettings
from .translate import Reaction, Topic

_STRANGERS = 3  # Each member who reacted and has not posted takes a request.


class _Reactor(msgspec.Struct):
    username: str


class _Reactors(msgspec.Struct):
    users: list[_Reactor]


class _ByEmoji(msgspec.Struct):
    reaction_users: list[_Reactors]


@dataclass
class Reactions:
    settings: DiscourseSettings
    host: Host
    client: Client
    members: Members

    def saying_solved(self, topic: Topic) -> list[Reaction]:
        channel = self.settings.channels[str(topic.category_id)]
        return [its for its in topic.question.reactions or () if its.count and channel.says_solved(its.emoji)]

    async def events(self, ref: ThreadRef, topic: Topic) -> list[Reacted]:
        """Anyone's reaction counts, even if the forum does not say whose it is."""
        if not self.settings.channels[ref.channel].solved_emoji:
            return []
        times, question = await self._times(topic), str(topic.question.id)
        return [
            Reacted(ref, question, actor, reaction.emoji, times[reaction.id])
            for reaction in self.saying_solved(topic)
            for actor in (await self._reactors(topic, reaction)).values() or [Actor(BYSTANDER)]
            if actor.id != str(self.client.me.id)
        ]

    async def username_of(self, topic: Topic, member: str) -> str | None:
        for reaction in self.saying_solved(topic):
            for username, actor in (await self._reactors(topic, reaction)).items():
                if actor.id == member:
                    return username
        return None

    async def _times(self, topic: Topic) -> dict[str, float]:
        """The forum does not date a reaction, so its time is when the bot saw the count change.

        One that was there at the first look gets the time of the last post: an old topic must not seem newly solved.
        """
        key, at = f"reactions {topic.id}", time.time()
        if (stored := await self.host.get_state(key)) is None:
            at = max(post.created_at for post in topic.post_stream.posts if post.is_shown).timestamp()
        before = msgspec.json.decode(stored or "{}", type=dict[str, tuple[int, float]])
        counts = {its.id: its.count for its in topic.question.reactions or ()}
        now = {name: (count, at) for name, count in counts.items()}
        now |= {name: seen for name, seen in before.items() if seen[0] == counts.get(name)}
        if stored is None or now != before:
            await self.host.set_state(key, msgspec.json.encode(now).decode())
        return {name: since for name, (_, since) in now.items()}

    async def _reactors(self, topic: Topic, reaction: Reaction) -> dict[str, Actor]:
        names = await self._usernames(topic.question.id, reaction.id)
        posts = {post.username: post for post in topic.post_stream.posts}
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
