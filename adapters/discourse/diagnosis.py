"""`answerpin doctor`'s checks of a forum. They only read, and ask for a right only where its feature is on."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote

from yarl import URL

from ...engine.policy.settings import ChannelSettings
from ..contract import FatalError, Finding, NeedsAdmin, NotFound
from ..settings import secret
from .categories import Listing
from .client import Account, Client, Forbidden
from .closing import Closing
from .digest import Digest
from .history import Fetcher
from .messages import lift_cap, no_messages
from .settings import DiscourseSettings
from .solved_tag import SolvedTag
from .translate import Topic

_SHORTEST_SECRET = 12
_TOPICS_TRIED = 5


@dataclass
class Diagnosis:
    settings: DiscourseSettings
    client: Client
    fetcher: Fetcher
    tag: SolvedTag
    closing: Closing
    digest: Digest

    async def run(self) -> list[Finding]:
        settings, client = self.settings, self.client
        findings = [_account(client.me)] if any(its.mode != "observe" for its in settings.channels.values()) else []
        findings += [await _inbox(client), *_config(settings), *[await _group(client, its) for its in settings.groups]]
        if any(its.solved_emoji or its.mark_emoji for its in settings.channels.values()):
            findings.append(await _reactions(settings, client))
        if any(its.open_threads for its in settings.channels.values()):
            findings.append(Finding(True, "`open_threads` does nothing on Discourse"))
        if settings.digest_channel:
            findings.append(await Finding.of(self._digest(str(settings.digest_channel))))
        for channel, its in settings.channels.items():
            try:
                findings += [finding async for finding in self._category(channel, its)]
            except FatalError:
                raise
            except (NeedsAdmin, NotFound) as error:
                findings.append(Finding(False, str(error)))
        return findings

    async def _category(self, channel: str, settings: ChannelSettings) -> AsyncIterator[Finding]:
        category = await self.fetcher.categories.get(channel)
        refs = (await self.fetcher.categories.page(channel, 0, None)).refs
        name = f"category {channel} ({category.name})"
        if settings.mode == "observe":
            yield Finding(True, f"the bot can read {name}, which it only observes")
            return
        topics = []
        for key in filter(None, [*(ref.thread for ref in refs[:_TOPICS_TRIED]), category.about]):
            with suppress(NotFound):
                topics.append(await self.fetcher.head(key))
        topics = [topic for topic in topics if topic.is_open]
        yield _may_reply(name, topics)
        if self.settings.accept_answers:
            yield _may_accept(name, topics)
        if self.settings.solved_tag:
            yield await Finding.of(self._tag(channel, name, topics))
        if settings.close_solved and topics:
            may_close = any(topic.details.can_close_topic for topic in topics)
            yield Finding(
                may_close, f"the bot can close topics in {name}" if may_close else str(self.closing.refusal(channel))
            )

    async def _tag(self, channel: str, name: str, topics: list[Topic]) -> str:
        rules = await self.tag.rules(channel)
        if topics and not any(topic.details.can_edit or topic.details.can_edit_tags for topic in topics):
            raise self.tag.refusal(channel)
        return f"the bot can put the tag {rules.name!r} on topics in {name}"

    async def _digest(self, key: str) -> str:
        topic, me = await self.digest.topic(key), self.client.me
        if topic.is_public and not (me.is_staff or topic.question.user_id == me.id):
            raise NeedsAdmin(
                f"the forum would refuse a fourth digest in a row: make {me.username} a moderator, "
                f"or the owner of the first post in topic {key}"
            )
        return f"the bot can post the digest in topic {key} ({topic.title})"


async def _group(client: Client, name: str) -> Finding:
    try:
        await client.call("GET", f"/groups/{quote(name, safe='')}/members.json", query={"limit": 1})
    except (Forbidden, NotFound):
        return Finding(
            False,
            f"the bot cannot see who is in a group named {name!r}: check the name and who may see its members. "
            "Single members are listed by their user ids",
        )
    return Finding(True, f"the bot can see who is in the group {name}")


async def _reactions(settings: DiscourseSettings, client: Client) -> Finding:
    """`mark_emoji` is no failure: a forum has other ways to mark, and `[defaults]` may set it for another platform."""
    if (await client.site_settings()).discourse_reactions_enabled:
        return Finding(True, "the bot can read reactions")
    if any(its.solved_emoji for its in settings.channels.values()):
        return Finding(False, "`solved_emoji` needs the site setting `discourse reactions enabled`")
    return Finding(True, "`mark_emoji` does nothing here without the site setting `discourse reactions enabled`")


def _account(me: Account) -> Finding:
    if me.is_staff:
        return Finding(True, f"{me.username} is on the staff, so no posting limit applies")
    if me.may_skip_bump:
        return Finding(
            True,
            f"{me.username} has trust level 4, so by default it can begin only 20 private messages a day, for tips, "
            f"warnings and answers. If it needs more, {lift_cap(me.username)}",
        )
    return Finding(
        False,
        f"make {me.username} a moderator, or give it trust level 4: its notes would bump topics, so it posts none",
    )


async def _inbox(client: Client) -> Finding:
    try:
        await client.get(f"/topics/private-messages/{client.me.username}.json", Listing)
    except (Forbidden, NotFound):
        return Finding(False, no_messages(client.me.username))
    return Finding(True, "the bot can read its private messages")


def _config(settings: DiscourseSettings) -> list[Finding]:
    advice = []
    url = URL(settings.site)
    if url.scheme == "http" and url.host not in ("localhost", "127.0.0.1", "::1"):
        advice.append("`url` starts with http://, so the key would travel in the clear: use https://")
    if settings.webhook_port and len(secret(settings.webhook_secret_env)) < _SHORTEST_SECRET:
        advice.append(f"the forum needs {_SHORTEST_SECRET} or more characters in {settings.webhook_secret_env}")
    return [Finding(False, text) for text in advice]


def _may_reply(name: str, topics: list[Topic]) -> Finding:
    """A category says only whether the bot may start topics."""
    if not topics:
        return Finding(True, f"the bot can read {name}, which has no open topic to check replying on")
    if any(topic.details.can_create_post for topic in topics):
        return Finding(True, f"the bot can read and reply in {name}")
    return Finding(
        False, f"the bot may not reply in {name}: in its security settings, let one of the bot's groups reply"
    )


def _may_accept(name: str, topics: list[Topic]) -> Finding:
    """Only a reply says whether the bot could accept it."""
    for topic in topics:
        replies = [post for post in topic.post_stream.posts if post.is_shown and post.post_number > 1]
        if any(post.can_accept_answer for post in replies):
            return Finding(True, f"the bot can accept answers in {name}")
        if replies and not topic.accepts:
            advice = "turn the solved plugin on there and make the bot a moderator, or set accept_answers = false"
            return Finding(False, f"the bot cannot accept answers in {name}: {advice}")
    return Finding(True, f"accepting answers is not checked in {name}: its latest topics have no reply to try it on")
