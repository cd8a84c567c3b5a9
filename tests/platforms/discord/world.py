"""The members of one server on a fake Discord."""

import asyncio
import re

from tests.platforms.discord import state as s
from tests.platforms.discord.api import EPHEMERAL, Api, Failure, Interaction
from tests.platforms.world import MEMBERS, Note, until

BOT_PERMISSIONS = s.VIEW | s.HISTORY | s.EMBED | s.SEND_IN_THREADS | s.PIN
ERASE = "Erase my data"
_RIGHTS = {"mod": s.MANAGE_THREADS | s.MANAGE_MESSAGES | s.PIN, "admin": s.ADMINISTRATOR}
_COMMAND, _COMPONENT, _FORM = 2, 3, 5


def note_about(thread, content):
    link = re.search(rf"/channels/\d+/{thread}/(\d+)", content)
    return link[1] if link else None


def buttons(message):
    return {button["label"]: button["custom_id"] for row in message["components"] for button in row["components"]}


class World:
    """The help channel is a forum, or of another `kind`. `beside` makes this a second server of that world's bot.

    `settings` holds further lines of the community's config. `late_acknowledgements` counts the commands and presses
    that were not acknowledged in time, and which the member therefore tried again.
    """

    def __init__(self, kind=s.FORUM, beside=None):
        self.api = beside.api if beside else Api()
        self.state, self.gateway, self.writes = self.api.state, self.api.gateway, self.api.writes
        self.environment = {"DISCORD_TOKEN": self.api.token}
        self.guild = self.state.add_guild(everyone=s.VIEW | s.SEND_IN_THREADS | s.HISTORY)
        self.bot_role = self.state.add_member(self.guild, self.state.bot, BOT_PERMISSIONS)
        self.roles = {n: self.state.add_member(self.guild, self.state.user(n), _RIGHTS.get(n, 0)) for n in MEMBERS}
        self.help = self.state.add_channel(self.guild, kind, "help", ["Solved", *"abcde"] if kind == s.FORUM else [])
        self.lobby = self.state.add_channel(self.guild, s.TEXT, "lobby")
        self.channel = self.help.id
        self.watched = [self.channel]
        self.settings = ""
        self.late_acknowledgements = 0

    async def __aenter__(self):
        await self.api.start()
        return self

    async def __aexit__(self, *_):
        await self.api.stop()

    @property
    def deliver_twice(self):
        return self.gateway.deliver_twice

    @deliver_twice.setter
    def deliver_twice(self, twice):
        self.gateway.deliver_twice = twice

    def config(self, name):
        return (
            f'[communities.{name}]\nplatform = "discord"\nguild = {self.guild.id}\nchannels = {self.watched}\n'
            f'api_url = "{self.api.url}"\n{self.settings}\n'
        )

    def thread(self, thread):
        return self.state.channels[thread]

    def find(self, thread, post):
        """A message and its channel: the question of a thread under a text channel is in that channel."""
        channel = self.thread(thread)
        channel = channel if post in channel.messages else channel.parent
        return channel, channel.messages[post]

    async def ask(self, author, title, body, *, channel=None, bot=False, **fields):
        state, user, parent = self.state, self.state.user(author, bot=bot), channel or self.help
        if parent.data["type"] == s.FORUM:
            thread = state.add_thread(parent, user, title)
            state.send(thread, user, body, id=thread.id, **fields)
        else:
            thread = state.start_thread(parent, state.send(parent, user, body, **fields), user, title)
        return await _after_a_turn(thread.id)

    async def say(self, author, body, *, channel=None, to=None, **fields):
        """Write in a text channel itself, perhaps as a reply `to` a message."""
        channel = channel or self.help
        if to:
            fields |= {"type": s.REPLY, "message_reference": {"channel_id": channel.id, "message_id": to}}
        return await _after_a_turn(self.state.send(channel, self.state.user(author), body, **fields)["id"])

    def tags(self, thread):
        names = {tag["id"]: tag["name"] for tag in self.thread(thread).parent.data["available_tags"]}
        return [names[tag] for tag in self.thread(thread).data["applied_tags"]]

    def retag(self, thread, *names, **changes):
        ids = [tag["id"] for tag in self.thread(thread).parent.data["available_tags"] if tag["name"] in names]
        self.state.update_thread(self.thread(thread), applied_tags=ids, **changes)

    async def reply(self, thread, author, body, *, bot=False, **fields):
        message = self.state.send(self.thread(thread), self.state.user(author, bot=bot), body, **fields)
        return await _after_a_turn(message["id"])

    async def edit(self, thread, post, body):
        self.state.edit(*self.find(thread, post), content=body, edited_timestamp=s.stamp(self.state.now()))

    async def delete(self, thread, post):
        self.state.delete(self.find(thread, post)[0], post)

    async def pin(self, thread, author, reply):
        self.state.set_pinned(*self.find(thread, reply), self.state.user(author), True)

    async def unpin(self, thread, author, reply):
        self.state.set_pinned(*self.find(thread, reply), self.state.user(author), False)

    async def react(self, thread, author, post, emoji, *, added=True):
        self.state.react(*self.find(thread, post), self.state.user(author), emoji, added)

    async def press(self, thread, author, label):
        [note] = (message for message in self._notes(thread) if label in buttons(message))
        return (await self.click(author, note, label))["content"]

    async def mark(self, thread, author, reply):
        channel, message = self.find(thread, reply)
        data = self._command("Mark as solution") | {"target_id": reply, "resolved": {"messages": {reply: message}}}
        return (await self.interact(author, channel, _COMMAND, data))["content"]

    async def undo(self, thread, author):
        return (await self.slash(author, "answerpin undo", self.thread(thread)))["content"]

    async def check(self, author, title, body):
        return (await self.submit(author, await self.slash(author, "check"), title=title, body=body))["content"]

    async def command(self, author, name):
        answer = await self.slash(author, f"answerpin {name}")
        if name == "optout" and ERASE in buttons(answer):
            answer = await self.click(author, answer, ERASE)
        return answer["content"]

    async def search(self, author, query):
        return (await self.slash(author, "answerpin search", query=query))["content"]

    async def slash(self, author, words, channel=None, **values):
        name, *rest = words.split()
        filled = [{"type": 3, "name": option, "value": value} for option, value in values.items()]
        options = [{"type": 1, "name": word, "options": filled} for word in rest]
        offered = {option["name"]: option for option in self.guild.commands[name].get("options", ())}
        assert all({its["name"] for its in offered[word].get("options", ())} == values.keys() for word in rest)
        return await self.interact(author, channel or self.lobby, _COMMAND, self._command(name) | {"options": options})

    async def click(self, author, message, label):
        data = {"component_type": 2, "custom_id": buttons(message)[label]}
        return await self.interact(
            author, self.state.channels[message["channel_id"]], _COMPONENT, data, message=message
        )

    async def submit(self, author, form, channel=None, **values):
        fields = [label["component"] for label in form["components"]]
        filled = [{"type": 4, "custom_id": f["custom_id"], "value": values[f["custom_id"]]} for f in fields]
        data = {"custom_id": form["custom_id"], "components": [{"type": 18, "component": each} for each in filled]}
        return await self.interact(author, channel or self.lobby, _FORM, data)

    async def interact(self, author, channel, kind, data, *, attempts=5, **more):
        """Returns the form or the private message that the bot answers with, or None if it never does in time."""
        for _ in range(attempts):
            await until(lambda: self.gateway.is_connected, "the bot to connect")
            its_id, user = self.state.snowflake(), self.state.user(author)
            self.api.interactions[token := f"token-{its_id}"] = interaction = Interaction(channel, kind)
            rights = {"permissions": str(self.state.permissions(channel, user["id"]))}
            event = {"id": its_id, "token": token, "type": kind, "data": data, "version": 1, **more}
            event |= {"application_id": self.state.bot["id"], "attachment_size_limit": 10 << 20}
            event |= {"guild_id": self.guild.id, "channel": channel.data, "channel_id": channel.id}
            self.gateway.emit("INTERACTION_CREATE", event | {"member": self.state.member(self.guild, user) | rights})
            try:
                await asyncio.wait([interaction.answer], timeout=self.api.acknowledge_within + 0.1)
                if interaction.acknowledged:
                    answer = await asyncio.wait_for(interaction.answer, 120)
                    assert "custom_id" in answer or answer["flags"] & EPHEMERAL, "everyone can see the answer"
                    return answer
            finally:
                del self.api.interactions[token]
            self.late_acknowledgements += 1
        return None

    def _command(self, name):
        return {key: self.guild.commands[name][key] for key in ("id", "name", "type", "guild_id")}

    def _notes(self, thread):
        return [m for m in self.thread(thread).messages.values() if m["author"] == self.state.bot and m["type"] == 0]

    def notes(self, thread):
        return [Note(m["id"], m["content"], note_about(thread, m["content"])) for m in self._notes(thread)]

    def pins(self, thread):
        return set(self.thread(thread).pins)

    def fail(self, kind, status, *, times=1, applied=False, code=0):
        more = {"retry_after": 0.2, "global": False} if status == 429 else {}
        self.api.faults[kind].extend((Failure(status, code, **more), applied) for _ in range(times))

    def permit(self, permissions):
        self.state.set_role(self.guild, self.bot_role, permissions)

    def forbid_pins(self):
        """What once allowed pinning no longer does."""
        self.permit(BOT_PERMISSIONS & ~s.PIN | s.MANAGE_MESSAGES)

    def revoke_credentials(self):
        self.api.token = "another.token"

    async def drop_connection(self):
        await self.gateway.cut(resumable=False)


async def _after_a_turn(value):
    """Let the event go out, so that a flood of them does not wait for the end of a test's loop."""
    await asyncio.sleep(0)
    return value
