"""`answerpin evaluate`: score a ranker or a grader on labelled threads."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ....models.errors import AnswerpinError
from ..context import CliContext
from ..output import json_option, model_option, say, say_json, thread_files

if TYPE_CHECKING:
    from ....engine.threads import Thread
    from ...learning.registry import ModelRegistry


@click.command("evaluate")
@thread_files
@model_option
@click.option(
    "--grader", is_flag=True, help="Score the grader, not the ranker; implied if --model holds only a grader."
)
@click.option("--plots", metavar="DIR", type=click.Path(file_okay=False, path_type=Path), help="Write PNG plots here.")
@json_option
@click.pass_obj
def command(
    context: CliContext, files: tuple[Path, ...], model: Path | None, grader: bool, plots: Path | None, as_json: bool
) -> None:
    """Score a model on labelled threads, beside simple rules.

    Use threads that the model was not trained on: on those it was, the figures flatter it.
    """
    from ....engine.thread_files import read_threads

    if plots:
        if find_spec("matplotlib") is None:
            raise AnswerpinError("--plots needs matplotlib: run pip install '.[train]'")
        plots.mkdir(parents=True, exist_ok=True)
    if grader or (model and _holds_only_a_grader(model)):
        _score_grader(model or context.config.models.grader, read_threads(files), plots, as_json)
    else:
        _score_ranker(context.registry(model), read_threads(files), plots, as_json)


def _holds_only_a_grader(folder: Path) -> bool:
    kinds = {path.stem for path in folder.glob("*.npz")}
    return bool(kinds & {"grader", "forest"}) and not kinds & {"ranker", "ensemble"}


def _score_ranker(registry: "ModelRegistry", threads: Iterable["Thread"], plots: Path | None, as_json: bool) -> None:
    from ....engine.evaluation.ranker import evaluate_ranker

    scorecard = evaluate_ranker(registry.ranker, threads)
    if as_json:
        say_json(scorecard.as_json())
    else:
        say(scorecard.markdown())
    if plots:
        scorecard.plot(plots)


def _score_grader(folder: Path | None, threads: Iterable["Thread"], plots: Path | None, as_json: bool) -> None:
    from ....engine.evaluation.grader import evaluate_grader
    from ....engine.evaluation.ranker import MODEL, estimates_as_json, plot_estimates
    from ....engine.evaluation.tables import plot_confusion
    from ....engine.quality import load_grader
    from ....engine.quality.labels import GRADES

    for role, evaluation in evaluate_grader(load_grader(folder), threads).items():
        title, confusion = f"{role.title()}s", evaluation.model.confusion
        model, rules = evaluation.model.macro_f1, {name: rule.macro_f1 for name, rule in evaluation.rules.items()}
        if as_json:
            figures = {"model": estimates_as_json({"macro_f1": model}), "rules": estimates_as_json(rules)}
            say_json({"role": role, **figures, "grades": GRADES, "confusion": confusion.tolist()})
        else:
            say(f"{title}\n\n{evaluation.markdown()}\n")
        if plots:
            plot_estimates(plots / f"{role}-f1.png", title, {MODEL: model, **rules}, "Macro F1")
            plot_confusion(plots / f"{role}-confusion.png", title, GRADES, confusion)
