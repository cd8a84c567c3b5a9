"""A community's model, and the ranker that it makes of a base ranker."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import msgspec
import numpy as np

from ...models.log_odds import logit
from ..predictions import Ranker, Ranking, Thresholds
from ..threads import Post, Thread
from .corrections import Corrections, rerank
from .features import candidates
from .format1 import SoftmaxCorrections

_TOLERANCE = 0.05  # The base computes in eight bits, so its probabilities differ by about 0.02 between processors.
_PROBE = (
    ("ann", "My build stops with `ImportError: no module named yaml`. What am I missing?"),
    ("bo", "Which version do you have?"),
    ("cy", "Install it with `pip install pyyaml`, then build again."),
    ("di", "It could also be the wrong virtual environment."),
    ("ann", "Thanks, I think that did it."),
)


def fingerprint(base: Ranker) -> tuple[float, ...]:
    """Tells one base ranker from another by its thresholds and by what it says about a fixed thread."""
    start = datetime(2020, 1, 1, tzinfo=UTC)
    posts = [Post(str(n), body, author, start + timedelta(hours=n)) for n, (author, body) in enumerate(_PROBE)]
    thread = Thread(id="probe", markup="markdown", question=posts[0], replies=tuple(posts[1:]))
    rankings = [base.rank(thread.prefix(count)) for count in range(1, len(posts))]
    said = [ranking.probability(reply.id) for ranking in rankings for reply in thread.replies]
    return (base.thresholds.pin, base.thresholds.suggest, *said)


class FitSettings(msgspec.Struct, frozen=True):
    """What a model was fitted under. `base` is the base ranker's `fingerprint`."""

    base: tuple[float, ...]
    content: bool
    pin_precision: float

    def has_base(self, base: tuple[float, ...]) -> bool:
        is_comparable = len(base) == len(self.base) and base[:2] == self.base[:2]
        return is_comparable and bool(np.allclose(base, self.base, rtol=0, atol=_TOLERANCE))


@dataclass(frozen=True)
class CommunityModel:
    """Where corrections would gain nothing, a model has only thresholds."""

    corrections: Corrections | SoftmaxCorrections | None
    thresholds: Thresholds
    settings: FitSettings


@dataclass(frozen=True)
class CommunityRanker:
    """A model that `is_stale` was fitted on another base, whose errors it corrects and on whose scale it decides.

    It then only chooses among the replies that the asker has not confirmed, and is never surer than the base.
    """

    base: Ranker
    thresholds: Thresholds
    model: CommunityModel
    is_stale: bool = False

    def rank(self, thread: Thread) -> Ranking:
        ranking, corrections = self.base.rank(thread), self.model.corrections
        if corrections is None or not ranking.replies:
            return ranking
        seen = candidates(thread, ranking, self.model.settings.content)
        if not self.is_stale:
            return corrections.apply(ranking, seen)
        if ranking.replies[0].confirmed:
            return ranking
        scores = logit(seen.base) + corrections.scores(seen)
        scale = np.exp(scores - scores.max())
        return rerank(ranking, seen, np.minimum(seen.base, seen.base[scores.argmax()] * scale))
