"""Say which reply solved a thread. docs/ranking.md explains how."""

from pathlib import Path

from ...models.files import BUNDLED, ModelFile
from ..predictions import Ranker

__all__ = ["load_ranker"]


def load_ranker(folder: Path | None = None) -> Ranker:
    """The model that `answerpin train` wrote to `folder`, or the bundled one."""
    from .ranker import FILE_NAME, FORMAT, ThreadRanker

    folder = folder or BUNDLED
    if not (folder / FILE_NAME).exists() and (folder / "ensemble.npz").exists():
        from ..theses.iftikhar import ensemble

        return ensemble.load(folder)
    file = ModelFile.load(folder / FILE_NAME, "ranker", FORMAT, oldest=2)
    if file.version == 2:
        from .format2.ranker import ConversationRanker

        return ConversationRanker.from_file(file)
    return ThreadRanker.from_file(file)
