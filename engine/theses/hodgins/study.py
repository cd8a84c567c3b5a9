"""Regenerate the tables and figures of Hodgins (2016) on labelled thread files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from sklearn.tree import plot_tree

from ....models.errors import AnswerpinError
from ...evaluation.grader import f1_table
from ...evaluation.tables import figure, markdown_table, plot_bars, plot_confusion
from ...quality.labels import GRADES, ROLES, classes, graded_examples, voted
from ...thread_files import read_threads
from .experiments import DEFAULT, FOREST, Experiment
from .forest_training import TENTHS, balanced, never_edited

_PUBLISHED_F1 = {"question": (0.28, 0.42, 0.52, 0.59, 0.45), "answer": (0.27, 0.39, 0.43, 0.60, 0.42)}
_FEATURES_SHOWN = 25


def run(files: Sequence[Path], out: Path, size: int, seed: int) -> None:
    """Write `hodgins.md` and its figures into `out`. `size` is the most posts of each grade."""
    if size < TENTHS:
        raise AnswerpinError(f"a 70/30 split needs a size of at least {TENTHS} posts for each grade")
    threads = voted(read_threads(files))
    everything = {role: graded_examples(threads, role) for role in ROLES}
    unedited = {role: never_edited(sample, role) for role, sample in everything.items()}
    counts = {f"{role.title()}s": everything[role] for role in ROLES} | {f"Unedited {r}s": unedited[r] for r in ROLES}
    rows = ([name, *np.bincount(classes(sample), minlength=len(GRADES))] for name, sample in counts.items())
    distribution = markdown_table(["Posts", *GRADES], rows)
    page = ["# Hodgins (2016): question and answer quality", "## Posts by grade (table 3.3)", distribution]
    for role in ROLES:
        page += _as_published(Experiment(role, balanced(unedited[role], size, seed), seed), out)
        larger = Experiment(role, balanced(everything[role], size, seed), seed)
        page += ["### With edited posts kept", _sample_note(larger), f1_table(larger.comparison())]
    (out / "hodgins.md").write_text("\n\n".join(page) + "\n", encoding="utf-8")


def _sample_note(experiment: Experiment) -> str:
    return (
        f"{len(experiment.sample) // len(GRADES):,} posts of each grade. "
        f"Test sides pooled from 70/30 splits by thread: {len(experiment.splits)}."
    )


def _as_published(experiment: Experiment, out: Path) -> Iterator[str]:
    role, reports = experiment.role, experiment.comparison()
    yield from (f"## Unedited {role}s", _sample_note(experiment), f1_table(reports | experiment.variants()))
    yield f"The forest's out-of-bag accuracy is {np.mean([forest.oob_score_ for forest in experiment.forests]):.3f}."
    yield "### Classification report (tables 5.1 and 5.3)"
    yield markdown_table(["Published F1", *GRADES, "mean"], [[f"{role}s", *_PUBLISHED_F1[role]]], digits=2)
    for name, word in ((FOREST, "forest"), (DEFAULT, "default")):
        path = out / f"hodgins-{role}-confusion-{word}.png"
        plot_confusion(path, f"{name}: {role}s", GRADES, reports[name].confusion)
        yield from (f"{name}:", reports[name].class_table(), reports[name].confusion_table(), _shown(path))
    yield from _importances(experiment, out)
    yield from ("### Median, mean and standard deviation by grade (tables 5.2 and 5.4)", _statistics(experiment))
    yield from _permutations(experiment, out)


def _shown(path: Path) -> str:
    return f"![{path.stem.replace('-', ' ')}]({path.name})"


def _importances(experiment: Experiment, out: Path) -> Iterator[str]:
    role, names, importances = experiment.role, experiment.feature_names(), experiment.forests[0].feature_importances_
    top = np.argsort(-importances, kind="stable")[:_FEATURES_SHOWN]
    bars, tree = out / f"hodgins-{role}-importances.png", out / f"hodgins-{role}-tree.png"
    labels = [names[index] for index in top]
    plot_bars(bars, f"Feature importances: {role}s", labels, {"forest": importances[top]}, "Mean decrease in impurity")
    with figure(tree, f"A tree of depth three: {role}s", (16, 6)) as axes:
        FigureCanvasAgg(axes.get_figure(root=True))  # scikit-learn measures its boxes with the canvas.
        plot_tree(experiment.shallow_tree(), feature_names=names, class_names=list(GRADES), ax=axes, fontsize=7)
    yield "### Feature importances (figures 5.2, 5.4 and 4.11)"
    # In a code span, an n-gram such as "<p>" stays text.
    yield markdown_table(["Feature", "Importance"], ([f"`` {names[p]} ``", importances[p]] for p in top), digits=5)
    yield from (_shown(bars), _shown(tree))


def _statistics(experiment: Experiment) -> str:
    part, names = experiment.splits[0], experiment.feature_names()
    values = part.rows[:, : part.measures].toarray()
    by_grade = [values[experiment.grades == grade].T for grade in range(len(GRADES))]
    rows = [
        [name, *(f"{np.median(column):.2f}, {column.mean():.2f}, {column.std():.2f}" for column in columns)]
        for name, *columns in zip(names[: part.measures], *by_grade, strict=True)
    ]
    return markdown_table(["Feature", *GRADES], sorted(rows))


def _permutations(experiment: Experiment, out: Path) -> Iterator[str]:
    accuracy, shuffled, p_value = experiment.permutation_test()
    path = out / f"hodgins-{experiment.role}-permutations.png"
    with figure(path, f"Permutation test: {experiment.role}s") as axes:
        axes.hist(shuffled, label="Shuffled grades")
        axes.axvline(accuracy, color="black", label="True grades")
        axes.set(xlabel="Accuracy", ylabel="Permutations")
        axes.legend(frameon=False)
    header = ["Accuracy", "Permutations", "Their mean accuracy", "Their best", "p"]
    yield "### Permutation test (section 3.3.3)"
    yield markdown_table(header, [[accuracy, len(shuffled), shuffled.mean(), shuffled.max(), p_value]])
    yield _shown(path)
