"""What a retraining tells the admin."""

from collections.abc import Mapping, Sequence

from ...engine.community.examples import Example
from ...engine.community.model import CommunityModel
from ...engine.community.validation import Verdict
from ...engine.policy.precision import for_precision
from ...engine.predictions import Thresholds
from ..store.dismissals import TipCount
from ..store.model_versions import BASE

ERASED_MEANWHILE = "The community was erased during the retraining, so nothing is stored."
CHANGED_MEANWHILE = "Someone changed the model during the retraining, so that choice stands and nothing new is adopted."
NO_CONTENT = "No message text was learned from, because this is a Discord community and `train_on_content` is off."

_REQUESTS = {
    "error": "the error text",
    "code": "the code",
    "version": "the version",
    "config": "the config",
    "steps": "steps to reproduce",
}
_NOTICEABLE = 0.4  # In log-odds: half as often again.


def too_few(examples: Sequence[Example], wanted: int, *, has_model: bool) -> str:
    weights = _weights(examples)
    said = (
        f"Too few {'new ' * has_model}labels: retraining needs feedback on at least {wanted:,} more "
        f"thread{'s' * (wanted != 1)}, besides the {len(weights):,} that it has. A mark, a rejection, a solved tag "
        'and "not a question" all count.'
    )
    if sum(weights) <= len(weights) - 1:
        said += f" These count as {sum(weights):,.0f}, as many come from one person."
    return said


def _weights(examples: Sequence[Example]) -> list[float]:
    return [example.label.weight for example in examples if example.label and example.label.strong]


def compared(examples: Sequence[Example], verdict: Verdict, *, against_base: bool) -> str:
    learned = f"Learned from the feedback on {len(_weights(examples)):,} threads."
    if not verdict.credible:
        return f"{learned} The marked replies look as if chosen at random, so the new model is refused."
    new, rival = verdict.new, verdict.rival
    changes = [
        _change(new.right_pins, rival.right_pins, "right pin"),
        _change(new.wrong_claims, rival.wrong_claims, "wrong note"),
        _change(new.right_suggestions, rival.right_suggestions, "right suggestion"),
    ]
    said = (
        f"{learned} On your last {verdict.tested:,} threads, compared with the "
        f"{'base' if against_base else 'current'} model: {', '.join(changes)}."
    )
    if round(new.top1, 2) != round(rival.top1, 2):
        said += f" It puts the marked reply first in {new.top1:.0%} of marked threads, against {rival.top1:.0%}."
    if verdict.better:
        return f"{said} The new model is better, so it is adopted."
    return f"{said} That is no clear gain, so the new model is refused."


def _change(new: int, old: int, noun: str) -> str:
    if new == old:
        return f"as many {noun}s ({new:,})"
    difference = f"{abs(new - old):,} {'more' if new > old else 'fewer'} {noun}{'s' * (abs(new - old) != 1)}"
    return f"{difference} ({new:,} instead of {old:,})"


def adopted(version: int, model: CommunityModel, base: Thresholds) -> str:
    own, usual = model.thresholds, for_precision(base, model.settings.pin_precision)
    acts = [
        f"never {verb} by itself" if level >= 1 else f"{verb} from a probability of {level:.0%}"
        for verb, level in (("pins", own.pin), ("suggests", own.suggest))
    ]
    return (
        f"Version {version} now serves. It {' and '.join(acts)} (the base model: {usual.pin:.0%} and "
        f"{usual.suggest:.0%}). `answerpin rollback` goes back."
    )


def unchanged(version: int) -> str:
    return "The base model serves." if version == BASE else f"Version {version} keeps serving."


def unreadable(version: int, erased: bool) -> str:
    fate = "It may have held erased data, so it is discarded." if erased else "It is left as it is, and is not used."
    return f"Version {version} is damaged or is from a newer release. {fate}"


def rebuilt(version: int, *, erased: bool, kept: bool) -> str:
    cause = "data that has since been erased" if erased else "message text, which is no longer allowed"
    fate = "has been fitted again without it" if kept else "is discarded, as too little is left to beat the base"
    return f"Version {version} had learned from {cause}. It {fate}."


def refitted(version: int, *, kept: bool) -> str:
    fate = "has been fitted again to suit" if kept else "no longer beats the base model, so it stops serving"
    return f"The base model or the settings have changed since version {version}. It {fate}."


def requests(offsets: Mapping[str, float]) -> list[str]:
    """A line on the kinds that differ noticeably, if any do."""
    more, less = (
        _in_words([_REQUESTS[kind] for kind, offset in offsets.items() if sign * offset >= _NOTICEABLE])
        for sign in (1, -1)
    )
    habits = ", and ".join(f"{word} often for {kinds}" for word, kinds in (("more", more), ("less", less)) if kinds)
    return [f"Compared with elsewhere, helpers here ask {habits}. The draft check allows for that."] if habits else []


def _in_words(items: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def muted(count: TipCount) -> str:
    return f"The tip {count.tip!r} is muted: {count.dismissers:,} people dismissed it, of {count.askers:,} who got it."
