"""The manifest against the code, and the code against Slack's method reference and recorded payloads."""

import json
import re
from pathlib import Path
from typing import get_args

import pytest

from answerpin.adapters import slack
from answerpin.adapters.contract import Command
from answerpin.adapters.settings import CommunitySettings
from answerpin.adapters.slack import adapter
from answerpin.adapters.slack.diagnosis import GROUP_SCOPE, PRIVATE_SCOPES, REACTION_SCOPE, SCOPES
from answerpin.adapters.slack.inbound import CHANNEL_EVENTS, WORKSPACE_EVENTS
from answerpin.adapters.slack.interactions import SHORTCUTS
from answerpin.adapters.slack.settings import SlackSettings
from tests.platforms.harness import QUERY, TITLE, VAGUE
from tests.platforms.slack.block_kit import pings
from tests.platforms.slack.workspace import HELP, MANIFEST, SCOPE_OF
from tests.platforms.test_scenarios import answerpin, shows, solved_thread
from tests.platforms.world import until

REPOSITORY = Path(__file__).parents[3]
SPECS = REPOSITORY.parent / "shared/platforms/specs/slack"
SOURCE = "".join(path.read_text() for path in Path(slack.__file__).parent.glob("*.py"))
METHODS = set(
    re.findall(r'"((?:apps|auth|chat|conversations|pins|reactions|usergroups|users|views)\.[a-zA-Z.]+)"', SOURCE)
)
needs_specs = pytest.mark.skipif(not SPECS.is_dir(), reason="Slack's method reference is not beside the repository")


def test_the_manifest_asks_for_exactly_the_scopes_that_the_code_and_the_docs_name():
    scopes = MANIFEST["oauth_config"]["scopes"]["bot"]
    public = {*SCOPES, REACTION_SCOPE, GROUP_SCOPE}
    assert sorted([*public, *PRIVATE_SCOPES]) == scopes
    assert {SCOPE_OF[method] for method in METHODS & SCOPE_OF.keys()} | {"commands", "reactions:read"} == public
    own_keys = set(SlackSettings.__struct_fields__) - set(CommunitySettings.__struct_fields__)
    page = (REPOSITORY / "docs/slack.md").read_text()
    assert all(f"`{name}`" in page for name in [*scopes, *own_keys])


def test_the_manifest_has_the_events_command_and_shortcuts_that_the_code_handles():
    events = {name.partition(".")[0] for name in MANIFEST["settings"]["event_subscriptions"]["bot_events"]}
    assert events | {"app_rate_limited"} == {*CHANNEL_EVENTS, *WORKSPACE_EVENTS}, "that one needs no subscription"
    defaults, [command] = SlackSettings(name="a", channels={}), MANIFEST["features"]["slash_commands"]
    assert command["command"] == defaults.command
    assert set(command["usage_hint"].split(" | ")) == {"search", "check", *get_args(Command)}
    shortcuts = MANIFEST["features"]["shortcuts"]
    assert {(its["callback_id"], its["type"]) for its in shortcuts} == {(name, "message") for name in SHORTCUTS}
    assert len(shortcuts) <= 5
    assert all(len(its["name"]) <= 24 and len(its["description"]) <= 50 for its in shortcuts)
    assert MANIFEST["settings"]["socket_mode_enabled"] == (defaults.connection == "socket")


@needs_specs
async def test_every_outgoing_request_agrees_with_the_reference(start, world, monkeypatch):
    monkeypatch.setattr(adapter, "_RESULT_SECONDS", 0)  # So that the draft check comes by views.update.
    bot = await start('solved_reaction = "white_check_mark"')
    vague = await world.ask("ann", TITLE, VAGUE)
    await shows(bot, world, vague, about=[None])
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    await world.mark(thread, "mod", await world.reply(thread, "bo", QUERY))
    await world.press(vague, "ann", "Dismiss")
    await world.check("dee", "help", VAGUE)
    await bot.rest()
    await bot.stop()
    for command in ("doctor", "backfill"):
        await answerpin(bot, command)
    described = METHODS - {"users.conversations", "usergroups.list", "reactions.remove"}  # It has no page for these.
    assert set(world.calls) >= described
    for method, arguments in (request for request in world.requests if request[0] in described):
        spec = json.loads((SPECS / f"method-reference/{method}.json").read_text())
        known = spec["args"]["properties"]
        assert set(spec["args"]["required"]) - {"token"} <= arguments.keys() <= known.keys() - {"token"}, method
        scopes = (spec.get("scope") or {}).get("bot")
        assert not scopes or SCOPE_OF[method] in scopes, method
        for name, value in arguments.items():
            if known[name].get("type") == "boolean":
                assert value in ("true", "false")
            elif known[name].get("type") == "number":
                assert known[name].get("minimum", 1) <= int(value) <= known[name].get("maximum", 999)
        if method == "chat.postMessage":
            assert (arguments["unfurl_links"], arguments["unfurl_media"]) == ("false", "false")
            assert not pings(arguments | {"blocks": json.loads(arguments["blocks"])})


@needs_specs
async def test_recorded_payloads_are_understood(start, world, caplog):
    def recorded(name):
        text = (SPECS / f"samples/payload_{name}.json").read_text()
        return json.loads(re.sub(r'"C0\w{7,}"', f'"{HELP}"', text))["event"]

    bot = await start()
    for name in ("message_channel_join", "pin_added", "pin_removed", "message_bot_message", "message"):
        world.emit(recorded(name))
    world.emit(recorded("message_message_changed"))
    await until(lambda: len(bot.cases()) == 2, "two questions")
    assert {case.thread.question.body for case in bot.cases()} == {
        recorded("message")["text"],
        "this is an edited message",
    }
    assert "left out" not in caplog.text
