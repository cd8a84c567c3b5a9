"""`answerpin doctor`: check the set-up, and say what to change."""

import os
import sqlite3
from contextlib import closing
from typing import TYPE_CHECKING

import click

from ....adapters.contract import Finding, PlatformError
from ....adapters.settings import CommunitySettings
from ....models.errors import AnswerpinError
from ..context import CliContext
from ..output import say

if TYPE_CHECKING:
    from ...service.runtime import Runtime
    from ...store.database import Store


@click.command("doctor")
@click.pass_obj
def command(context: CliContext) -> None:
    """Check the config, credentials, channels and permissions."""
    import asyncio

    from ...service.logs import log_to_stderr
    from ...service.runtime import Runtime
    from ...store.database import Store

    config = context.config
    log_to_stderr(config.communities.values())
    with Store(None) as scratch, closing(Runtime(config, scratch)) as runtime:
        failures = _show("answerpin", _check_locally(context))
        for settings in config.communities.values():
            findings = asyncio.run(_check_community(runtime, settings))
            failures += _show(f"{settings.name} ({settings.platform})", findings)
    if failures:
        raise AnswerpinError(f"{failures} to fix")
    say("All is well: start the bot with `answerpin run`.")


def _show(title: str, findings: list[Finding]) -> int:
    say(title)
    for finding in findings:
        say(f"  {'ok ' if finding.ok else 'FIX'}  {finding.text}")
    return sum(not finding.ok for finding in findings)


def _check_locally(context: CliContext) -> list[Finding]:
    from ...store.database import Store, explain

    path = context.database_path
    findings = [Finding(True, "the config is valid and the model loads"), _check_search(context)]
    if not context.config.communities:
        advice = (
            "no community is configured: run `answerpin init`, then set DISCORD_TOKEN for Discord, "
            "SLACK_BOT_TOKEN and SLACK_APP_TOKEN for Slack, or DISCOURSE_API_KEY for Discourse"
        )
        findings.append(Finding(False, advice))
    if not os.access(path.resolve().parent, os.W_OK):
        findings.append(Finding(False, f"the folder of {path} must exist and be writable: change `database`"))
    elif path.exists():
        try:
            with Store.open(path, check=True) as store:
                findings += [Finding(True, f"{path} is sound"), *_skipped_forms(context, store)]
        except sqlite3.DatabaseError as error:
            findings.append(Finding(False, explain(error, path)))
        if os.name == "posix" and path.stat().st_mode & 0o077:
            findings.append(Finding(False, f"others can read the database: run chmod 600 {path}"))
    return findings


def _skipped_forms(context: CliContext, store: "Store") -> list[Finding]:
    """Not a failure: the admin may want a bot's posts skipped."""
    from ...chat.moderator_views import skipped_advice
    from ...store.moderation import Scope, skipped_forms

    scopes = (Scope(name, settings.channels) for name, settings in context.config.communities.items())
    return [Finding(True, skipped_advice(its)) for scope in scopes for its in skipped_forms(store, scope)]


def _check_search(context: CliContext) -> Finding:
    models = context.config.models
    if (source := models.encoder_source) is None:
        return Finding(True, "search matches words only, as `models.search_by` says")
    try:
        source.load(download=False)
    except AnswerpinError as error:
        return Finding(models.search is None, f"search matches words only, as {error}")
    return Finding(True, "search matches by meaning")


async def _check_community(runtime: "Runtime", settings: CommunitySettings) -> list[Finding]:
    from ...service.community import CommunityService

    if missing := settings.missing_variables():
        return [Finding(False, f"set the environment variable {name}") for name in missing]
    adapter = CommunityService(runtime, settings).adapter
    try:
        await adapter.open()
        return [Finding(True, "the credentials work"), *await adapter.diagnose()]
    except PlatformError as error:
        return [Finding(False, str(error))]
    finally:
        await adapter.close()
