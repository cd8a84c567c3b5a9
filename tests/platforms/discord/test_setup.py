"""Signing in, and what an admin is told when the set-up is wrong."""

import asyncio
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import discord
import pytest

from answerpin.adapters.contract import FatalError, NeedsAdmin, TransientError
from answerpin.adapters.discord.invite import invite_link
from answerpin.bot.config import load_config
from answerpin.models.errors import AnswerpinError
from tests.platforms.discord import state as s
from tests.platforms.discord.rig import Rig
from tests.platforms.discord.world import BOT_PERMISSIONS
from tests.platforms.world import until


@pytest.mark.parametrize("solved_tag", [False, True])
def test_the_invite_link_asks_for_what_the_bot_uses(solved_tag):
    query = parse_qs(urlsplit(invite_link(7, solved_tag=solved_tag)).query)
    assert (query["client_id"], query["scope"]) == (["7"], ["bot applications.commands"])
    names = ("view_channel", "read_message_history", "send_messages_in_threads", "embed_links", "pin_messages")
    assert query["permissions"] == [
        str(discord.Permissions(**dict.fromkeys(names, True), manage_threads=solved_tag).value)
    ]


def test_the_invite_link_and_the_settings_need_no_discord_library():
    code = "import sys, answerpin.adapters.discord.invite, answerpin.bot.config; sys.exit('discord' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("lines", "cause"),
    [('channels = ["#help"]', "Copy Channel ID"), ('channels = [1]\napi_url = "http://example.invalid"', "https")],
)
def test_bad_settings_are_named(tmp_path, lines, cause):
    (path := tmp_path / "answerpin.toml").write_text(f'[communities.a]\nplatform = "discord"\nguild = "1"\n{lines}')
    with pytest.raises(AnswerpinError, match=cause):
        load_config(path)


async def test_the_diagnosis_names_each_thing_to_change(world):
    state = world.state
    hidden, untagged = (state.add_channel(world.guild, s.FORUM, name) for name in ("hidden", "untagged"))
    state.overwrite(hidden, world.guild.id, deny=s.VIEW)
    thread = await world.ask("ann", "Title", "question")
    world.watched += [hidden.id, untagged.id, thread, "404", world.lobby.id]
    world.settings = 'solved_tag = "Solved"'
    state.content_intent, world.api.interactions_url = False, "https://example.invalid/"
    state.overwrite(world.help, world.bot_role, deny=s.PIN, allow=s.MANAGE_MESSAGES)
    async with Rig(world) as rig:
        failures = [finding.text for finding in await rig.adapter.diagnose() if not finding.ok]
    causes = ["Message Content Intent", "Interactions Endpoint URL", "Pin Messages and Manage Threads", "View Channel"]
    causes += ["no tag named 'Solved'", "neither a forum nor a text channel", "no channel 404"]
    assert [cause in text for cause, text in zip(causes, failures, strict=True)] == [True] * len(causes)


@pytest.mark.parametrize("kind", [s.TEXT])
@pytest.mark.parametrize(
    ("community", "channel", "ok", "said"),
    [
        ("", {}, True, "ignores every other message"),
        ("", {"open_threads": True}, False, "Create Public Threads"),
        ("", {"close_solved": True}, False, "Manage Threads"),
        ("digest_channel = {lobby}", {}, False, "Send Messages"),
        ("digest_channel = 404", {}, False, "correct `digest_channel`"),
        ("helpers = [{role}]", {}, True, "is the role"),
        ('helpers = ["@Helpers"]', {}, False, "not the id of a role or member"),
    ],
)
async def test_the_diagnosis_asks_for_more_only_where_a_setting_needs_it(world, community, channel, ok, said):
    world.settings = community.format(lobby=world.lobby.id, role=world.roles["cy"])
    async with Rig(world, channel) as rig:
        findings = await rig.adapter.diagnose()
    assert [finding.ok for finding in findings if said in finding.text or not finding.ok] == [ok]


async def test_a_digest_must_not_show_a_private_channels_questions_to_everyone(world):
    world.settings = f"digest_channel = {world.lobby.id}"
    world.permit(BOT_PERMISSIONS | s.SEND)
    world.state.overwrite(world.help, world.guild.id, deny=s.VIEW)
    world.state.overwrite(world.help, world.bot_role, allow=s.VIEW)
    async with Rig(world) as rig:
        [failure] = (finding.text for finding in await rig.adapter.diagnose() if not finding.ok)
    assert "to everyone in #lobby" in failure


async def test_an_observing_bot_needs_only_to_read(world):
    world.state.set_role(world.guild, world.guild.id, 0)
    world.permit(BOT_PERMISSIONS & (s.VIEW | s.HISTORY))
    async with Rig(world, {"mode": "observe"}) as rig:
        assert all(finding.ok for finding in await rig.adapter.diagnose())


async def test_a_bot_that_was_never_invited_is_told_the_link(world):
    del world.guild.members[world.state.bot["id"]]
    with pytest.raises(NeedsAdmin, match=f"client_id={world.state.bot['id']}"):
        await Rig(world).__aenter__()


@pytest.mark.parametrize("cause", ["Message Content Intent", "DISCORD_TOKEN"])
async def test_a_gateway_that_refuses_the_bot_is_not_tried_again(world, cause):
    async with Rig(world) as rig:
        if cause == "DISCORD_TOKEN":
            world.revoke_credentials()
        world.state.content_intent = False
        with pytest.raises(FatalError, match=cause):
            await rig.adapter.listen()


async def test_a_token_that_is_reset_while_the_bot_runs_stops_it(world):
    async with Rig(world) as rig:
        listening = asyncio.create_task(rig.adapter.listen())
        await until(lambda: "connected" in rig.host.states)
        world.revoke_credentials()
        await world.gateway.cut(resumable=True)
        for call in (listening, rig.adapter.open()):
            with pytest.raises(FatalError, match="DISCORD_TOKEN"):
                await call


async def test_the_last_sign_ins_of_the_day_are_spared(world):
    world.api.sessions_left = 3
    async with Rig(world) as rig:
        with pytest.raises(TransientError) as caught:
            await rig.adapter.listen()
    assert (caught.value.after, world.gateway.identifies) == (3600, 0)


async def test_a_gateway_that_is_down_at_the_start_is_tried_again(world, monkeypatch):
    monkeypatch.setattr(discord.backoff.ExponentialBackoff, "delay", lambda self: 0)
    world.gateway.accepting = False
    async with Rig(world) as rig:
        with pytest.raises(TransientError):
            await rig.adapter.listen()
        world.gateway.accepting, world.state.content_intent = True, False
        with pytest.raises(FatalError, match="Intent"):
            await rig.adapter.listen()
