"""`answerpin backup`: copy the database, also while the bot runs."""

from pathlib import Path

import click

from ....models.errors import AnswerpinError
from ..context import CliContext
from ..output import say, stopping_cleanly


@click.command("backup")
@click.argument("target", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path))
@click.pass_obj
def command(context: CliContext, target: Path) -> None:
    """Copy the database to a new file, also while the bot runs."""
    from ...store.backups import back_up
    from ...store.database import Store

    if target.exists():
        raise AnswerpinError(f"{target} exists already: name a new file")
    if not target.parent.is_dir():
        raise AnswerpinError(f"there is no folder {target.parent}")
    with stopping_cleanly(), Store.open(context.database_path, upgrade=False) as store:
        back_up(store, target)
    say(f"Wrote {target} ({target.stat().st_size / 1e6:,.1f} MB).")
