"""One `load_extension` call, and the host is otherwise as it was."""

import asyncio
from contextlib import asynccontextmanager

import discord
import pytest
import yarl
from discord.ext import commands

from tests.platforms.discord.hosting import EXTENSION, HostedBot, host_bot
from tests.platforms.harness import TITLE, VAGUE
from tests.platforms.test_scenarios import shows, solved_thread
from tests.platforms.world import until


@pytest.fixture(autouse=True)
def _on_the_fake(world, monkeypatch):
    monkeypatch.setattr(discord.http.Route, "BASE", world.api.url)
    monkeypatch.setattr(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", yarl.URL(world.api.gateway_url))
    monkeypatch.delenv("DISCORD_TOKEN")


@asynccontextmanager
async def running(host, world):
    task = asyncio.create_task(host.start(world.api.token))
    try:
        yield
    finally:
        await host.close()
        await task


async def test_the_host_keeps_its_commands_listeners_mentions_and_pins(world, tmp_path, monkeypatch):
    host, heard = host_bot(allowed_mentions=discord.AllowedMentions.all()), []
    scope = discord.Object(int(world.guild.id))
    world.guild.commands["roll"] = theirs = {"id": "1", "name": "roll", "type": 1, "description": "Dice"}

    @host.tree.command(name="check")
    async def check(interaction):
        await interaction.response.send_message("the host's", ephemeral=True)

    @host.listen()
    async def on_message(message):
        heard.append(message.content)

    bot = HostedBot(host, tmp_path, world, monkeypatch)
    await bot.start(wait=False)  # Before the host has signed in.
    async with running(host, world):
        await bot.connected()
        assert (set(world.guild.commands), theirs["id"]) == ({"roll", "answerpin", "solved", "Mark as solution"}, "1")
        form = await world.slash("dee", "answerpin check")
        assert "Before you post" in (await world.submit("dee", form, title=TITLE, body=VAGUE))["content"]
        thread, answer = await solved_thread(world)
        await shows(bot, world, thread, pins=[answer], about=[answer])
        other = await world.reply(thread, "bo", "The host pins this.")
        await host.get_channel(int(thread)).get_partial_message(int(other)).pin()
        await shows(bot, world, thread, pins=[other])
        sent = [r.body["allowed_mentions"] for r in world.api.requests if r.body and "content" in r.body]
        assert sent == [{"parse": []}] * len(sent) != []
        assert host.allowed_mentions.everyone

        await bot.stop()
        assert [listener for listeners in host.extra_events.values() for listener in listeners] == [on_message]
        assert (host.tree.get_commands(guild=scope), host.tree.get_commands()) == ([], [check])
        assert not any("answerpin" in repr(task) for task in asyncio.all_tasks() - {asyncio.current_task()})
        thread, answer = await solved_thread(world)
        await until(lambda: len(heard) > 8, "the host to hear it")
        await bot.start()
        await shows(bot, world, thread, pins=[answer], about=[answer])
        assert world.gateway.identifies == 1


async def test_a_sharded_host_is_followed_on_the_servers_own_shard(world, tmp_path, monkeypatch):
    host = host_bot(commands.AutoShardedBot, shard_count=1)
    bot = HostedBot(host, tmp_path, world, monkeypatch)
    async with running(host, world):
        await bot.start()
        host.dispatch("disconnect")
        host.dispatch("shard_disconnect", 1)
        thread, answer = await solved_thread(world)
        await shows(bot, world, thread, pins=[answer], about=[answer])
        host.dispatch("shard_disconnect", 0)
        await until(lambda: bot.service.communities[0].state == "connecting")


async def test_a_host_without_the_intent_is_told_at_once():
    with pytest.raises(commands.ExtensionFailed, match="intents: message_content"):
        await commands.Bot("!", intents=discord.Intents.default()).load_extension(EXTENSION)
