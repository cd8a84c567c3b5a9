"""`answerpin train`: fit a model on labelled thread files."""

import importlib
from pathlib import Path

import click

from ....models.errors import AnswerpinError
from ..output import say, thread_files

# Each model's module has `train(files, out, seed) -> str`, and needs the install extra named here.
_TRAINERS = {
    "ranker": ("answerpin.engine.training.ranker", "train"),
    "grader": ("answerpin.engine.training.grader", "train"),
    "questions": ("answerpin.engine.training.questions", "train"),
    "lines": ("answerpin.engine.training.lines", "train"),
    "tips": ("answerpin.engine.training.tips", "train"),
    "ensemble": ("answerpin.engine.theses.iftikhar.ensemble_training", "theses"),
    "forest": ("answerpin.engine.theses.hodgins.forest_training", "theses"),
}


@click.command("train")
@thread_files
@click.option("--model", type=click.Choice(list(_TRAINERS)), default="ranker", show_default=True)
@click.option("--out", required=True, metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--seed", default=0, show_default=True, type=click.IntRange(0, 2**31 - 1))
@click.option("--encoder", metavar="NAME_OR_DIR", help="Fine-tune this BERT model instead of keeping the bundled one.")
@click.option("--validate", metavar="COMMUNITY", multiple=True, help="Hold this out, and fit the thresholds on it.")
def command(files: tuple[Path, ...], model: str, out: Path, seed: int, **for_ranker: object) -> None:
    """Fit a model on labelled thread files."""
    module, extra = _TRAINERS[model]
    given = {name: value for name, value in for_ranker.items() if value}
    if given and model != "ranker":
        raise click.UsageError(f"--{next(iter(given))} applies only to the ranker")
    try:
        say(importlib.import_module(module).train(files, out, seed, **given))
    except ModuleNotFoundError as error:
        raise AnswerpinError(f"training this model needs {error.name}: run pip install '.[{extra}]'") from error
