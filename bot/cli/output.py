"""What the commands share: common arguments and safe output."""

import json
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..service.logs import printable

if TYPE_CHECKING:
    from ...adapters.cards import Card

thread_files = click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
model_option = click.option(
    "--model",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder that `answerpin train` wrote, in place of the configured model.",
)
community_option = click.option("--community", metavar="NAME", help="Only this community.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Take a request to stop, or a closed terminal, as Ctrl-C, so that temporary files are removed."""
    with ExitStack() as stack:
        for its in signal.Signals if threading.current_thread() is threading.main_thread() else ():
            if its.name in ("SIGTERM", "SIGHUP") and signal.getsignal(its) == signal.SIG_DFL:  # `nohup` still holds.
                stack.callback(signal.signal, its, signal.signal(its, signal.default_int_handler))
        yield


def say(text: str = "") -> None:
    """Print a line that may hold members' text, which must not steer the terminal."""
    click.echo(printable(text))


def say_json(row: dict[str, Any]) -> None:
    click.echo(json.dumps(row))


def say_card(card: "Card") -> None:
    """Print a card's lines, each with the addresses of its links."""
    for line in card.lines:
        say(" ".join([line.plain, *(f"<{part.url}>" for part in line.parts if not isinstance(part, str))]))
