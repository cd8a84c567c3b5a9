"""What helpers will have to ask for: the error text, the code, the version, the config or the steps."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...models.log_odds import sigmoid
from ..threads import Thread
from . import cues
from .model import KINDS, bundled_question_model, needs_of, requested
from .question import PostedQuestion

__all__ = ["KINDS", "likely_requests", "request_log_odds", "requested_kinds"]

_MOST = 2
# The probability from which each kind is named: about twice its share of all questions.
_LEAST = np.array([0.07, 0.08, 0.06, 0.06, 0.13])


def request_log_odds(thread: Thread) -> NDArray[np.float32]:
    """The log-odds that helpers will ask for each of `KINDS`, from the title and the opening messages."""
    return needs_of(PostedQuestion(thread)).requests


def requested_kinds(prose: str) -> set[str]:
    """What a helper's reply asks for. It finds about a third of the requests, so it counts too few."""
    asks = requested(bundled_question_model().replies, prose)
    return {kind for kind, is_asked in zip(KINDS, asks, strict=True) if is_asked}


def likely_requests(question: PostedQuestion, log_odds: NDArray[np.float32], offsets: ArrayLike = 0) -> list[str]:
    """Up to two kinds that a report of trouble lacks, the likeliest first. `offsets` are a community's, in log-odds."""
    if not cues.reports_trouble(question):
        return []
    probabilities = sigmoid(log_odds + np.asarray(offsets))
    needless = {
        "error": cues.shows_error(question),
        "code": question.has_code or not cues.ABOUT_CODE.search(f"{question.title} {question.written}"),
        "version": cues.gives_version(question),
    }
    likely = [KINDS[index] for index in np.argsort(-probabilities) if probabilities[index] >= _LEAST[index]]
    return [kind for kind in likely if not needless.get(kind)][:_MOST]
