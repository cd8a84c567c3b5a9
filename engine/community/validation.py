"""Fit a community model, and judge it by what members would have seen in threads that it had not learned from."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..policy.precision import for_precision
from ..policy.settings import ChannelSettings
from ..policy.simulate import CachedRanker
from ..predictions import Thresholds
from . import fitting, thresholds
from .evidence import ResponseRates, acceptability
from .examples import Example
from .features import Floats
from .marks import Marks, is_positive
from .model import CommunityModel, CommunityRanker, FitSettings
from .outcomes import Mask, Outcomes, Simulator

LEAST_LABELS = 40
LEAST_NEW_LABELS = 20

_FOLDS = 4
_PIN_WORTH = 2  # Suggestions.
_PRIOR_CLAIMS = 10  # A model that has made few claims has not shown that it is never wrong.


class Score(NamedTuple):
    """What a model would have done in the tested threads. `top1` is how often it put a marked reply first."""

    right_pins: int
    right_suggestions: int
    wrong_claims: int
    top1: float


@dataclass(frozen=True)
class Verdict:
    """The marks are `credible` unless they agree with the new model no more than a blind guess would."""

    tested: int
    new: Score
    rival: Score
    credible: bool
    better: bool
    no_worse: bool


class _Entry(NamedTuple):
    """A model's outcomes in each example, and its rankers for them."""

    outcomes: Outcomes
    rankers: Sequence[CachedRanker]


def labels_wanted(examples: Sequence[Example], seen: Collection[str] = ()) -> int:
    """How many more threads with feedback a trial needs, against a model that has learned from those in `seen`."""
    weights = {each.thread.id: each.label.weight for each in examples if each.label and each.label.strong}
    new = sum(weight for thread, weight in weights.items() if thread not in seen)
    return max(0, math.ceil(max(LEAST_LABELS - sum(weights.values()), LEAST_NEW_LABELS - new) - 1e-9))


class Trial:
    """Cross-validates a `model` with corrections and one without, and fits the better one on all the examples.

    The examples are oldest first, and `labels_wanted` is zero.
    """

    def __init__(self, examples: Sequence[Example], channel: ChannelSettings, settings: FitSettings) -> None:
        self._examples, self._precision = examples, settings.pin_precision
        self._usual = for_precision(examples[0].base.thresholds, settings.pin_precision)
        self._everything = everything = np.ones(len(examples), bool)
        folds = _folds(examples)
        base, out_of_fold = [example.base for example in examples], _out_of_fold(examples, folds)
        # Where nobody has spoken, a model must say how likely a claim is to be right. The corrections get that job
        # only if they have shown on the marks that they know better than the base.
        rates = ResponseRates.of(examples)
        judges = out_of_fold if Marks(examples, everything).favour(out_of_fold, base) else base
        acceptable = [
            acceptability(example, rates, judge.rank(example.thread))
            for example, judge in zip(examples, judges, strict=True)
        ]
        self._simulator = partial(Simulator, examples, acceptable, settings=channel)
        plain, corrected = self._simulator(base), self._simulator(out_of_fold)
        self._base = _Entry(plain.at(self._usual), base)
        without, with_ = (
            _Entry(each.by_part([(fold, self._thresholds(each, ~fold)) for fold in folds]), each.rankers)
            for each in (plain, corrected)
        )
        keeps_pins = not is_positive(without.outcomes.pins.right - with_.outcomes.pins.right)
        is_corrected = keeps_pins and self._is_gain(with_, without, everything, errors=2)
        self._new = with_ if is_corrected else without
        self.model = CommunityModel(
            fitting.fit(examples) if is_corrected else None,
            self._thresholds(corrected if is_corrected else plain, everything),
            settings,
        )

    def against_base(self) -> Verdict:
        return self._verdict(self._base, self._everything)

    def against(self, rival: CommunityModel, seen: Collection[str]) -> Verdict:
        """Against a model on the same base, in the threads that it has not learned from."""
        rankers = [
            CachedRanker(CommunityRanker(example.base, rival.thresholds, rival), rival.thresholds)
            for example in self._examples
        ]
        unseen = np.array([example.thread.id not in seen for example in self._examples])
        return self._verdict(_Entry(self._simulator(rankers).at(rival.thresholds), rankers), unseen)

    def _thresholds(self, simulator: Simulator, part: Mask) -> Thresholds:
        return thresholds.choose(simulator, part, self._usual, self._precision)

    def _gains(self, new: _Entry, rival: _Entry, tested: Mask) -> Floats:
        """A claim is worth making if it is right more often than the usual threshold for it says."""
        ours, theirs = (
            _PIN_WORTH * (pins.right - self._usual.pin * pins.made) + others.right - self._usual.suggest * others.made
            for pins, others in (new.outcomes, rival.outcomes)
        )
        return (ours - theirs)[tested]

    def _is_gain(self, new: _Entry, rival: _Entry, tested: Mask, errors: float = 1) -> bool:
        """Members would clearly gain; or lose nothing, while it clearly knows better which reply they will mark.

        Either way, no larger share of its claims may be wrong, except as far as `pin_precision` allows.
        """
        wrong, made = rival.outcomes.wrong[tested].sum(), rival.outcomes.made[tested].sum()
        share = max(1 - self._precision, (wrong + _PRIOR_CLAIMS * (1 - self._usual.suggest)) / (made + _PRIOR_CLAIMS))
        if is_positive((new.outcomes.wrong - share * new.outcomes.made)[tested]):
            return False
        gains = self._gains(new, rival, tested)
        if is_positive(gains, errors):
            return True
        return not is_positive(-gains) and Marks(self._examples, tested).favour(new.rankers, rival.rankers)

    def _verdict(self, rival: _Entry, tested: Mask) -> Verdict:
        new, marks, (pins, suggestions) = self._new, Marks(self._examples, tested), rival.outcomes
        is_too_often_wrong = thresholds.is_imprecise(pins, tested, self._precision) or thresholds.is_noisy(
            suggestions, tested, self._precision
        )
        mends_that = is_too_often_wrong and is_positive((rival.outcomes.wrong - new.outcomes.wrong)[tested])
        credible = marks.agree_with(new.rankers)
        better = credible and (mends_that or self._is_gain(new, rival, tested))
        no_worse = better or (credible and not is_positive(self._gains(rival, new, tested)))

        def score(entry: _Entry) -> Score:
            counts = entry.outcomes.pins.right, entry.outcomes.suggestions.right, entry.outcomes.wrong
            return Score._make([*(round(each[tested].sum()) for each in counts), marks.top1(entry.rankers)])

        return Verdict(int(tested.sum()), score(new), score(rival), credible, better, no_worse)


def _folds(examples: Sequence[Example]) -> list[Mask]:
    """Stretches of time with as many labels each."""
    labels = np.cumsum([example.label.weight if example.label else 0 for example in examples])
    numbers = np.minimum(_FOLDS * labels // labels[-1], _FOLDS - 1)
    return [numbers == fold for fold in range(_FOLDS)]


def _out_of_fold(examples: Sequence[Example], folds: Sequence[Mask]) -> list[CachedRanker]:
    """For each example, its rankings with corrections that were fitted on the other folds."""
    rankers = []
    for fold in folds:
        corrections = fitting.fit(list(compress(examples, ~fold)))
        for example in compress(examples, fold):
            base, moments = example.base, example.checkpoints.items()
            rankings = {count: corrections.apply(base.rankings[count], seen) for count, seen in moments}
            rankers.append(CachedRanker(base, base.thresholds, rankings))
    return rankers
