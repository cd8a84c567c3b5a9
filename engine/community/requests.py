"""Learn what a community's helpers ask for more often, or less often, than the bundled question model expects."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from ...models.log_odds import sigmoid
from ..limits import LimitError
from ..markup import parse
from ..threads import Thread
from ..tips.question import PostedQuestion
from ..tips.requests import KINDS, request_log_odds, requested_kinds

_FIRST_REPLIES = 3
_DETECTED = 0.9  # Over nine communities, `requested_kinds` fires this often for each request that is expected.
_PRIOR = 5.0  # Requests of each kind that count as both expected and seen.
_LEAST_THREADS = 100


def request_offsets(threads: Iterable[Thread]) -> dict[str, float]:
    """What to add to the log-odds of each of `KINDS`. Empty if too few English questions got a helper's reply."""
    rows = []
    for thread in threads:
        first = [reply for reply in thread.replies if not thread.by_asker(reply)][:_FIRST_REPLIES]
        with suppress(LimitError):
            if first and PostedQuestion(thread).english:
                asked = {kind for reply in first for kind in requested_kinds(parse(reply.body, thread.markup).prose)}
                rows.append([[kind in asked for kind in KINDS], sigmoid(request_log_odds(thread).astype(float))])
    if len(rows) < _LEAST_THREADS:
        return {}
    seen, expected = np.array(rows, float).sum(axis=0)
    return dict(zip(KINDS, np.log((seen + _PRIOR) / (_DETECTED * expected + _PRIOR)).round(2).tolist(), strict=True))
