"""`answerpin report`: how are the community and the bot doing?"""

import math
import time
from datetime import UTC, datetime
from pathlib import Path

import click

from ....models.errors import AnswerpinError
from ..context import CliContext
from ..output import community_option, say

_DAY = 86_400
_DATE = click.DateTime(["%Y-%m-%d"])


@click.command("report")
@community_option
@click.option("--channel", metavar="ID", help="Only this channel.")
@click.option("--since", type=_DATE, metavar="DATE", help="Only questions asked on or after this day, as 2026-09-01.")
@click.option("--until", type=_DATE, metavar="DATE", help="Only questions asked on or before this day.")
@click.option("--days", type=click.IntRange(1, 36_500), metavar="N", help="Only questions of the last N days.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    default="answerpin-report.html",
    show_default=True,
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Where to write the page; - is standard output.",
)
@click.pass_obj
def command(
    context: CliContext,
    community: str | None,
    channel: str | None,
    since: datetime | None,
    until: datetime | None,
    days: int | None,
    output: Path,
) -> None:
    """Write one HTML page of figures and charts."""
    from functools import cache

    from ...report.page import render
    from ...store.backups import private_draft
    from ...store.moderation import Scope
    from ...store.selection import Selection

    selection = Selection(channel, *_period(since, until, days))
    if str(output) != "-":
        _check(output)
    store, config = context.store(), context.config
    base = cache(lambda: context.registry().base)
    names = context.communities(store, community)
    if channel is not None:
        stored = {name: Scope(name).listed(store) for name in names}
        if not (names := [name for name in names if channel in stored[name]]):
            known = ", ".join(sorted({its for channels in stored.values() for its in channels if its})[:20])
            raise AnswerpinError(f"no stored thread is in the channel {channel!r}; there are: {known or 'none'}")
    page = render(store, config, names, base, time.time(), selection).encode()
    if str(output) == "-":
        click.echo(page, nl=False)
    else:
        with private_draft(output.resolve()) as draft:
            draft.write_bytes(page)
            draft.replace(output.resolve())
        say(f"Wrote {output}. It names members and quotes their questions, so only you can read it.")


def _period(since: datetime | None, until: datetime | None, days: int | None) -> tuple[float, float]:
    """Days are UTC's."""
    if days and (since or until):
        raise click.UsageError("--days goes with neither --since nor --until")
    if since and until and since > until:
        raise click.UsageError("--since must not be after --until")
    start = since.replace(tzinfo=UTC).timestamp() if since else time.time() - (days or math.inf) * _DAY
    return start, until.replace(tzinfo=UTC).timestamp() + _DAY - 0.001 if until else math.inf


def _check(output: Path) -> None:
    if not output.resolve().parent.is_dir():
        raise AnswerpinError(f"there is no folder {output.parent}")
    is_page = output.suffix.lower() in (".html", ".htm")
    if output.exists() and not (output.is_file() and (is_page or output.stat().st_size == 0)):
        raise AnswerpinError(f"{output} exists and is not an HTML page: choose another name")
