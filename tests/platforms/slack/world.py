"""What members do in the fake workspace, and what they see."""

import asyncio
import html
import re

from tests.platforms.slack.block_kit import check_view, of_type, visible_text
from tests.platforms.slack.server import APP_TOKEN, BOT_TOKEN, PATIENCE, SIGNING_SECRET, Server
from tests.platforms.slack.workspace import BOT, BOT_USER, HELP, MANIFEST, SITE, TEAM, user_id
from tests.platforms.world import Note

COMMAND = MANIFEST["features"]["slash_commands"][0]["command"]
WORKFLOW = "B0WORKFLOW"
ERASE = "Erase my data"
SHORTCUTS = {shortcut["name"]: shortcut["callback_id"] for shortcut in MANIFEST["features"]["shortcuts"]}


def encoded(text):
    return html.escape(text, quote=False)


class World(Server):
    """Slack has no titles, so a question's title is its first line. `settings` is more TOML for the community."""

    channel = HELP

    def __init__(self):
        super().__init__()
        self.environment = {
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_APP_TOKEN": APP_TOKEN,
            "SLACK_SIGNING_SECRET": SIGNING_SECRET,
        }
        self.watched = [HELP]
        self.settings = ""
        self.last_answer = None
        self.help = self.channels[HELP]

    def config(self, name):
        return (
            f'[communities.{name}]\nplatform = "slack"\nchannels = {self.watched}\napi_url = "{self.api_url}"\n'
            f'moderators = ["{user_id("mod")}"]\n{self.settings}\n'
        )

    async def ask(self, author, title, body):
        return self.say(HELP, user_id(author), encoded(f"{title}\n{body}"))

    async def submit_form(self, author, summary, details):
        """A Workflow Builder form posts as a bot without a user, and names whoever filled it in."""
        text = f"*Help desk* submission from <@{user_id(author)}>\n\n*What do you need help with?*\n{encoded(summary)}"
        text += f"\n\n*Details*\n{encoded(details)}\n\n*Anything else?*\n_left blank_"
        return self.say(HELP, None, text, subtype="bot_message", bot_id=WORKFLOW, app_id="A0FLOW", username="Help desk")

    def tick(self, post, author, *, added=True):
        self.react(HELP, user_id(author), post, "white_check_mark", added=added)

    def ticks(self, post):
        """Who has put a check mark on a message."""
        reactions = self.help.messages[post].get("reactions", ())
        return [user for reaction in reactions if reaction["name"] == "white_check_mark" for user in reaction["users"]]

    async def reply(self, thread, author, body, *, bot=False):
        if not bot:
            return self.say(HELP, user_id(author), encoded(body), thread)
        self.users[user := user_id(f"{author}bot")] = {"is_bot": True}
        return self.say(HELP, user, encoded(body), thread, bot_id="B0OTHER", app_id="A0OTHER")

    async def edit(self, thread, post, body):
        title = self.help.messages[post]["text"].partition("\n")[0] + "\n" if post == thread else ""
        self.rewrite(HELP, post, text=title + encoded(body))

    async def delete(self, thread, post):
        self.remove(HELP, post)

    async def pin(self, thread, author, reply):
        self.set_pin(HELP, user_id(author), reply, True)

    async def unpin(self, thread, author, reply):
        self.set_pin(HELP, user_id(author), reply, False)

    async def press(self, thread, author, label):
        [note] = [note for note in self._notes(thread) if _button(note, label)]
        return await self.click(note, author, label)

    async def click(self, message, author, label):
        """Press a button on a note, or on a private answer."""
        button, stored = _button(message, label), "ts" in message
        container = {"type": "message", "channel_id": HELP, "is_ephemeral": not stored}
        container |= {"thread_ts": message["thread_ts"]} if message.get("thread_ts") else {}
        action = {key: button[key] for key in ("type", "action_id", "text", "value")} | {"action_ts": self.stamp()}
        payload = {"type": "block_actions", "container": container, "actions": [action]}
        return await self._use(author, HELP, payload | ({"message": message} if stored else {}))

    async def mark(self, thread, author, reply):
        return await self.shortcut(author, "Mark as solution", reply)

    async def undo(self, thread, author):
        return await self.shortcut(author, "Undo my last mark", thread)

    async def shortcut(self, author, name, post, channel=HELP):
        assert not self.is_guest(author), "another workspace's members have no shortcuts"
        message = self.channels[channel].messages[post]
        payload = {"type": "message_action", "callback_id": SHORTCUTS[name], "message": message, "message_ts": post}
        return await self._use(author, channel, payload | {"action_ts": self.stamp()})

    async def check(self, author, title, body):
        view = await self.open_check(author)
        return visible_text((await self.submit(author, view, f"{title}\n{body}"))["blocks"])

    async def open_check(self, author, text="check", channel=HELP):
        await self.slash(author, text, channel)
        return await asyncio.wait_for(self.views[user_id(author)].get(), PATIENCE)

    async def submit(self, author, view, draft):
        """Type a draft into the modal, submit it, and return the modal as the bot then updates it."""
        [box] = of_type(view["blocks"], "input")
        values = {box["block_id"]: {box["element"]["action_id"]: {"type": "plain_text_input", "value": draft}}}
        payload = {"type": "view_submission", "view": view | {"state": {"values": values}}}
        acknowledgement = await self.interact("interactive", user_id(author), payload | _sender(author))
        assert acknowledgement["response_action"] == "update", "the modal would close"
        check_view(acknowledgement["view"])
        if "Checking…" not in visible_text(acknowledgement["view"]["blocks"]):
            return view | acknowledgement["view"]
        return await asyncio.wait_for(self.views[user_id(author)].get(), PATIENCE)

    async def command(self, author, name, channel=HELP):
        await self.slash(author, name, channel)
        answer = await self.private_answer(author)
        if name == "optout" and _button(self.last_answer, ERASE):
            return await self.click(self.last_answer, author, ERASE)
        return answer

    async def slash(self, author, text, channel=HELP, command=COMMAND):
        assert not self.is_guest(author), "another workspace's members have no slash commands"
        payload = {"command": command, "text": encoded(text), "user_id": user_id(author), "channel_id": channel}
        return await self.interact("slash_commands", user_id(author), payload | {"team_id": TEAM})

    def is_guest(self, author):
        return self.users.get(user_id(author), {}).get("team_id", TEAM) != TEAM

    async def mention(self, author, words, thread=None):
        self.say(HELP, user_id(author), f"<@{BOT_USER}> {words}", thread)
        return await self.private_answer(author)

    async def _use(self, author, channel, payload):
        await self.interact("interactive", user_id(author), payload | _sender(author) | {"channel": {"id": channel}})
        return await self.private_answer(author)

    async def private_answer(self, author):
        self.last_answer = await asyncio.wait_for(self.private_answers[user_id(author)].get(), PATIENCE)
        return visible_text(self.last_answer["blocks"])

    def notes(self, thread):
        return [Note(note["ts"], visible_text(note["blocks"]), _about(note, thread)) for note in self._notes(thread)]

    def _notes(self, thread):
        replies = (self.help.messages[ts] for ts in self.help.replies.get(thread, ()))
        return [reply for reply in replies if reply.get("bot_id") == BOT and reply.get("blocks")]

    def pins(self, thread):
        return {ts for ts in self.help.pins if ts in self.help.replies.get(thread, ())}

    def forbid_pins(self):
        self.scopes.discard("pins:write")

    def revoke_credentials(self):
        self.revoked = True


def _sender(author):
    return {"user": {"id": user_id(author), "team_id": TEAM}, "team": {"id": TEAM}}


def _button(message, label):
    return next((button for button in of_type(message["blocks"], "button") if button["text"]["text"] == label), None)


def _about(note, thread):
    permalink = re.compile(rf"{SITE}archives/{HELP}/p(\d+)(\d{{6}})\?thread_ts={thread}&cid={HELP}")
    links = filter(None, (permalink.fullmatch(link["url"]) for link in of_type(note["blocks"], "link")))
    return next((f"{link[1]}.{link[2]}" for link in links), None)
