"""One row of features for each reply."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..acts import Act
from .conversation import Conversation
from .cues import GOOD_NEWS
from .messages import TRAITS
from .readings import OUTPUTS, SETTLED, SOLVES
from .turns import Columns, max_after, max_before, next_place, previous_place

_OUTPUT = {act.name.lower(): int(act) for act in Act} | {"solves": SOLVES, "settled": SETTLED}
_OWN_TRAITS = (
    *("words", "technical", "links", "attachments", "quotes", "mentions", "question_share", "short", "good_news_last"),
    *("code", "inline_code", "paragraphs"),
    *("advice", "cause", "unsure", "verdict", "request", "sign_off", "pending", "yes", "own_change", "found", "fixed"),
)
_NEXT_TRAITS = ("words", "technical", "question_share", "thanks_first", "routine_thanks", "contrast", "good_news_last")
_THANKING = [TRAITS.index(cue) for cue in ("thanks", "warm_thanks", "routine_thanks")]
_WORKING = [TRAITS.index(cue) for cue in ("works", "fixed", "gone", "culprit")]
_APPROVING = [TRAITS.index(cue) for cue in (*sorted(GOOD_NEWS), "delight", "oops")]
_VERDICTS = [Act.CONFIRM, Act.LATER, Act.BROKEN, Act.OWN_FIX, Act.DROPPED]
_REACTIONS = ("confirm", "thanks", "later", "broken", "own_fix", "follow_up", "details", "dropped", "settled")


def describe(conversation: Conversation, reference_weights: NDArray[np.float64]) -> Columns:
    """Every feature by name, in the order that the model expects."""
    return (
        conversation.turns.columns
        | conversation.topics.columns
        | _content(conversation)
        | _rivals(conversation)
        | _surroundings(conversation)
        | _credit(conversation, conversation.references.shares(reference_weights))
    )


def _content(conversation: Conversation) -> Columns:
    traits, readings, others = conversation.traits, conversation.readings, ~conversation.turns.asker
    terms, relevance = conversation.topics.sizes, conversation.topics.columns["relevance"]
    size = np.log1p(np.expm1(traits[:, :2]).sum(axis=1))
    return {
        **_named("is", readings, tuple(_OUTPUT)),
        **{name: traits[:, TRAITS.index(name)] for name in _OWN_TRAITS},
        **{f"{name}_lead": _lead(traits[:, TRAITS.index(name)], others) for name in ("words", "technical", "code")},
        "explained_fix": readings[:, [Act.OWN_FIX, Act.DROPPED]].sum(axis=1) * np.minimum(terms / 8, 1),
        "relevance_lead": _lead(relevance, others),
        "previous_relevance": np.append(relevance, 0)[previous_place(~others)],
        "next_relevance": np.append(relevance, 0)[next_place(~others)],
        "size_lead": _lead(size, others),
        "usual_size": np.full_like(size, size.mean()),
    }


def _rivals(conversation: Conversation) -> Columns:
    """How the reply compares with the other answers, with its author's, and with those sent in one go with it."""
    others, run, speaker = ~conversation.turns.asker, conversation.turns.run, conversation.turns.speaker
    answer, solves = conversation.readings[:, Act.ANSWER] * others, conversation.readings[:, SOLVES]
    before, total = answer.cumsum() - answer, answer.sum()
    following = next_place(~others)
    return {
        "answers_before": before,
        "answers_after": total - before - answer,
        "answer_share": answer / (total + 0.1),
        "answer_lead": _lead(answer, others),
        "solves_lead": _lead(solves, others),
        "answers_until_asker": np.append(before, total)[following] - before - answer,
        "share_of_run": answer / (np.bincount(run, answer)[run] + 0.1),
        "solves_in_run": solves - _group_max(run, solves),
        "solves_of_author": solves - _group_max(speaker, solves),
        "author_answer_share": np.bincount(speaker, answer)[speaker] / (total + 0.1),
        "author_me_too": _group_max(speaker, conversation.readings[:, Act.ME_TOO]),
    }


