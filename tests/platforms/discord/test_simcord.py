"""The scenarios on simcord, somebody else's reading of Discord, with the bot loaded as an extension.

simcord has no sockets, so the scenarios about connections, status codes, `doctor` and `backfill` stay with our own
fake. Where it departs from Discord's documentation, `SimWorld` says so and makes up for it.
"""

import inspect
import time

import discord
import pytest
import simcord
from simcord.http import router

from tests.platforms import test_scenarios as scenarios
from tests.platforms.discord.hosting import HostedBot, host_bot
from tests.platforms.discord.world import ERASE, note_about
from tests.platforms.world import MEMBERS, Note

SCENARIOS = [
    scenarios.test_the_life_of_a_thread,
    scenarios.test_votes_move_nothing_and_buttons_outlive_a_restart,
    scenarios.test_only_the_asker_or_a_moderator_dismisses_tips,
    scenarios.test_humans_pins_win_and_are_left_alone,
    scenarios.test_another_bots_answer_is_no_candidate_and_its_thanks_go_to_nobody,
    scenarios.test_a_missing_permission_is_reported_once_and_the_note_stays,
    scenarios.test_what_happens_during_downtime_is_caught_up,
    scenarios.test_the_draft_check_gives_tips_and_solved_threads,
    scenarios.test_commands_check_rights,
    scenarios.test_opting_out_erases_and_ignores_a_member,
]


@router.route("POST", "/applications/{application_id}/guilds/{guild_id}/commands")
def _add_one_command(context):
    """simcord can only replace a server's commands all at once."""
    guild, backend = context.int_arg("guild_id"), context.backend
    path = f"/applications/{backend.application_id}/guilds/{guild}/commands"
    ours = ("name", "type", "description", "options")
    kept = [{key: command[key] for key in ours} for command in backend.commands.get(guild, {}).values()]
    return router.dispatch(backend, "PUT", path, json=[*kept, context.json])[-1]


class SimWorld:
    environment = {"DISCORD_TOKEN": "simcord.fake.token"}  # noqa: RUF012

    def __init__(self, env):
        self.env, self.backend, self.deliver_twice = env, env.backend, False
        self.guild = guild = env.create_guild()
        # simcord pins with Manage Messages, which Discord no longer accepts.
        rights = {"mod": discord.Permissions(manage_messages=True), "admin": discord.Permissions(administrator=True)}
        roles = {name: [guild.create_role(name, permissions=its)] for name, its in rights.items()}
        self.members = {name: guild.add_member(env.create_user(name), roles=roles.get(name, [])) for name in MEMBERS}
        self.other_bot = guild.add_member(env.create_user("other", bot=True))
        self.forum, self.lobby = guild.create_forum_channel("help"), guild.create_text_channel("lobby")
        self.channel = str(self.forum.id)
        [self._feed] = self.backend.subscribers
        self.backend.subscribers.insert(0, self._before_delivery)

    def _before_delivery(self, name, payload):
        if name == "INTERACTION_CREATE" and "target_id" in payload["data"]:
            payload["data"]["guild_id"] = str(self.guild.id)  # simcord leaves out whose message command it is.
        if self.deliver_twice:
            self._feed(name, payload)

    @property
    def writes(self):
        return [r.method for r in self.backend.http_requests if r.method != "GET" and r.path.startswith("/channels")]

    def config(self, name):
        return f'[communities.{name}]\nplatform = "discord"\nguild = {self.guild.id}\nchannels = [{self.channel}]\n'

    def _member(self, name):
        """simcord's clock stands still, and the service goes by the real one."""
        self.backend.clock.advance(max(0.001, time.time() - self.backend.clock.now().timestamp()))
        return self.members[name]

    def _thread(self, thread):
        return next(its for its in self.forum.threads if str(its.id) == thread)

    def _message(self, thread, post):
        return next(message for message in self._thread(thread).history() if str(message.id) == post)

    def _author(self, message):
        return self._member(message.author.name)

    async def ask(self, author, title, body):
        """simcord lets no member open a forum post, and would give the first message an id of its own."""
        member = self._member(author)
        thread = self.backend.create_thread(self.forum.id, title, member.id, broadcast=False)
        self.backend.announce_thread_create(thread)
        starter = self.backend.prepare_message(thread.id, member.id, body)
        starter.id = thread.id
        self.backend.commit_message(starter)
        await self.env.settle()
        return str(thread.id)

    async def reply(self, thread, author, body, *, bot=False):
        member = self._member(author)
        return str((await (self.other_bot if bot else member).send(self._thread(thread), body)).id)

    async def edit(self, thread, post, body):
        message = self._message(thread, post)
        await self._author(message).edit(message, body)

    async def delete(self, thread, post):
        message = self._message(thread, post)
        await self._author(message).delete(message)

    async def pin(self, thread, author, reply):
        await self._member(author).set_pinned(self._message(thread, reply), True)

    async def unpin(self, thread, author, reply):
        await self._member(author).set_pinned(self._message(thread, reply), False)

    async def press(self, thread, author, label):
        [note] = self.notes(thread)
        return _answer(await self._member(author).click(self._message(thread, note.id), label=label))

    async def mark(self, thread, author, reply):
        target = self._message(thread, reply)
        return _answer(await self._member(author).context_menu(self._thread(thread), "Mark as solution", target))

    async def undo(self, thread, author):
        return _answer(await self._member(author).slash(self._thread(thread), "answerpin undo"))

    async def check(self, author, title, body):
        """By way of a first attempt, which is then revised."""
        member = self._member(author)
        first = await member.submit_modal(await member.slash(self.lobby, "check"), {"body": "a first attempt"})
        form = await member.click(_shown(first), label="Revise and check again")
        assert "a first attempt" in str(form.modal)
        return _answer(await member.submit_modal(form, {"title": title, "body": body}))

    async def command(self, author, name):
        result = await self._member(author).slash(self.lobby, f"answerpin {name}")
        if name == "optout" and _shown(result).components:
            result = await self._member(author).click(_shown(result), label=ERASE)
        return _answer(result)

    def notes(self, thread):
        messages = self.backend.messages[int(thread)].values()
        ours = [m for m in messages if m.author_id == self.backend.bot_user.id and m.type == 0 and not m.flags & 64]
        return [Note(str(m.id), m.content, note_about(thread, m.content)) for m in ours]

    def pins(self, thread):
        return {str(message.id) for message in self._thread(thread).pinned_messages()}

    def forbid_pins(self):
        self.env.inject_error("PUT", "/channels/*/messages/pins/*", status=403, code=50013, times=None)


def _shown(result):
    message = [result.response, *result.followups][-1]
    assert message.ephemeral
    return message


def _answer(result):
    return _shown(result).content


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.__name__.removeprefix("test_"))
async def test_on_simcord(scenario, world, tmp_path, monkeypatch, caplog):
    """simcord must start and stop in one task, so it cannot be a fixture. What slips past it reaches our own fake."""
    monkeypatch.setattr(discord.http.Route, "BASE", world.api.url)
    async with simcord.run(host_bot(), settle_timeout=30) as env:
        simulated = SimWorld(env)
        bot = HostedBot(env.bot, tmp_path, simulated, monkeypatch)
        given = {"bot": bot, "world": simulated, "caplog": caplog, "twice": True}
        await bot.start()
        try:
            await scenario(*(given[name] for name in inspect.signature(scenario).parameters))
        finally:
            await bot.stop()
    assert not world.api.requests
