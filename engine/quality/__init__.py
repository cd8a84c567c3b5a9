"""Four grades of quality for questions and answers."""

from pathlib import Path

from ...models.errors import AnswerpinError
from ...models.files import BUNDLED
from .grader import GRADER_FILE, Grader, Grades, StackedGrader

__all__ = ["FOREST_FILE", "Grader", "Grades", "load_grader"]

FOREST_FILE = "forest.npz"


def load_grader(folder: Path | None = None) -> Grader:
    """The bundled grader, or the one that `answerpin train` wrote to `folder`: the default kind or Hodgins's forest."""
    folder = folder or BUNDLED
    found = [name for name in (GRADER_FILE, FOREST_FILE) if (folder / name).is_file()]
    if not found:
        raise AnswerpinError(
            f"{folder} holds neither {GRADER_FILE} nor {FOREST_FILE}: "
            "give the --out folder of `answerpin train --model grader` or `--model forest`"
        )
    if len(found) > 1:
        raise AnswerpinError(f"{folder} holds both {GRADER_FILE} and {FOREST_FILE}: keep each in a folder of its own")
    if found == [GRADER_FILE]:
        return StackedGrader.load(folder / GRADER_FILE)
    try:
        from ..theses.hodgins.forest import ForestGrader
    except ModuleNotFoundError as error:
        raise AnswerpinError(f"the forest's features need {error.name}: run pip install '.[theses]'") from error
    return ForestGrader.load(folder / FOREST_FILE)
