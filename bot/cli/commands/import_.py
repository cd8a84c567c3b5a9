"""`answerpin import`: store history from the files that platforms export."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ....models.errors import AnswerpinError
from ...plurals import counted
from ..context import CliContext
from ..output import json_option, say, say_json

if TYPE_CHECKING:
    from ...importing import Importer


def _site(_context: click.Context, _option: click.Parameter, url: str | None) -> str | None:
    if url is not None and not url.startswith(("https://", "http://")):
        raise click.BadParameter("give the whole address, as in https://acme.slack.com")
    return url and url.rstrip("/")


@click.command("import")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(exists=True, path_type=Path))
@click.option("--community", metavar="NAME", help="Store everything under this name, not each source's own.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only threads with this tag. May be repeated.")
@click.option(
    "--channel", "channels", multiple=True, metavar="ID", help="Only this channel (Slack: or name). May be repeated."
)
@click.option("--site", metavar="URL", callback=_site, help="The forum's or workspace's address, for links to threads.")
@json_option
@click.pass_obj
def command(
    context: CliContext,
    paths: tuple[Path, ...],
    community: str | None,
    tags: tuple[str, ...],
    channels: tuple[str, ...],
    site: str | None,
    as_json: bool,
) -> None:
    """Store history from exported files, posting nothing.

    A PATH is a thread file, a Stack Exchange dump, a Discourse topic's JSON, a Slack export, a DiscordChatExporter
    JSON file, or a folder of them. Importing twice changes nothing.
    """
    from ....adapters.exports.detect import load_paths
    from ....adapters.exports.session import ImportSession
    from ....engine.progress import progress
    from ...importing import Importer

    config = context.config
    session = ImportSession(config.communities, community, channels, {tag.casefold() for tag in tags}, site)
    importer = Importer(context.store(create=True), config, session)
    importer.run(progress(load_paths(paths, session), "threads"))
    if as_json:
        communities = {name: vars(tally) for name, tally in importer.tallies.items()}
        counts = {"skipped": session.skipped, "renamed": importer.renamed, "faults": session.faults}
        say_json({"communities": communities, **counts})
    else:
        _print(importer)
    if session.faults:
        lead = f"the input has {counted(session.faults, 'fault', 'faults')}."
        if importer.tallies:
            lead += " The rest is stored, and it is safe to import it all again once corrected."
        if session.faults > len(session.first_faults):
            lead += f" The first {len(session.first_faults)} are:"
        # They quote names from the files, which must not steer the terminal.
        raise AnswerpinError("\n  ".join([lead, *("".join(filter(str.isprintable, f)) for f in session.first_faults)]))


def _print(importer: "Importer") -> None:
    for name, tally in importer.tallies.items():
        parts = [
            counted(tally.threads, "thread", "threads"),
            counted(tally.replies, "reply", "replies"),
            *([counted(tally.comments, "comment", "comments")] if tally.comments else []),
            counted(tally.accepted, "accepted answer", "accepted answers"),
        ]
        news = (
            f"{counted(tally.changed, 'thread is', 'threads are')} new or changed"
            if tally.changed
            else "nothing is new"
        )
        say(f"{name}: read {', '.join(parts)}; {news}.")
    if not importer.tallies:
        say("No thread was imported.")
    if importer.renamed:
        say(f"Kept apart under a longer id, as another thread has theirs: {importer.renamed:,}")
    if importer.session.skipped:
        say("Skipped:")
    for what, count in importer.session.skipped.most_common():
        say(f"{count:>9,}  {what}")
