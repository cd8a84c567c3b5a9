"""`answerpin models`: list each community's model versions."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from ..context import CliContext
from ..output import community_option, json_option, say, say_json

if TYPE_CHECKING:
    from ...store.database import Store
    from ...store.model_versions import Version

_ROW = "  {:>7}  {:<16}  {:>6}  {:>6}  {:>12}  {:>12}  {:>4}  {:>7}  {}"
_HEADINGS = "version", "made (UTC)", "labels", "tested", "right pins", "wrong notes", "pin", "suggest", "state"


@click.command("models")
@community_option
@json_option
@click.pass_obj
def command(context: CliContext, community: str | None, as_json: bool) -> None:
    """List each community's model versions, and how they did."""
    store = context.store()
    names = context.communities(store, community)
    for name in names:
        (_print_json if as_json else _print)(store, name)
    if not names and not as_json:
        say("The database holds no threads yet.")


def _print_json(store: "Store", community: str) -> None:
    import msgspec

    from ...store.model_versions import versions

    for version in versions(store, community):
        row = {"community": community, "version": version.number, "created": version.created}
        say_json(row | {"state": _state(store, community, version)} | msgspec.to_builtins(version.figures))


def _print(store: "Store", community: str) -> None:
    from ...store.dismissals import muted
    from ...store.model_versions import versions

    rows = [(version, _state(store, community, version)) for version in versions(store, community)]
    serving = next((f"version {version.number}" for version, state in rows if state == "serving"), "the base model")
    say(f"{community}: {serving} serves")
    if rows:
        say(_ROW.format(*_HEADINGS))
    for version, state in rows:
        made, its = f"{datetime.fromtimestamp(version.created, UTC):%Y-%m-%d %H:%M}", version.figures
        counts = (its.right_pins, its.previous_right_pins), (its.wrong_notes, its.previous_wrong_notes)
        changes = ("-" if new is None or old is None else f"{new} ({new - old:+})" for new, old in counts)
        thresholds = f"{its.pin_threshold:.0%}", f"{its.suggest_threshold:.0%}"
        say(_ROW.format(version.number, made, its.labels, its.tested, *changes, *thresholds, state))
    if tips := muted(store, community):
        say(f"  muted tips: {', '.join(sorted(tips))}")


def _state(store: "Store", community: str, version: "Version") -> str:
    from ...learning.registry import problem

    if problem(store, community, version.number):
        return "unreadable" if version.kept else "discarded"
    return "serving" if version.active else "stored"
