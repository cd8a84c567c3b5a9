"""Whether a reply may be pinned or suggested. Every ranker's probabilities pass through here."""

from typing import Literal

from ..predictions import RankedReply, Ranking, Thresholds
from .settings import ChannelSettings

Confidence = Literal["unsure", "likely", "confident"]

# However probable such a reply is, only a channel that sets its own threshold this low acts on it.
UNTRIED_CEILING = 0.75
DOUBTED_CEILING = 0.25
# A reply that crossed a threshold at an earlier checkpoint keeps its place down to this share of the threshold,
# so that chatter after the answer does not make pins and notes flicker.
KEEP = 0.6


def confidence(
    reply: RankedReply, ranking: Ranking, settings: ChannelSettings, model: Thresholds, earlier: Confidence = "unsure"
) -> Confidence:
    """`confident` allows a pin, and `likely` a suggestion. `earlier` is the most that the reply was allowed before."""
    is_doubted = reply.disputed or reply.empty or not ranking.understood
    is_tried = reply.confirmed or reply.welcomed or earlier == "confident"
    ceiling = DOUBTED_CEILING if is_doubted else 1 if is_tried else UNTRIED_CEILING
    pin, suggest = settings.thresholds(model).pin, settings.thresholds(model).suggest
    if ceiling >= (settings.pin_threshold or 1) and reply.probability >= pin * (KEEP if earlier == "confident" else 1):
        return "confident"
    may_suggest = not is_doubted or ceiling >= (settings.suggest_threshold or 1)
    if may_suggest and reply.probability >= suggest * (1 if earlier == "unsure" else KEEP):
        return "likely"
    return "unsure"
