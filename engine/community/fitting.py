"""Fit corrections to a community's examples."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...models import logistic
from ...models.log_odds import logit
from ...models.ngrams import Bag, commonest
from .corrections import Corrections, Wording
from .evidence import ResponseRates, evidence, is_fair_sample
from .examples import Example
from .features import FEATURES, Candidates

_HELPER_SPREAD = 0.5
_WORD_SPREAD = 1.5
_LEAST_THREADS = 3  # Rarer wording is noise, and is more likely to be someone's own.
_MOST_NGRAMS = 30_000
_LEAST_FOREIGN = 40  # Labels.
_EARLIER_WEIGHT = 0.5  # Of a thread's weight, shared between the checkpoints before its end.


def fit(examples: Sequence[Example]) -> Corrections:
    rates = ResponseRates.of(examples)
    helpers, wording = _vocabulary([example for example in examples if example.label])
    moments: list[Candidates] = []
    evidences: list[float] = []
    weights: list[float] = []
    for example in examples:
        found, weight = evidence(example, rates), example.label.weight if example.label else 1
        *earlier, _ = example.checkpoints.values()
        shares = [*(_EARLIER_WEIGHT / len(earlier) for _ in earlier), 1 - _EARLIER_WEIGHT * bool(earlier)]
        for seen, share in zip(example.checkpoints.values(), shares, strict=True):
            moments.append(seen)
            evidences += (found[reply] for reply in seen.ids)
            weights += [weight * share] * len(seen.ids)
    spreads = [list(FEATURES.values()), [_HELPER_SPREAD] * len(helpers), [_WORD_SPREAD] * len(wording.ngrams)]
    fitted = logistic.fit(
        _matrix(moments, helpers, wording),
        logit(np.concatenate([seen.base for seen in moments])),
        np.array(evidences),
        np.array(weights),
        np.concatenate(spreads),
    )
    of_features, of_helpers, of_ngrams = np.split(fitted, [len(FEATURES), len(FEATURES) + len(helpers)])
    foreign = sum(example.label.weight for example in examples if example.label and not example.ranking.understood)
    return Corrections(
        of_features,
        dict(zip(helpers, of_helpers.tolist(), strict=True)),
        Wording(wording.ngrams, of_ngrams),
        may_raise=is_fair_sample(examples),
        reads_foreign=foreign >= _LEAST_FOREIGN,
    )


def _vocabulary(examples: Sequence[Example]) -> tuple[dict[str, int], Wording]:
    """The helpers, each with a column, and the n-grams that are in enough of these threads."""
    whole = [example.checkpoints[len(example.thread.replies)] for example in examples]
    threads = Counter(helper for seen in whole for helper in set(seen.helpers) if helper)
    helpers = sorted(helper for helper, count in threads.items() if count >= _LEAST_THREADS)
    empty: Bag = np.zeros(0, np.uint32)
    bags = [np.unique(np.concatenate([empty, *(bag for bags in seen.bags for bag in bags)])) for seen in whole]
    ngrams = np.sort(commonest(bags, _LEAST_THREADS, _MOST_NGRAMS)[0])
    return {helper: column for column, helper in enumerate(helpers)}, Wording(ngrams, np.zeros(len(ngrams)))


def _matrix(moments: Sequence[Candidates], helpers: dict[str, int], wording: Wording) -> sparse.csr_array:
    """A row for each candidate at each moment: its features, its author and its n-grams."""
    known = {id(bag): bag for seen in moments for bags in seen.bags for bag in bags}  # Moments share their bags.
    found = {key: wording.columns(bag) for key, bag in known.items()}
    rows, columns, values = [0], [np.zeros(0, np.intp)], [0.0]
    replies = [each for seen in moments for each in zip(seen.helpers, seen.bags, strict=True)]
    for row, (helper, bags) in enumerate(replies):
        cells = [found[id(bag)] for bag in bags]
        if helper in helpers:
            cells.append((np.array([helpers[helper] - len(helpers)]), 1))
        for its_columns, value in cells:
            rows.append(row)
            columns.append(its_columns)
            values.append(value)
    counts = list(map(len, columns))
    places = np.repeat(rows, counts), np.concatenate(columns) + len(helpers)
    rest = sparse.csr_array((np.repeat(values, counts), places), (len(replies), len(helpers) + len(wording.ngrams)))
    return sparse.hstack([sparse.csr_array(np.vstack([seen.features for seen in moments])), rest], "csr")
