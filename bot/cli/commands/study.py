"""`answerpin study`: regenerate a thesis's tables and figures."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from ....models.errors import AnswerpinError
from ..output import say, thread_files

_out = click.option("--out", required=True, metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
_seed = click.option("--seed", default=0, show_default=True, type=click.IntRange(0, 2**31 - 1))


@click.group("study")
def command() -> None:
    """Regenerate a thesis's tables and figures."""


@command.command("iftikhar")
@thread_files
@_out
@click.option("--size", default=1500, show_default=True, type=click.IntRange(1), help="The most threads to use.")
@click.option("--folds", default=10, show_default=True, type=click.IntRange(2, 20))
@click.option(
    "--only",
    multiple=True,
    metavar="EXPERIMENT",
    help="Run only baselines, features, preprocessing, sampling, classifiers or default, and keep the other results "
    "in DIR. May be repeated.",
)
@_seed
def iftikhar(files: tuple[Path, ...], out: Path, size: int, folds: int, only: tuple[str, ...], seed: int) -> None:
    """Best-answer prediction (Iftikhar 2019)."""
    with _needing_the_extra():
        from ....engine.theses.iftikhar.study import run

        say(f"Wrote {run(files, out, size, seed, only, folds)} and its figures.")


@command.command("hodgins")
@thread_files
@_out
@click.option("--size", default=500, show_default=True, type=click.IntRange(1), help="The most posts of each grade.")
@_seed
def hodgins(files: tuple[Path, ...], out: Path, size: int, seed: int) -> None:
    """Question and answer quality (Hodgins 2016)."""
    with _needing_the_extra():
        from ....engine.theses.hodgins.study import run

        run(files, out, size, seed)
    say(f"Wrote {out / 'hodgins.md'} and its figures.")


@contextmanager
def _needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise AnswerpinError(f"this study needs {error.name}: run pip install '.[theses]'") from error