def _surroundings(conversation: Conversation) -> Columns:
    """What the asker and the others say before and after the reply."""
    asker, run = conversation.turns.asker, conversation.turns.run
    nothing = np.zeros((1, OUTPUTS), np.float32)
    readings = np.concatenate([conversation.readings, nothing])  # Places -1 and n both mean "no such message".
    reacting = conversation.readings * (asker & ((~asker).cumsum() > 0))[:, None]
    runs = np.concatenate([np.maximum.reduceat(reacting, run.searchsorted(np.arange(run[-1] + 1)))[run], nothing])
    later, following = max_after(reacting), next_place(asker)
    last = np.concatenate([nothing, reacting[asker]])[-1]
    traits = np.concatenate([conversation.traits, np.zeros((1, len(TRAITS)), np.float32)])[following]
    return {
        **_named("next", np.where(asker[:, None], readings[following], runs[following]), _REACTIONS),
        **_named("later", later, ("confirm", "thanks", "broken", "own_fix", "follow_up", "dropped", "settled")),
        **_named("last", np.tile(last, (len(run), 1)), _REACTIONS),
        **_named("earlier", max_before(reacting), ("confirm", "own_fix", "settled")),
        **_named("previous", readings[previous_place(asker)], ("confirm", "broken", "follow_up", "details")),
        **_named("then", readings[next_place(~asker)], ("answer", "request", "social", "remark", "solves")),
        **_named("after", readings[np.arange(len(run)) - 1], ("request", "me_too", "answer")),
        **_named("others", max_after(conversation.readings * ~asker[:, None]), ("confirm", "solves", "request")),
        **{f"next_{name}": traits[:, TRAITS.index(name)] for name in _NEXT_TRAITS},
        "welcomed": max_after(conversation.traits[:, TRAITS.index("welcome")] * ~asker),
    }


def _credit(conversation: Conversation, shares: NDArray[np.float64]) -> Columns:
    """The asker's reactions, each shared out among the replies that it may mean."""
    references, count, speaker = conversation.references, len(conversation.messages), conversation.turns.speaker
    said, traits = conversation.readings[references.source], conversation.traits[references.source]
    pleased = said[:, Act.CONFIRM] + said[:, Act.THANKS] / 2
    credit = np.zeros((count, OUTPUTS))
    np.maximum.at(credit, references.target, said * shares[:, None])
    praise = np.bincount(references.target, pleased * shares, count)
    everyone = np.ones(count, bool)

    def total(values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(references.target, values, count)

    # A verdict stands until the asker gives another on the same reply. Small talk does not replace it.
    latest = np.zeros((count, OUTPUTS))
    meant = (shares > 0.35) & (said[:, _VERDICTS].sum(axis=1) > 0.45)
    latest[references.target[meant]] = said[meant]
    return {
        **_named("credit", credit, _REACTIONS),
        **_named("verdict", latest, ("confirm", "later", "broken", "dropped", "settled")),
        "praise": praise,
        "praise_lead": _lead(praise, everyone),
        "settled_lead": _lead(credit[:, SETTLED], everyone),
        "author_praise": np.bincount(speaker, praise)[speaker],
        "said_good": total(shares * said[:, Act.CONFIRM] * traits[:, _APPROVING].max(axis=1)),
        "attention": total(shares),
        "thanked": total(shares * traits[:, _THANKING].max(axis=1)),
        "said_worked": total(shares * said[:, Act.CONFIRM] * traits[:, _WORKING].max(axis=1)),
        "named": total(references.clue("named") * pleased),
        "linked": total(references.clue("linked") * pleased),
        "echo": total(references.clue("echo")),
        "echo_pleased": total(references.clue("echo") * said[:, SETTLED]),
    }


def as_matrix(columns: Columns) -> NDArray[np.float32]:
    return np.array(list(columns.values()), np.float32).T


def _named(prefix: str, readings: NDArray[Any], names: Sequence[str]) -> Columns:
    return {f"{prefix}_{name}": readings[:, _OUTPUT[name]] for name in names}


def _group_max(groups: NDArray[np.intp], values: NDArray[Any]) -> NDArray[Any]:
    greatest = np.zeros(groups.max() + 1, values.dtype)
    np.maximum.at(greatest, groups, values)
    return greatest[groups]


def _lead(values: NDArray[Any], rivals: NDArray[np.bool_]) -> NDArray[Any]:
    """How far each value lies above the best of its rivals. Values are never negative."""
    field = values * rivals
    best = field.argmax()
    lead: NDArray[Any] = values - field[best]
    field[best] = 0
    lead[best] = values[best] - field.max()
    return lead
