"""A fake Discourse on loopback, and the members who use it."""

import asyncio
import hashlib
import hmac
import json
import re
import socket
import time
from collections import defaultdict
from contextlib import suppress

import aiohttp
from aiohttp import web
from selectolax.lexbor import LexborHTMLParser
from yarl import URL

from tests.platforms.discourse.api import KEY, Api
from tests.platforms.discourse.forum import HELP, Forum
from tests.platforms.world import Note, until

SECRET = "a-secret-for-the-hooks"
_COMMANDS = {"That's it": "this is the solution", "Not it": "not the solution", "Dismiss": "dismiss the tips"}


def sign(body, secret=SECRET):
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


def text_of(post):
    return LexborHTMLParser(post.cooked).text()


def _holds_tips(post):
    return not post.deleted and "<!-- answerpin tips " in post.raw


class World:
    """`settings` and `channels` are what `config` writes. Without a `webhook_port` there, no hook is sent."""

    def __init__(self):
        self.environment = {"DISCOURSE_API_KEY": KEY, "DISCOURSE_WEBHOOK_SECRET": SECRET}
        self.channel = str(HELP)
        self.channels = [HELP]
        self.forum = Forum()
        self.api = Api(self.forum, self.announce)
        self.writes = self.api.writes
        self._hooks = asyncio.Queue()
        self._answers = {}
        self._tips = defaultdict(list)

    async def __aenter__(self):
        self._runner = web.AppRunner(self.api.app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        # Bound and not listening, it keeps the port for the bot, also while the bot is away.
        self.reserved = socket.socket()
        self.reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reserved.bind(("127.0.0.1", 0))
        port = self.reserved.getsockname()[1]
        self.hook_url = f"http://127.0.0.1:{port}/discourse"
        self.settings = {
            "accept_answers": True,
            "poll_seconds": 0.15,
            "requests_per_minute": 600_000,
            "webhook_port": port,
        }
        self.http = aiohttp.ClientSession()
        self._sender = asyncio.create_task(self._send_hooks())
        return self

    async def __aexit__(self, *_):
        self._sender.cancel()
        await asyncio.gather(self._sender, return_exceptions=True)
        await self.http.close()
        await self._runner.cleanup()
        self.reserved.close()

    @property
    def deliver_twice(self):
        return self.api.repeats

    @deliver_twice.setter
    def deliver_twice(self, twice):
        self.api.repeats = twice

    def config(self, name):
        keys = {"platform": "discourse", "url": self.url, "channels": self.channels} | self.settings
        return "\n".join(
            [f"[communities.{name}]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items()), ""]
        )

    def announce(self, event, post):
        if post.user is self.forum.bot and (asked := re.search(r"<!-- answerpin reply (\d+) -->", post.raw)):
            self._answers[int(asked[1])] = post
        if (
            event == "post_created"
            and not post.topic.category
            and (tipped := re.search(r"answerpin tips (\d+) ", post.raw))
        ):
            assert post.topic.members == [self.forum.bot, self.forum.topics[int(tipped[1])].posts[0].user]
            self._tips[int(tipped[1])].append(post)
        if "webhook_port" in self.settings and time.monotonic() >= self.api.down_until:
            data = self.forum.post_json(post, listed=True)
            data["topic_archetype"] = "regular" if post.topic.category else "private_message"
            hook = {"solved" if event.endswith("solution") else "post": data}
            body = json.dumps({"like": hook} if event == "post_liked" else hook).encode()
            for _ in range(2 if self.deliver_twice else 1):
                self._hooks.put_nowait((event, body))

    async def _send_hooks(self):
        while True:
            event, body = await self._hooks.get()
            headers = {"X-Discourse-Event": event, "X-Discourse-Event-Signature": sign(body)}
            with suppress(aiohttp.ClientError):  # Discourse does not retry by default.
                async with self.http.post(self.hook_url, data=body, headers=headers) as response:
                    await response.read()

    def post(self, post):
        return self.forum.posts[int(post)]

    def topic(self, thread):
        return self.post(thread).topic

    def write(self, topic, author, body, **more):
        self.announce("post_created", post := self.forum.write(topic, self.forum.user(author), body, **more))
        return str(post.id)

    async def ask(self, author, title, body, category=HELP):
        return self.write(self.forum.open(title, self.forum.categories[category]), author, body)

    async def reply(self, thread, author, body, *, bot=False, to=None, kind=1):
        reply_to = to and self.post(to).number
        return self.write(self.topic(thread), "discobot" if bot else author, body, reply_to=reply_to, kind=kind)

    async def edit(self, thread, post, body):
        self.forum.revise(self.post(post), body)
        self.announce("post_edited", self.post(post))

    async def delete(self, thread, post, by=None):
        by = self.forum.user(by) if by else self.post(post).user
        assert self.post(post).number > 1 or self.topic(post).may_delete(by), "the forum would refuse that"
        self.forum.remove(self.post(post), by)
        self.announce("post_destroyed", self.post(post))

    async def recover(self, post):
        self.post(post).deleted = self.topic(post).deleted = None
        self.announce("post_recovered", self.post(post))

    async def move(self, thread, category):
        topic = self.topic(thread)
        del topic.category.active[topic.id]
        topic.category = self.forum.categories[category]
        topic.category.active[topic.id] = topic
        self.announce("post_edited", self.post(thread))

    async def pin(self, thread, author, reply):
        self.forum.accept(self.post(reply), self.forum.user(author))
        self.announce("accepted_solution", self.post(reply))

    async def unpin(self, thread, author, reply):
        self.topic(thread).accepted.pop(self.post(reply))
        self.announce("unaccepted_solution", self.post(reply))

    async def tag(self, thread, *tags):
        self.forum.retag(self.topic(thread), tags)
        self.announce("post_edited", self.post(thread))

    async def retitle(self, thread, title):
        self.topic(thread).title = title
        self.announce("post_edited", self.post(thread))

    async def react(self, post, author, name):
        """With no name, the reaction is taken back, and no hook tells of that."""
        reactions, user = self.post(post).reactions, self.forum.user(author)
        if name is None:
            del reactions[user]
        else:
            reactions[user] = name
            self.announce("post_liked", self.post(post))

    def backdate(self, thread, days):
        for post in self.topic(thread).posts:
            post.created = post.updated = post.created - days * 86_400
        self.topic(thread).bumped -= days * 86_400

    def messages_to(self, member):
        """The private conversations that the bot has begun with a member."""
        user, bot = self.forum.user(member), self.forum.bot
        return [
            it
            for it in self.forum.topics.values()
            if it.members == [bot, user] and it.posts[0].user is bot and not it.deleted
        ]

    async def click(self, author, message, label):
        """Follow a link in one of the bot's messages, and send the message that it opens."""
        [link] = [node for node in LexborHTMLParser(message.cooked).css("a") if node.text() == label]
        url = URL(link.attributes["href"])
        assert (str(url.with_query(None)), url.query["username"]) == (
            f"{self.url}/new-message",
            self.forum.bot.username,
        )
        return await self.answer_to(self.message(author, url.query["title"], url.query["body"]))

    async def answer_in(self, conversation, author, body):
        assert len(body) >= 10, "the forum would refuse so short a message"
        return await self.answer_to(self.write(conversation, author, body))

    async def answer_to(self, post):
        """The bot's answer to a post, which must be for its author's eyes."""
        answer = await until(lambda: self._answers.get(int(post)), f"an answer to {self.post(post).raw!r}")
        assert self.post(post).user in answer.topic.members
        return text_of(answer)

    async def type_command(self, thread, author, words, to=None):
        raw = f"@{self.forum.bot.username} {words}"
        assert len(raw) >= self.api.shortest_post, "the forum would refuse so short a post"
        return await self.answer_to(await self.reply(thread, author, raw, to=to))

    async def press(self, thread, author, label):
        [note] = [note for note in self.notes(thread) if _COMMANDS[label] in note.text]
        if (conversation := self.post(note.id).topic).category:
            return await self.type_command(thread, author, _COMMANDS[label], to=note.id)
        if self.forum.user(author) in conversation.members:
            return await self.answer_to(self.write(conversation, author, _COMMANDS[label]))
        return await self.type_command(thread, author, _COMMANDS[label])

    async def mark(self, thread, author, reply):
        return await self.type_command(thread, author, _COMMANDS["That's it"], to=reply)

    async def undo(self, thread, author):
        return await self.type_command(thread, author, "undo my feedback")

    def message(self, author, title, body, also=()):
        members = [self.forum.bot, *map(self.forum.user, (author, *also))]
        return self.write(self.forum.open(title, members=members), author, body)

    async def check(self, author, title, body):
        return await self.answer_to(self.message(author, title, body))

    async def command(self, author, name):
        """An opt-out is confirmed as the bot's answer says."""
        answer = await self.answer_to(asked := self.message(author, "A command", f"@{self.forum.bot.username} {name}"))
        if confirmation := re.search(r"@\S+ yes, erase my data", answer):
            return await self.answer_to(self.write(self.topic(asked), author, confirmation[0]))
        return answer

    def notes(self, thread):
        """The tips that the asker has in private, and then the bot's replies. A deleted note's stub counts."""
        topic = self.topic(thread)
        notes = [Note(str(post.id), text_of(post), None) for post in self._tips[topic.id] if _holds_tips(post)]
        for post in topic.posts:
            if post.user is self.forum.bot and post.kind == 1 and not post.deleted:
                link = re.search(rf'href="{self.url}/t/[^/]+/{topic.id}/(\d+)"', post.cooked)
                about = link and next((str(p.id) for p in topic.posts if p.number == int(link[1])), "a moved post")
                notes.append(Note(str(post.id), text_of(post), about))
        return notes

    def pins(self, thread):
        return {str(post.id) for post in self.topic(thread).accepted}

    def fail(self, kind, status, *, times=1, applied=False):
        self.api.faults[kind].extend([(status, applied)] * times)

    def forbid_pins(self):
        self.forum.may_accept = False

    def revoke_credentials(self):
        self.api.key = None

    async def drop_connection(self):
        self.api.down_until = time.monotonic() + 0.4
