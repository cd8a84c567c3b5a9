"""`answerpin restore`: put a backup in the database's place."""

import sys
from pathlib import Path

import click

from ..context import CliContext
from ..output import say, stopping_cleanly


@click.command("restore")
@click.argument("backup", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--yes", is_flag=True, help="Do not ask before replacing the database.")
@click.pass_obj
def command(context: CliContext, backup: Path, yes: bool) -> None:
    """Replace the database with a backup. Opt-outs stand, and the bot's pins and tags stay its own."""
    from ...store import backups

    database = context.database_path
    if database.exists() and sys.stdin.isatty() and not yes:
        click.confirm(f"Replace {database} with {backup}? Marks made since it was written may be lost.", abort=True)
    with stopping_cleanly():
        is_carried = backups.restore(backup, database)
    say(f"Restored {database} from {backup}. When the bot starts, it catches up on what has happened since.")
    if not is_carried:
        say(
            "There was no earlier database that could be read, so pins, accepts and tags that the bot has made since "
            "the backup may count as people's. If it ran a sweep since, restore a backup from after that sweep."
        )
