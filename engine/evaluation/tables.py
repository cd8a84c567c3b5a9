"""Markdown tables and PNG plots for the studies and for `answerpin evaluate`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 3) -> str:
    """A table that also lines up as plain text. Floats get `digits` decimals; None and NaN become a dash."""
    cells = [[_cell(value, digits) for value in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def _cell(value: object, digits: int) -> str:
    if isinstance(value, float | np.floating):
        return "-" if np.isnan(value) else f"{value:.{digits}f}"
    return "-" if value is None else " ".join(str(value).split()).replace("|", r"\|")


@contextmanager
def figure(path: Path, title: str, size: tuple[float, float] = (7, 4.5)) -> Iterator["Axes"]:
    """Axes to draw on, saved to `path` when the block ends. Needs no display."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # Labels may hold a file's name, in which dollar signs are not mathematics.
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        canvas = Figure(figsize=size, layout="constrained")
        canvas.suptitle(title)
        yield canvas.subplots()
        path.parent.mkdir(parents=True, exist_ok=True)
        canvas.savefig(path, dpi=110)


def plot_bars(
    path: Path,
    title: str,
    labels: Sequence[str],
    series: Mapping[str, ArrayLike],
    axis: str,
    intervals: Mapping[str, ArrayLike] | None = None,
) -> None:
    """Horizontal bars, a group for each label. `intervals` gives a series its (low, high) for each label."""
    height = 0.8 / len(series)
    with figure(path, title, (8, 1.6 + len(labels) * (0.12 + 0.16 * len(series)))) as axes:
        for number, (name, values) in enumerate(series.items()):
            positions = np.arange(len(labels)) - 0.4 + height * (number + 0.5)
            axes.barh(positions, np.asarray(values, float), height, label=name)
            if intervals and name in intervals:
                low, high = np.asarray(intervals[name], float).T
                axes.hlines(positions, low, high, color="black", linewidth=1)
        axes.set_yticks(range(len(labels)), labels)
        axes.invert_yaxis()
        axes.set_xlabel(axis)
        if len(series) > 1:
            axes.figure.legend(loc="outside lower center", ncols=len(series), frameon=False)


def plot_curves(
    path: Path,
    title: str,
    curves: Mapping[str, tuple[ArrayLike, ArrayLike]],
    x: str,
    y: str,
    diagonal: bool = False,
) -> None:
    """One line for each (x, y) pair, on axes from 0 to 1."""
    with figure(path, title, (6, 5.5)) as axes:
        if diagonal:
            axes.plot([0, 1], [0, 1], ":", color="grey")
        for name, (xs, ys) in curves.items():
            axes.plot(xs, ys, marker="o" if np.size(xs) <= 20 else None, label=name)
        axes.set(xlabel=x, ylabel=y, xlim=(0, 1.01), ylim=(0, 1.01))
        axes.legend(frameon=False)


def plot_confusion(path: Path, title: str, classes: Sequence[str], counts: ArrayLike) -> None:
    """Rows are the true classes and columns the predicted ones."""
    matrix = np.asarray(counts)
    with figure(path, title, (5.5, 5)) as axes:
        axes.imshow(matrix, cmap="Blues", vmin=0)
        for (row, column), count in np.ndenumerate(matrix):
            colour = "white" if count > matrix.max() / 2 else "black"
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
        axes.set_xticks(range(len(classes)), classes)
        axes.set_yticks(range(len(classes)), classes)
        axes.set(xlabel="Predicted", ylabel="True")
