"""The `answerpin` command."""

import importlib
import logging
import os
import pkgutil
import sqlite3
from pathlib import Path
from typing import Any

import click

from ...models.errors import AnswerpinError
from ..service.logs import SafeFormatter, printable
from . import commands
from .context import CliContext


class _Commands(click.Group):
    """Loads a command's module only when it is called, and shows known failures without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.removesuffix("_") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.removesuffix("_") == cmd_name:
                command: click.Command = importlib.import_module(f"{commands.__name__}.{module.name}").command
                return command
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (AnswerpinError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error
        except sqlite3.DatabaseError as error:
            from ..store.database import explain

            raise click.ClickException(explain(error, ctx.obj.database_path)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("--db", type=click.Path(dir_okay=False, path_type=Path), help="The database; overrides the config's.")
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The config file; answerpin.toml in this folder by default.",
)
@click.version_option(package_name="answerpin")
@click.pass_context
def main(ctx: click.Context, db: Path | None, config: Path | None) -> None:
    """Find and pin the reply that solved a help thread."""
    # The matrices are tiny: a pool of BLAS threads only costs start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if logging.lastResort:
        logging.lastResort.setFormatter(SafeFormatter())
    ctx.obj = CliContext(db, config)
