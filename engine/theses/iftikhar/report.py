"""The tables and figures of the Iftikhar study, from the out-of-fold scores of whichever runs exist."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ...evaluation.metrics import Estimate, Floats, Scored, mean, rule_hits, top1_hits
from ...evaluation.tables import markdown_table, plot_bars, plot_curves
from ...threads import Thread
from .experiments import CALEFATO, DEFAULT, EXPERIMENTS, PROPOSED, Experiment, Row
from .methods import run_name

_CONDITIONS = {"With votes": True, "Without votes": False}
_HEADER = ("Method", "Top-1", "AUC", "Accuracy", "Accepted P / R / F", "Rejected P / R / F", "Calibration error")

Measures = Mapping[str, Mapping[str, Estimate]]


def write_report(out: Path, threads: Sequence[Thread], scores: Mapping[str, Floats], folds: int) -> Path:
    """Write the report and its figures into `out`, and return the report's path."""
    ends = np.cumsum([len(thread.replies) for thread in threads])
    scored = {name: Scored(threads, np.split(values, ends[:-1])) for name, values in scores.items()}
    measures = {name: run.measures() for name, run in scored.items()}
    sections = [
        "# Iftikhar 2019: best-answer prediction",
        f"{len(threads):,} solved threads with {ends[-1]:,} replies, in {folds} folds split by thread. Rejecting every "
        f"reply has accuracy {next(iter(measures.values()))['always_reject_accuracy']}. Ranges are 95% intervals. "
        "Published figures are accuracy, precision, recall and F-measure in percent, on the thesis's own data.",
    ]
    for name, experiment in EXPERIMENTS.items():
        if all(run_name(row.method, False) in scored for row in experiment.rows):
            sections += _experiment(out, name, experiment, measures)
    path = out / "iftikhar.md"
    path.write_text("\n\n".join([*sections, *_summary(out, threads, scored)]) + "\n", encoding="utf-8")
    return path


def _experiment(out: Path, name: str, experiment: Experiment, measures: Measures) -> list[str]:
    sections, top1 = [f"## {experiment.title}"], {}
    for condition, votes in _CONDITIONS.items():
        if votes and not any(row.method.can_read_votes for row in experiment.rows):
            continue
        found = [measures[run_name(row.method, votes)] for row in experiment.rows]
        header = (*_HEADER, "Published") if votes else _HEADER
        rows = [_cells(row, figures)[: len(header)] for row, figures in zip(experiment.rows, found, strict=True)]
        sections += [f"{condition}:", markdown_table(header, rows)]
        top1[condition] = np.array([figures["top1"] for figures in found])
    plot_bars(
        out / f"{name}.png",
        experiment.title,
        [row.label for row in experiment.rows],
        {condition: estimates[:, 0] for condition, estimates in top1.items()},
        "Top-1 accuracy",
        {condition: estimates[:, 1:] for condition, estimates in top1.items()},
    )
    return [*sections, f"![Top-1 accuracy]({name}.png)"]


def _cells(row: Row, figures: Mapping[str, Estimate]) -> list[object]:
    def triple(side: str) -> str:
        values = (figures[f"{side}_{part}"].value for part in ("precision", "recall", "f"))
        return " / ".join("-" if np.isnan(value) else f"{value:.3f}" for value in values)

    return [
        row.label,
        figures["top1"],
        figures["auc"],
        figures["accuracy"].value,
        triple("accepted"),
        triple("rejected"),
        figures["calibration_error"].value,
        " / ".join(map(str, row.published)),
    ]


def _summary(out: Path, threads: Sequence[Thread], scored: Mapping[str, Scored]) -> list[str]:
    """The main models and the simple rules, compared thread by thread."""
    names = {
        DEFAULT.label: run_name(DEFAULT.method, False),
        "Calefato without votes": run_name(CALEFATO.method, False),
        "Ensemble without votes": run_name(PROPOSED.method, False),
        "Ensemble with votes": run_name(PROPOSED.method, True),
    }
    models = {label: scored[name] for label, name in names.items() if name in scored}
    hits = {label: model.hits for label, model in models.items()} | rule_hits(threads)
    hits["Most votes"] = top1_hits(threads, [[reply.score or 0 for reply in thread.replies] for thread in threads])
    first = next(iter(hits))
    rows = [(label, mean(hit), None if label == first else mean(hit - hits[first])) for label, hit in hits.items()]
    curves = {label: model.roc() for label, model in models.items()}
    plot_curves(out / "roc.png", "ROC", curves, "False positive rate", "True positive rate", diagonal=True)
    table = markdown_table(("Method", "Top-1", "Difference from the first row"), rows)
    return ["## Beside the simple rules", table, "![ROC curves](roc.png)"]
